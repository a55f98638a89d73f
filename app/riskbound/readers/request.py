"""The options that a reader receives."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from riskbound.datasets.per_example import ExampleDataset
from riskbound.errors import LayoutSuggestion
from riskbound.schemas.fields import Range
from riskbound.schemas.options import DataOptions
from riskbound.schemas.reading import Reading, ReadOptions

ReadResult = tuple[ExampleDataset | dict[str, float], Reading]
"""The dataset and how it was read. A leaderboard's dataset maps names to means."""


class ReadRequest(ReadOptions):
    """The caller's read options, and the question's options that affect reading."""

    data_kind: str
    """The request field that holds the data, such as `scores` or `mean_losses`."""
    range: Range = Range()
    measures: dict[str, Range] = Field(default_factory=dict)
    """Additional log metrics or value columns to read, each with its own range."""
    is_partial: bool = False
    """True for a race, where a missing value is pending and the table may be empty."""
    measure_keys: list[tuple[str, str]] = Field(default_factory=list)
    """The data kind, `scores` or `losses`, that each of `measures` is expected to have."""
    separates_tasks: bool = False
    """True if each task's examples are used on their own."""
    n: int | None = None
    missing: str | None = None
    clip: bool | None = None
    average: str | None = None
    """These four are the request's options of the same names, or None where one was not set."""
    explicit_options: dict[str, Any] = Field(default_factory=dict)
    """The request's options as JSON. A reader only copies them into its suggestions."""

    @classmethod
    def from_options(cls, options: DataOptions, data_kind: str) -> ReadRequest:
        """`options` have been validated, so they are copied without validation."""
        names = options.model_fields_set & cls.model_fields.keys()
        return cls.model_construct(
            data_kind=data_kind,
            explicit_options=options.model_dump(
                mode="json", exclude_unset=True, exclude={"dictionary"}
            ),
            **{name: getattr(options, name) for name in names},
            **options.get_reader_fields(data_kind),
        )

    def apply_suggestion(self, suggestion: LayoutSuggestion) -> ReadRequest:
        update = {
            name: suggestion.options.get(name, ReadRequest.model_fields[name].default)
            for name in (*ReadOptions.model_fields, "n", "missing", "clip", "average")
        }
        return self.model_copy(
            update=update | {"data_kind": suggestion.key, "explicit_options": suggestion.options}
        )

    @property
    def has_means(self) -> bool:
        return self.data_kind.startswith("mean_")

    def suggest(
        self, description: str, key: str | None = None, needs: Sequence[str] = (), **changes: Any
    ) -> LayoutSuggestion:
        """Suggest this request with `changes` applied. A value of None removes the option."""
        options = {
            name: value
            for name, value in (self.explicit_options | changes).items()
            if value is not None
        }
        missing = [name for name in needs if name not in options]
        return LayoutSuggestion(description, key or self.data_kind, options, missing)
