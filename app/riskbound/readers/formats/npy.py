"""NumPy's .npy: examples × candidates, or a structured array with named columns."""

import io
import math
from tokenize import TokenError

import numpy as np
import polars as pl
from numpy.lib import format as npy_format

from riskbound.readers.errors import (
    STRUCTURE_ERRORS,
    build_empty_table_error,
    build_file_error,
    translate_parser_errors,
)
from riskbound.readers.labels import to_float_type
from riskbound.readers.layout.decision import build_transposed_error
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source
from riskbound.readers.tables.raw_table import RawTable, build_columns

MAGIC = npy_format.MAGIC_PREFIX

# numpy parses the header as Python source.
_NUMPY_ERRORS = (*STRUCTURE_ERRORS, SyntaxError, TokenError)


def read_npy(source: Source, options: ReadRequest, usage: LimitTracker) -> RawTable:
    file = source.file
    with translate_parser_errors(source.name, _NUMPY_ERRORS):
        if npy_format.read_magic(file) == (1, 0):
            shape, _, dtype = npy_format.read_array_header_1_0(file)
        else:
            shape, _, dtype = npy_format.read_array_header_2_0(file)
    dtype_kinds = (
        {dtype[name].kind for name in dtype.names} - {"U"} if dtype.names else {dtype.kind}
    )
    if not dtype_kinds <= set("biuf") or len(shape) not in ((1,) if dtype.names else (1, 2)):
        message = "The array is not a table of numbers"
        hint = "Save numbers or booleans, with a row per example and a column per candidate"
        raise build_file_error("invalid_array", message, hint, source.name)
    if min(shape) <= 0:
        raise build_empty_table_error(source.name)
    row_count, column_count = shape[0], len(dtype.names) if dtype.names else math.prod(shape[1:])
    is_matrix = len(shape) == 2
    if is_matrix and options.transposed:
        usage.add_table(column_count, row_count)
    else:
        usage.add_table(row_count, column_count)
    if is_matrix and column_count > row_count and options.transposed is None:
        raise build_transposed_error("it has more columns than rows", source.name)

    with translate_parser_errors(source.name, _NUMPY_ERRORS):
        if math.prod(shape) * dtype.itemsize > file.seek(0, io.SEEK_END):
            raise ValueError("The array is larger than its file")
        file.seek(0)
        array = npy_format.read_array(file, allow_pickle=False)
    if array.dtype.names:
        with translate_parser_errors(
            source.name, (SystemError,)
        ):  # For a code point above U+10FFFF.
            columns = [(name, _convert_to_series(array[name])) for name in array.dtype.names]
    else:
        by_candidate = array if is_matrix and options.transposed else array.reshape(row_count, -1).T
        floats = np.ascontiguousarray(by_candidate, to_float_type(array.dtype))
        columns = [(str(index), pl.Series(values)) for index, values in enumerate(floats)]
    return RawTable(source.name, "npy", build_columns(columns, options, source.name))


def _convert_to_series(values: np.ndarray) -> pl.Series:
    # polars reads only native byte order.
    return pl.Series(np.ascontiguousarray(values, values.dtype.newbyteorder("=")))
