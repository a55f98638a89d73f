"""A page object for the form and the result view."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

RANKING_TITLE = "Candidates, best first"


def build_csv(means, n=200):
    """Return a CSV of `n` rows of positively correlated 0/1 values with expected `means`."""
    rng = np.random.default_rng(0)
    draws = np.where(
        rng.random((n, len(means))) < 0.7, rng.random((n, 1)), rng.random((n, len(means)))
    )
    rows = (draws < np.array(list(means.values()))).astype(int).astype(str).tolist()
    return "\n".join(",".join(row) for row in [list(means), *rows])


RESULTS_CSV = build_csv({"ant": 0.3, "bee": 0.8, "cat": 0.79, "dog": 0.5, "eel": 0.6})


def extract_pdf_text(pdf):
    """Return the text of `pdf` without whitespace."""
    if not shutil.which("pdftotext"):
        pytest.skip("Poppler is not installed")
    return "".join(
        subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=pdf).decode().split()
    )


class Driver:
    def __init__(self, page, directory):
        self.page = page
        self.directory = directory

    def write_file(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def choose_files(self, button, paths):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name=button).click()
        chooser.value.set_files(paths)

    def choose_directory(self, name):
        self.choose_files("Choose a folder", self.directory / name)

    def click_button(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def get_notices(self):
        return self.page.locator("#notices").inner_text()

    def get_headline(self):
        return self.get_card("Answer").locator("h2").inner_text()

    def upload_table(self, text=RESULTS_CSV, direction="Higher", name="results.csv"):
        self.choose_files("Choose files", self.write_file(name, text))
        self.page.locator("#preview").wait_for()
        if direction:
            self.set_direction(direction)

    def upload_dictionary(self, candidates):
        text = json.dumps({"candidates": candidates}, indent=1)
        self.choose_files("Choose a dictionary", self.write_file("dictionary.json", text))

    def drop_files(self, *paths):
        session = self.page.context.new_cdp_session(self.page)
        box = self.page.locator("#drop-zone").bounding_box()
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for event_type in ("dragEnter", "dragOver", "drop"):
            event = {"type": event_type, "x": box["x"] + 9, "y": box["y"] + 9, "data": data}
            session.send("Input.dispatchDragEvent", event)
        self.page.locator("#file-list li").first.wait_for()

    def set_direction(self, direction):
        self.page.get_by_role("radio", name=direction).check()

    def select_question(self, question):
        self.page.get_by_label("Question", exact=True).select_option(question)

    def select_input_type(self, kind):
        self.page.get_by_label("What you have").select_option(kind)

    def wait_for_preview(self):
        """Wait for the preview, which replaces some text inputs with selects."""
        self.page.locator("#preview:not([aria-busy=true])").wait_for(state="attached")

    def get_roles(self):
        self.wait_for_preview()
        selects = self.page.locator("select.role").all()
        return {select.get_attribute("data-column"): select.input_value() for select in selects}

    def get_visible_options(self):
        self.wait_for_preview()
        fields = self.page.locator("[data-option]")
        return set(fields.evaluate_all("fields => fields.map((field) => field.dataset.option)"))

    def set_options(self, **options):
        for name, value in options.items():
            self.wait_for_preview()
            control = self.page.locator(f"#option-{name}")
            if not control.is_visible():
                self.page.locator("details", has=control).locator("summary").click()
            if control.evaluate("control => control.tagName") == "SELECT":
                control.select_option(value)
            else:
                control.fill(value)

    def submit(self):
        self.wait_for_preview()
        self.page.locator("#submit").click()
        self.page.locator("#status:empty").wait_for(state="attached")

    def submit_for_reply(self):
        self.submit()
        assert self.page.locator("#error").text_content() == ""
        return self.download_reply()

    def submit_for_error(self):
        self.submit()
        assert self.page.locator("#result").text_content() == ""
        return self.page.get_by_role("alert").inner_text()

    def download_text(self, button):
        with self.page.expect_download() as download:
            self.click_button(button)
        return Path(download.value.path()).read_bytes().decode()

    def download_reply(self):
        return json.loads(self.download_text("Download JSON"))

    def get_row_values(self, title):
        """Map each row's name in the plot `title` to its value text."""
        rows = self.get_card(title).locator(".interval:not(.axis)")
        names, texts = (rows.locator(part).all_text_contents() for part in (".name", ".figures"))
        return dict(zip(names, texts, strict=True))

    def get_card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def get_table_rows(self, title):
        rows = self.get_card(title).locator("tr").all()
        header, *body = (row.locator("th, td").all_text_contents() for row in rows)
        return [dict(zip(header, cells, strict=True)) for cells in body]

    def get_plot_labels(self, status=""):
        return (
            self.get_card(RANKING_TITLE)
            .locator(f".interval{status} .row-label")
            .all_text_contents()
        )

    def get_curl_command(self):
        return self.page.get_by_label("curl command").text_content()

    def run_curl_command(self, **environment):
        process = subprocess.run(
            ["bash", "-c", self.get_curl_command()],
            cwd=self.directory,
            env=os.environ | environment,
            capture_output=True,
            check=True,
        )
        return json.loads(process.stdout)
