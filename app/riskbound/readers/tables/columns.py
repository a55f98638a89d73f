"""The columns of a raw table, by name.

A wide table has thousands, and one call per column costs more than processing the cells. Numeric
columns are therefore stored in one 2-D block, and become a Series only on individual access.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskbound.core.arrays import Floats, Indices

MAX_BLOCK_ROWS = 2**14
"""Above this row count, copying a column into the block costs more than a call per column."""

ColumnEntry = pl.Series | int
"""A column, or its index in the block."""


@dataclass(frozen=True)
class Block:
    cells: Floats
    """Columns × rows, with NaN for a missing value."""
    get_series: Callable[[int], pl.Series]
    """Returns one column in its original dtype, which keeps large integer ids exact."""


def clear_name(column: pl.Series) -> pl.Series:
    """Series methods treat a name such as `^a+$` as a regex, and then fail."""
    return column.alias("")


def stack_columns(
    dtypes: Sequence[Hashable], row_count: int, get_values: Callable[[Indices], NDArray[Any]]
) -> Floats:
    """Convert all columns of a dtype at once. `get_values` returns them as columns × rows."""
    if len(unique_dtypes := set(dtypes)) == 1:
        return np.ascontiguousarray(get_values(np.arange(len(dtypes))), np.float64)
    cells = np.empty((len(dtypes), row_count))
    for dtype in unique_dtypes:
        indices = np.flatnonzero([other == dtype for other in dtypes])
        cells[indices] = get_values(indices)
    return cells


class Columns(MutableMapping[str, pl.Series]):
    def __init__(self, entries: Mapping[str, ColumnEntry], block: Block | None = None) -> None:
        self._entries, self._block = dict(entries), block
        self._series_cache: dict[int, pl.Series] = {}

    def __getitem__(self, name: str) -> pl.Series:
        if not isinstance(entry := self._entries[name], int):
            return entry
        if entry not in self._series_cache:
            assert self._block
            self._series_cache[entry] = self._block.get_series(entry)
        return self._series_cache[entry]

    def __setitem__(self, name: str, column: pl.Series) -> None:
        self._entries[name] = column

    def __delitem__(self, name: str) -> None:
        del self._entries[name]

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __or__(self, others: Mapping[str, pl.Series]) -> Columns:
        return Columns({**self._entries, **others}, self._block)

    def __ror__(self, others: Mapping[str, pl.Series]) -> Columns:
        return Columns({**others, **self._entries}, self._block)

    def clear(self) -> None:
        self._entries, self._block, self._series_cache = {}, None, {}

    def rename(self, names: Sequence[str]) -> Columns:
        return Columns(dict(zip(names, self._entries.values(), strict=True)), self._block)

    @property
    def row_count(self) -> int:
        return self._block.cells.shape[1] if self._block else len(next(iter(self.values()), ()))

    def get_series_outside_block(self) -> dict[str, pl.Series]:
        return {name: entry for name, entry in self._entries.items() if not isinstance(entry, int)}

    def select_from_block(self, names: Sequence[str]) -> Floats | None:
        """Return columns × rows if all `names` are in the block. It may be the block, uncopied."""
        indices = list(map(self._entries.__getitem__, names))
        if not self._block or set(map(type, indices)) != {int}:
            return None
        cells = self._block.cells
        if indices == list(range(len(cells))):
            return cells
        selected: Floats = cells[np.array(indices)]
        return selected
