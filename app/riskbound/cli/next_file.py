"""`--next`: writes a race's next batches as CSV."""

import csv
import io
from collections import Counter
from pathlib import Path

from riskbound.atomic_write import write_atomically
from riskbound.display.spreadsheet import TEXT_PREFIX, escape_formula, is_number
from riskbound.questions.race.schema import RaceReply
from riskbound.readers.errors import build_file_error, translate_write_errors

_HEADER = ["candidate", "example_id"]


def write_next_file(reply: RaceReply, path: Path) -> None:
    """Write `reply.next` to `path`. An existing file must be a batch file with no added results."""
    # With `first_candidates`, `next` may name candidates that `candidates` omits.
    names = {candidate.name for candidate in reply.candidates}
    names.update(batch.candidate for batch in reply.next)
    cells = _escape_names(names)
    text = io.StringIO()
    text.write(",".join(_HEADER) + "\n")
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for batch in reply.next:
        writer.writerows((cells[batch.candidate], escape_formula(id_)) for id_ in batch.example_ids)
    with translate_write_errors(path, "The `next` file cannot be written", "next"):
        if path.is_file() and not _is_batch_file(path):
            message = "The file has content other than the columns `candidate` and `example_id`"
            raise build_file_error("file_exists", message, "Give --next another name", str(path))
        write_atomically(path, text.getvalue())


def _escape_names(names: set[str]) -> dict[str, str]:
    """Escape formulas, and names such as 1.1 and 1.10 that a spreadsheet would merge."""
    numbers = {name: float(name) for name in names if is_number(name)}
    counts = Counter(numbers.values())
    ambiguous = {name for name, number in numbers.items() if counts[number] > 1}
    return {
        name: TEXT_PREFIX + name if name in ambiguous else escape_formula(name) for name in names
    }


def _is_batch_file(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(file)
        try:
            return next(rows, _HEADER) == _HEADER and all(len(row) <= 2 for row in rows)
        except csv.Error:
            return False
