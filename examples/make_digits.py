"""Fit a small scikit-learn grid on the bundled digits, and write the example tables.

The digits are the UCI "Optical Recognition of Handwritten Digits" data, by E. Alpaydin and
C. Kaynak. Run from anywhere: python examples/make_digits.py
"""

import csv
import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import riskbound

EXAMPLES_DIRECTORY = Path(__file__).parent
# The service offers the same files in Swagger UI and on its page.
PACKAGE_DIRECTORY = EXAMPLES_DIRECTORY.parent / "app" / "riskbound" / "example"
GRIDS = {
    "knn": (KNeighborsClassifier, {"n_neighbors": [1, 3, 9], "weights": ["uniform", "distance"]}),
    "svm": (SVC, {"kernel": ["linear", "rbf"], "C": [0.3, 10], "gamma": [0.03, 0.2, 1.0]}),
    "forest": (RandomForestClassifier, {"max_depth": [4, 8, 16], "random_state": [0, 1]}),
}
ODD_OR_EVEN = {
    "linear": LogisticRegression(max_iter=1000),
    "small-forest": RandomForestClassifier(n_estimators=5, max_depth=4, random_state=0),
    "forest": RandomForestClassifier(random_state=0),
    "knn": KNeighborsClassifier(n_neighbors=10),
}
RACE_CANDIDATES = (
    "knn-9-uniform",
    "svm-linear-10-0.03",
    "svm-rbf-0.3-0.03",
    "svm-rbf-0.3-1.0",
    "svm-rbf-10-0.2",
    "forest-4-0",
    "forest-8-0",
)
RACE_OPTIONS: dict[str, Any] = {"pool": 1200, "tolerance": 0.02}
RACE_BATCHES = 10


def build_spec(family: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Omit the settings that have no effect, so that true copies have equal specs."""
    unused = set()
    if settings.get("kernel") == "linear":
        unused.add("gamma")
    if settings.get("n_neighbors") == 1:
        unused.add("weights")
    return {"model": family} | {key: settings[key] for key in settings if key not in unused}


def generate_candidates() -> Iterator[tuple[dict[str, Any], Any]]:
    for family, (estimator, choices) in GRIDS.items():
        for settings in ParameterGrid(choices):
            name = "-".join([family, *(str(settings[key]) for key in choices)])
            candidate = {"name": name, "families": [family], "spec": build_spec(family, settings)}
            yield candidate, estimator(**settings)


def write_table(path: Path, columns: dict[str, Iterable[Any]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def run_partial_race(errors: dict[str, list[int]]) -> dict[str, Iterable[Any]]:
    """Return a race's results after `RACE_BATCHES` rounds. An id is an index of a test image."""
    evaluated: dict[str, dict[int, int]] = {name: {} for name in errors}
    reply = riskbound.race(losses={name: [] for name in errors}, **RACE_OPTIONS)
    for _ in range(RACE_BATCHES):
        for batch in reply.next:
            column = errors[batch.candidate]
            evaluated[batch.candidate] |= {
                index: column[index] for index in map(int, batch.example_ids)
            }
        ids = sorted(set().union(*evaluated.values()))
        losses = {name: [values.get(index) for index in ids] for name, values in evaluated.items()}
        reply = riskbound.race(
            losses=losses, example_ids=ids, race_id=reply.race_id, **RACE_OPTIONS
        )
    print(f"The page's example of a race needs the id {reply.race_id}")
    return {"example_id": ids, **losses}


def main() -> None:
    images, digits = load_digits(return_X_y=True)
    images = images / 16
    train, test = train_test_split(np.arange(len(digits)), test_size=1200, random_state=0)
    candidates, errors = [], {}
    for candidate, model in generate_candidates():
        predicted = model.fit(images[train], digits[train]).predict(images[test])
        candidates.append(candidate)
        errors[candidate["name"]] = (predicted != digits[test]).astype(int).tolist()

    table = EXAMPLES_DIRECTORY / "digits_errors.csv"
    dictionary = EXAMPLES_DIRECTORY / "digits_dictionary.json"
    ids = [f"image-{index}" for index in test]
    write_table(table, {"example_id": ids, **errors})
    lines = ",\n".join(f"  {json.dumps(candidate)}" for candidate in candidates)
    dictionary.write_text(f'{{"candidates": [\n{lines}\n]}}\n')
    for path in (table, dictionary):
        shutil.copy(path, PACKAGE_DIRECTORY)

    accuracies = [f"{1 - np.mean(column):.4f}" for column in errors.values()]
    leaderboard = {"model": errors, "accuracy": accuracies}
    write_table(PACKAGE_DIRECTORY / "digits_leaderboard.csv", leaderboard)
    race = run_partial_race({name: errors[name] for name in RACE_CANDIDATES})
    write_table(PACKAGE_DIRECTORY / "digits_race.csv", race)
    is_odd = digits % 2
    columns = {"example_id": ids, "label": is_odd[test]}
    for name, model in ODD_OR_EVEN.items():
        fitted = model.fit(images[train], is_odd[train])
        columns[name] = fitted.predict_proba(images[test])[:, 1].round(2)
    write_table(PACKAGE_DIRECTORY / "digits_odd_or_even.csv", columns)


if __name__ == "__main__":
    main()
