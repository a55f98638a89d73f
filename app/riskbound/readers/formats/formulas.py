"""Detection of failed and uncalculated formulas, which fastexcel reads as blank or 0."""

import re
from xml.etree import ElementTree
from zipfile import ZipFile

from riskbound.readers.errors import build_file_error
from riskbound.readers.formats.archives import iter_chunks

XML_ERRORS = (ElementTree.ParseError, LookupError, StopIteration, ValueError)

_ERROR_CELL = re.compile(rb'<c r="[A-Z]+(\d+)"[^<>]* t="e"')
_FORMULA_CELL = re.compile(
    rb'<c r="([A-Z]+)(\d+)"[^<>]*><f(?:[^<>]*/>|[^<>]*>[^<>]*</f>)(?:<v>([^<>]*))?'
)
# Libraries that write formulas cannot calculate them, and set this flag instead.
_RECALCULATION_FLAG = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


def find_error_rows(archive: ZipFile, sheet_name: str, header_row: int, file: str) -> list[int]:
    """Return the rows that have an error cell. Raise if the formulas have no saved results.

    The member sizes in `archive` must already be checked.
    """
    workbook_xml = archive.read("xl/workbook.xml")
    is_stale = _RECALCULATION_FLAG.search(workbook_xml) is not None
    error_rows: set[int] = set()
    first_formula = None
    member_name = _find_sheet_member(archive, workbook_xml, sheet_name)
    for chunk in iter_chunks(archive.open(member_name), b"<c "):
        if b't="e"' in chunk:
            error_rows.update(map(int, _ERROR_CELL.findall(chunk)))
        if is_stale and b"<f" in chunk:
            body_formulas = [
                cell for cell in _FORMULA_CELL.findall(chunk) if int(cell[1]) > header_row
            ]
            is_stale = all(result in (b"", b"0") for _, _, result in body_formulas)
            first_formula = first_formula or next(iter(body_formulas), None)
    if is_stale and first_formula:
        message = "A formula was saved without its result"
        hint = "Recalculate and save the workbook in a spreadsheet program, or write values"
        raise build_file_error(
            "formula_not_calculated",
            message,
            hint,
            file,
            int(first_formula[1]),
            first_formula[0].decode(),
        )
    return sorted(error_rows)


def _find_sheet_member(archive: ZipFile, workbook_xml: bytes, sheet_name: str) -> str:
    sheets = ElementTree.fromstring(workbook_xml).iterfind("{*}sheets/{*}sheet")
    entry = next(entry for entry in sheets if entry.get("name") == sheet_name)
    relationship_id = next(value for key, value in entry.items() if key.endswith("}id"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(
        entry.attrib["Target"] for entry in relationships if entry.get("Id") == relationship_id
    )
    return target[1:] if target.startswith("/") else f"xl/{target}"
