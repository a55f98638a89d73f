"""The options for reading a file or a DataFrame, and the report of the layout used."""

from typing import Literal

from pydantic import Field

from riskbound.schemas.base import Reply, Request

Shape = Literal["wide", "long", "transposed", "single", "leaderboard", "log"]
ColumnRole = Literal[
    "id", "task", "name", "value", "candidate", "example", "label", "repeat", "ignored"
]


class ReadOptions(Request):
    """How to read the files, where their column names do not say."""

    id_column: str | None = None
    """The column that identifies the example. Rows that share an id are repeats."""
    no_id_column: bool = False
    """Take each row as an example of its own, whatever the columns are called."""
    task_column: str | None = None
    """The column that names the task, where the same id means another example in each task."""
    candidate_columns: list[str] | None = Field(default=None, min_length=1)
    """In a wide table, exactly the columns that are candidates, whatever they are called."""
    name_columns: list[str] | None = Field(default=None, min_length=1)
    """In a long or transposed table, the columns that together name the candidate."""
    value_column: str | None = None
    """In a long table, or in one file per candidate, the column that holds the loss or score.
    In a leaderboard or a log, the metric."""
    label_column: str | None = None
    """With `predictions`, the column that holds the true label or value."""
    ignore_columns: list[str] | None = None
    """Columns to leave out."""
    transposed: bool | None = None
    """True if rows are candidates and columns are examples; false to confirm that they are not."""
    check_direction: bool | None = None
    """False accepts a column or metric whose name contradicts the direction, such as `wer` among
    `scores`. No other option confirms the direction."""
    files_are: Literal["tasks", "repeats"] | None = None
    """Where several files give one candidate the same ids: `tasks` if those are different
    examples, `repeats` if they are the same examples run again."""
    named_by: Literal["folder", "file", "path"] | None = None
    """With one candidate in each file, what names it: its folder, the file's own name, or both.
    By default the folders do if they differ, and the files' names otherwise."""
    join_by_position: bool = False
    """Join files without ids line by line. Every file must list the examples in the same order."""
    skip_blank_rows: bool | None = None
    """In a table without ids, true if rows of empty cells are no examples; false to confirm that
    they are missing values. In SWE-bench reports, true omits instances that no run attempted."""
    header_row: int | None = Field(default=None, ge=0, le=1000)
    """In a text file or a workbook, the row that holds the column names, counted from 1.
    0 says that a file of one number a line has no header."""
    separator: Literal[",", ";", "\t", "|", " "] | None = None
    """In a text file, the character between cells. A space stands for any run of spaces."""
    decimal_mark: Literal[".", ","] | None = None
    """The decimal mark, where numbers such as 1,234 leave it open."""
    percent_as: Literal["fraction", "points"] | None = None
    """Whether 85% is 0.85 (`fraction`) or 85 (`points`). By default it is the first where `range`
    ends at 1 or below, and the second where it ends at 100."""
    sheet: str | None = None
    """In a workbook, the sheet to read."""
    metric: str | None = None
    """In an evaluation log, the metric or scorer to read."""
    filter: str | None = None
    """In an lm-evaluation-harness log, the filter to read; in HELM's, the split."""


class ColumnReading(Reply):
    """What one column was taken for."""

    name: str
    """The column's name."""
    role: ColumnRole
    """`id` and `task` identify the example, and `name` the candidate. `value` holds the results of
    a long table, `candidate` those of one candidate, and `example` those on one example. `label`
    holds the truth. `repeat` numbers the runs, and `ignored` plays no part."""
    reason: str
    """Why it has that role."""


class Reading(Reply):
    """How the files were read."""

    format: str
    """The format of the files."""
    id_column: str | None
    """The column that identified the example; null if each row was taken as one example."""
    ignored_columns: list[str]
    """The columns that were left out."""
    rows: int
    """The number of data rows read."""
    examples: int
    """The number of different examples among them."""
    shape: Shape = "wide"
    """`wide`: a column per candidate. `long`: a row per candidate and example. `transposed`: a row
    per candidate. `single`: a file per candidate. `leaderboard`: a mean per candidate.
    `log`: the output of an evaluation tool."""
    files: int = 1
    """The number of files read; 0 for a frame."""
    name_columns: list[str] = Field(default_factory=list)
    """The columns that named the candidate, in a long or transposed table."""
    value_column: str | None = None
    """The column, metric or scorer that held the values; null if each candidate had its own."""
    columns: list[ColumnReading] = Field(default_factory=list)
    """Each column of a table, with its role and the reason for it."""
    decimals: int | None = None
    """In a leaderboard, the decimal places that the means seem to be rounded to."""
    remarks: list[str] = Field(default_factory=list)
    """Whatever else was decided while reading, such as a title skipped or a sheet chosen."""
