"""A question's inputs: its options, its dataset, and the sample built from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from riskbound.core.dictionary import Dictionary, apply_tried_count, expand_thresholds
from riskbound.core.grouping import Group
from riskbound.core.sample import Sample
from riskbound.datasets.base import Dataset, PreparedSample
from riskbound.datasets.example_losses import ExampleLosses
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.preprocessing import PreprocessingOptions, PreprocessingSummary
from riskbound.datasets.scale import Scale
from riskbound.errors import build_field_error
from riskbound.limits import InputLimits
from riskbound.metrics.base import Metric
from riskbound.questions.candidates import build_dictionary
from riskbound.schemas.options import BaseOptions, ConfidenceOptions


@dataclass(frozen=True)
class Inputs:
    """The sample is built on first use, so that an invalid option is reported before that work."""

    options: BaseOptions
    dataset: Dataset
    dictionary: Dictionary
    models: Sequence[Group]
    """The dictionary's groups, before they are expanded by `thresholds`."""
    limits: InputLimits

    @classmethod
    def from_dataset(cls, options: BaseOptions, dataset: Dataset, limits: InputLimits) -> Inputs:
        scale, metric = options.build_scale(dataset.kind), options.build_metric(dataset.kind)
        models = build_dictionary(options, list(dataset.candidate_names), scale, limits)
        if isinstance(options, ConfidenceOptions) and options.tried is not None:
            models = apply_tried_count(models, options.tried)
        dictionary = models
        if thresholds := metric.get_input_columns().thresholds:
            count, hint = len(thresholds) * models.nominal_size, "Send fewer `thresholds` or models"
            limits.check("max_candidates", count, "The number of models times thresholds", hint)
            if isinstance(dataset, ExampleDataset):
                # Without repeats to average, a cell takes one bit.
                table = dataset.table
                cell_count = count * table.row_count // (8 if table.n == table.row_count else 1)
                limits.check("max_cells", cell_count, "The number of cells at all thresholds", hint)
            dictionary = expand_thresholds(models, thresholds)
        return cls(options, dataset, dictionary, models.groups, limits)

    @property
    def data_kind(self) -> str | None:
        return self.dataset.kind

    @cached_property
    def metric(self) -> Metric:
        return self.options.build_metric(self.data_kind)

    @cached_property
    def preprocessing(self) -> PreprocessingOptions:
        return self.options.build_preprocessing(self.data_kind)

    @property
    def scale(self) -> Scale:
        return self.preprocessing.scale

    @cached_property
    def prepared(self) -> PreparedSample:
        if self.data_kind and self.preprocessing.averages_tasks:
            self.require_tasks("average")
        return self.dataset.build_sample(self.models, self.metric, self.preprocessing)

    @property
    def sample(self) -> Sample:
        return self.prepared.sample

    @property
    def preprocessing_summary(self) -> PreprocessingSummary:
        return self.prepared.summary

    @property
    def example_count(self) -> int:
        """The number of examples in the dataset, including any that the metric does not count."""
        losses = self.prepared.example_losses
        return (losses.losses if losses else self.sample).n

    @property
    def has_repeats(self) -> bool:
        row_count = self.preprocessing_summary.rows
        return bool(row_count and row_count > self.example_count)

    def require_tasks(self, field: str) -> None:
        """Raise unless each example's task is known. `field` is the option that needs it."""
        self.dataset.require_memory(field, f"`{field}`")
        if not (isinstance(self.dataset, ExampleDataset) and self.dataset.tasks):
            message = (
                f"`{field}` needs each example's values and task. Send `tasks` beside the values; "
                "for files set `task_column`, or `files_are` to `tasks`."
            )
            raise build_field_error("no_tasks", field, message)

    def split_by_task(self) -> Iterator[tuple[str, ExampleLosses]]:
        """Yield nothing unless the losses are in memory and have tasks."""
        if (losses := self.prepared.example_losses) and losses.tasks:
            yield from losses.split_by_task()
