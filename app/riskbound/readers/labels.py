"""Encodes true labels and predictions, given as numbers, booleans or strings, as floats."""

from collections.abc import Collection, Iterable

import numpy as np

from riskbound.core.arrays import Floats
from riskbound.datasets.table import NARROW_FLOAT_TYPES
from riskbound.errors import build_field_error, quote
from riskbound.metrics.labels import format_label, parse_numeric_label
from riskbound.readers.literals import is_missing


class LabelEncoder:
    """Encodes each category as its order of first appearance, so true labels must come first."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = {}

    def encode(self, cells: Iterable[object]) -> Floats:
        """Return each cell's category code, or NaN for a missing value."""
        codes = self._codes
        texts = map(format_label, cells)
        encoded = (codes.setdefault(text, len(codes)) if text else np.nan for text in texts)
        return np.fromiter(encoded, np.float64)

    @property
    def categories(self) -> tuple[str, ...]:
        return tuple(self._codes)


class PredictionEncoder:
    """Encodes the unique cells of a column as floats. As in a file, "1" is the number 1."""

    def __init__(self, labels: Collection[object]) -> None:
        self._encoder, numbers = LabelEncoder(), _parse_numbers(labels)
        self.has_categories = numbers is None
        self.true_labels = self._encoder.encode(labels) if numbers is None else numbers
        self._labels = frozenset(map(format_label, labels)) | {""}
        self.has_numeric_categories = self.has_categories and any(
            parse_numeric_label(text) is not None for text in self._labels
        )

    @property
    def categories(self) -> tuple[str, ...]:
        return self._encoder.categories

    def are_labels(self, cells: Iterable[object]) -> bool:
        """Whether numeric-looking predictions are categories, as 1 is among 1, 2 and "other"."""
        return self.has_categories and all(format_label(cell) in self._labels for cell in cells)

    def encode(self, name: str, cells: Collection[object]) -> tuple[Floats, bool]:
        """Return a candidate's cells as floats, and whether they are category codes."""
        numbers = _parse_numbers(cells)
        if numbers is not None and not self.are_labels(cells):
            return numbers, False
        if not self.has_categories:
            text = next(text for text in map(format_label, cells) if _parse_numbers([text]) is None)
            message = (
                f"Candidate {quote(name)} predicts {quote(text)}, while the labels are numbers. "
                "Write both the same way, or send a failed run as missing."
            )
            raise build_field_error("labels_differ", "predictions", message)
        return self._encoder.encode(cells), True


def to_float_type(dtype: object) -> str:
    """The float dtype whose precision applies to a dtype of numpy, polars or Narwhals."""
    name = dtype.name if isinstance(dtype, np.dtype) else str(dtype).lower()
    return name if name in NARROW_FLOAT_TYPES else "float64"


def _parse_numbers(cells: Iterable[object]) -> Floats | None:
    numbers = []
    for text in map(format_label, cells):
        if (number := np.nan if is_missing(text) else parse_numeric_label(text)) is None:
            return None
        numbers.append(number)
    return np.array(numbers, np.float64)
