"""Tables that Spark, Dask or Arrow wrote as a directory of numbered part files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
import polars as pl

from riskbound.readers.file_names import get_base_name, get_directories, is_partition
from riskbound.readers.tables.cells import to_label_text
from riskbound.readers.tables.columns import Columns
from riskbound.readers.tables.raw_table import RawTable


def join_parts(sheets: Sequence[RawTable]) -> list[RawTable]:
    """Concatenate the parts of each directory into a sheet named after the directory."""
    groups: dict[object, list[RawTable]] = {}
    for index, sheet in enumerate(sheets):
        # Spark omits null values from JSON, so its parts may differ in their columns.
        names = None if sheet.format == "jsonl" else frozenset(sheet.columns)
        key = (
            (get_directories(sheet.file), sheet.format, names)
            if is_partition(sheet.file)
            else index
        )
        groups.setdefault(key, []).append(sheet)
    return [
        _concat_parts(group) if is_partition(group[0].file) else group[0]
        for group in groups.values()
    ]


def _concat_parts(parts: list[RawTable]) -> RawTable:
    parts = sorted(parts, key=lambda part: _extract_numbers(get_base_name(part.file)))
    names = dict.fromkeys(name for part in parts for name in part.columns)
    row_offsets = accumulate((part.row_count for part in parts), initial=0)
    return replace(
        parts[0],
        file="/".join(get_directories(parts[0].file)) or parts[0].file,
        columns=Columns({name: _concat_column(parts, name) for name in names}),
        rows=np.concatenate([part.get_row_numbers() for part in parts]),
        remarks=list(dict.fromkeys(remark for part in parts for remark in part.remarks)),
        partitions=tuple(zip(row_offsets, (part.file for part in parts), strict=False)),
    )


def _extract_numbers(name: str) -> list[int]:
    return list(map(int, re.findall("[0-9]{1,18}", name)))


def _concat_column(parts: list[RawTable], name: str) -> pl.Series:
    """A column whose dtype differs between parts becomes text, so that no value is coerced."""
    part_columns = [part.columns[name] for part in parts if name in part.columns]
    non_null_columns = [
        column for column in part_columns if column.null_count() < len(column)
    ] or part_columns[:1]
    dtypes = {column.dtype for column in non_null_columns}
    dtype = dtypes.pop() if len(dtypes) == 1 else pl.String()
    chunks = []
    for part in parts:
        column = part.columns.get(name)
        if column is not None and column.dtype == dtype:
            chunks.append(column)
        elif column is None or column.null_count() == len(column) or column.dtype.is_nested():
            chunks.append(pl.Series(dtype=dtype).clear(part.row_count))
        elif column.dtype.is_float():
            chunks.append(
                to_label_text(column).str.replace(".", part.default_decimal_mark, literal=True)
            )
        else:
            chunks.append(to_label_text(column))
    return pl.concat(chunks)
