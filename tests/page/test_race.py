"""A race on the page, from the first request to completion."""

import csv

from riskbound.cli.next_file import write_next_file
from riskbound.questions.race.schema import RaceReply

DOWNLOAD_BUTTON = "Download the next batch"


def test_race_id_and_previous_batches_are_resubmitted(form):
    form.select_question("race")
    form.set_direction("Higher")
    form.set_options(candidates="old\nnew\n", pool="\n".join(f"q{index}" for index in range(60)))
    reply = form.submit_for_reply()
    assert form.get_card("Answer").locator("dl").count() == 0
    batch_count = 0
    while not reply["done"]:
        header, *rows = csv.reader(form.download_text(DOWNLOAD_BUTTON).splitlines())
        values = [[*row, str(int(row[0] == "new" or row[1][-1] < "8"))] for row in rows]
        text = "\n".join(map(",".join, [[*header, "value"], *values]))
        form.upload_table(text, None, f"batch{(batch_count := batch_count + 1)}.csv")
        form.page.get_by_role("button", name=f"Remove batch{batch_count}.csv").wait_for()
        reply = form.submit_for_reply()
        batch_suffixes = {
            entry["candidate"]: f" + {len(entry['example_ids'])}" for entry in reply["next"]
        }
        assert form.get_row_values("Progress") == {
            entry["name"]: f"{entry['n']}{batch_suffixes.get(entry['name'], '')}"
            for entry in reply["candidates"]
        }
    assert (form.get_headline(), reply["reading"]["files"]) == ("new", batch_count)
    assert batch_count > 1


def test_batch_download_matches_cli_output(driver, open_report):
    pool = ["=1+1", " @x", "-5", "-5a", "+1", 'say "hi", twice', "007", "größe", "-1\n+2"]
    reply = open_report("race", scores={"=cmd": [], "1.1": [], "1.10": [], "2.0": []}, pool=pool)
    write_next_file(RaceReply(**reply), driver.directory / "next.csv")
    assert (
        driver.download_text(DOWNLOAD_BUTTON)
        == (driver.directory / "next.csv").read_bytes().decode()
    )
    assert '"\'=cmd","\'=1+1"' in driver.download_text(DOWNLOAD_BUTTON)
    assert '"\'1.10","007"' in driver.download_text(DOWNLOAD_BUTTON)
