"""A loss for every group and example, and the samples that a metric builds from those losses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from riskbound.core.arrays import Indices
from riskbound.core.sample import CompleteSample, MacroAveragedSample, Sample
from riskbound.datasets.table import Tasks
from riskbound.errors import quote
from riskbound.metrics.base import Metric


@dataclass(frozen=True)
class ExampleLosses:
    """`classes` and `tasks.index_by_row` have an entry for each example of `losses`."""

    losses: CompleteSample
    metric: Metric
    classes: Indices
    tasks: Tasks | None

    def build_pooled_sample(self) -> Sample:
        """Build the sample of the metric on all examples together."""
        is_single_task = self.tasks and len(self.tasks.names) == 1
        task = f" of the task {quote(self.tasks.names[0])}" if self.tasks and is_single_task else ""
        self.metric.validate_classes(self.classes, task)
        return self.metric.build_sample(self.losses, self.classes)

    def build_task_average_sample(self) -> Sample:
        """Build the sample of the metric's macro average over the tasks."""
        assert self.tasks
        losses, indices = self.metric.filter_examples(self.losses, self.classes)
        task_indices = self.tasks.index_by_row[indices]
        for task in np.flatnonzero(np.bincount(task_indices, minlength=len(self.tasks.names)) == 0):
            location = f" of the task {quote(self.tasks.names[task])}"
            self.metric.validate_classes(self.classes[self.tasks.index_by_row == task], location)
        return MacroAveragedSample(losses, task_indices)

    def split_by_task(self) -> Iterator[tuple[str, ExampleLosses]]:
        """Yield each task's name and losses, sorted by name."""
        assert self.tasks
        order = np.argsort(self.tasks.index_by_row, kind="stable")
        examples = np.split(order, np.cumsum(np.bincount(self.tasks.index_by_row))[:-1])
        for name, indices in sorted(dict(zip(self.tasks.names, examples, strict=True)).items()):
            losses = self.losses.select_examples(indices)
            task = Tasks((name,), np.zeros_like(indices))
            yield name, ExampleLosses(losses, self.metric, self.classes[indices], task)
