"""Helpers that build files in memory and read them."""

import io
import json
import zipfile

import numpy as np
import pytest
import xlsxwriter

from riskbound.errors import InputError
from riskbound.limits import InputLimits
from riskbound.readers import ReadRequest, Source
from riskbound.readers.files import read_files


def read_dataset(files, limits=None, **options):
    """`files` maps names to contents, or is the content of one file."""
    contents = files if isinstance(files, dict) else {"results": files}
    sources = [
        Source(name, io.BytesIO(data.encode() if isinstance(data, str) else data))
        for name, data in contents.items()
    ]
    return read_files(sources, build_request(**options), limits or InputLimits())


def build_request(key="scores", **options):
    read_options = {
        name: value for name, value in options.items() if name in ReadRequest.model_fields
    }
    return ReadRequest(data_kind=key, explicit_options=options, **read_options)


def read_table(files, limits=None, **options):
    dataset, reading = read_dataset(files, limits, **options)
    return dataset.table, reading


def get_columns(table):
    """Each candidate's values, with None for a missing one."""
    return {
        name: [None if np.isnan(value) else value for value in row]
        for name, row in zip(table.names, table.values.tolist(), strict=True)
    }


def read_values(files, **options):
    return get_columns(read_table(files, **options)[0])


def get_ids(table):
    return [table.get_example_id(row) for row in range(table.row_count)]


def expect_error(files, code, limits=None, **options):
    with pytest.raises(InputError) as exc_info:
        read_table(files, limits, **options)
    assert exc_info.value.code == code, exc_info.value.detail
    return exc_info.value


def get_location(error):
    return error.errors[0].row, error.errors[0].column


def write_to_bytes(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def to_json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def build_workbook(*sheets, corner=(0, 0), stray=None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as excel_file:
        for rows in sheets:
            sheet = excel_file.add_worksheet()
            for offset, row in enumerate(rows):
                sheet.write_row(corner[0] + offset, corner[1], row)
            if stray:
                sheet.write(stray, 1)
    return file.getvalue()


def build_zip(members, library=zipfile, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with library.ZipFile(file, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def read_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
