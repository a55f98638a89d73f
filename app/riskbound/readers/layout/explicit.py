"""The columns that the options name. Nothing is inferred here."""

from collections.abc import Collection

from riskbound.errors import build_conflict_error, quote, quote_all
from riskbound.readers.errors import build_file_error
from riskbound.readers.request import ReadRequest
from riskbound.schemas.reading import ColumnRole

EXPLICIT_ROLES: dict[str, ColumnRole] = {
    "id_column": "id",
    "task_column": "task",
    "label_column": "label",
    "value_column": "value",
    "name_columns": "name",
    "candidate_columns": "candidate",
    "ignore_columns": "ignored",
    "measures": "value",
}
_EXCLUDES = {
    "no_id_column": ("id_column",),
    "candidate_columns": ("name_columns", "value_column", "measures"),
    "transposed": tuple(n for n in EXPLICIT_ROLES if n not in ("name_columns", "ignore_columns")),
}
_COLUMN_PER_METRIC = (
    "Requirements need a row for each candidate and example, and a column for each metric. "
    "This table has"
)
_FORMATS = {
    "sheet": ("a workbook", {"xlsx"}),
    "separator": ("a CSV or TSV file", {"csv", "tsv"}),
    "header_row": ("a CSV or TSV file, or a workbook", {"csv", "tsv", "xlsx"}),
}


def check_formats(request: ReadRequest, formats: Collection[str]) -> None:
    """Reject an option that none of the tables has any use for."""
    for field, (description, supported) in _FORMATS.items():
        if getattr(request, field) is not None and supported.isdisjoint(formats):
            raise build_conflict_error(
                field, f"`{field}` goes with {description}, and none was sent. Remove it."
            )


def resolve_explicit_columns(
    names: Collection[str], request: ReadRequest, file: str = "", *, is_alone: bool = True
) -> dict[str, tuple[str, ...]]:
    """Find each option's columns, exactly or else in another letter case.

    One of several files may lack some of `candidate_columns` and `ignore_columns`.
    """
    _check_agreement(request)
    by_case: dict[str, list[str]] = {}
    for name in names if any(getattr(request, field) for field in EXPLICIT_ROLES) else ():
        by_case.setdefault(name.casefold(), []).append(name)
    explicit, seen = {}, set()
    for field in EXPLICIT_ROLES:
        requested, found = getattr(request, field) or (), []
        for name in [requested] if isinstance(requested, str) else requested:
            matches = [name] if name in names else by_case.get(name.casefold(), [])
            if len(matches) == 1:
                found.append(matches[0])
            elif is_alone or field not in ("candidate_columns", "ignore_columns"):
                option = "requirements" if field == "measures" else field
                message = f"`{option}` names {quote(name)}, which is no column"
                hint = _COLUMN_PER_METRIC if field == "measures" else "Choose from"
                hint += f" {quote_all(list(names))}"
                raise build_file_error("unknown_column", message, hint, file, field=option)
        explicit[field] = tuple(found)
        for name in found if field != "measures" else ():
            if name in seen:
                message = f"The options name the column {quote(name)} twice"
                raise build_file_error("conflicting_options", message, "Leave one out", field=field)
            seen.add(name)
    return explicit


def _check_agreement(request: ReadRequest) -> None:
    for first, others in _EXCLUDES.items():
        for second in (n for n in others if getattr(request, first) and getattr(request, n)):
            option = "requirements" if second == "measures" else second
            message = f"`{first}` and `{option}` do not go together"
            raise build_file_error("conflicting_options", message, "Leave one out", field=option)
    if request.label_column is not None and request.data_kind != "predictions":
        message, hint = "`label_column` is for `predictions`", "Send the table under that key"
        raise build_file_error("conflicting_options", message, hint, field="label_column")
    for field in ("filter",) if request.data_kind == "predictions" else ("filter", "metric"):
        if getattr(request, field) is not None:
            message, hint = f"`{field}` is for evaluation logs", "For a table, set `value_column`"
            if field == "metric":
                message += " and `predictions`"
                hint = "Send a table of predictions under that key, or else set `value_column`"
            raise build_file_error("conflicting_options", message, hint, field=field)
