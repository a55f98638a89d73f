"""A table that stays in its engine, as a dataset."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace

import narwhals as nw

from riskbound.core.grouping import Group
from riskbound.datasets.aggregated import HistogramDataset
from riskbound.datasets.base import Dataset, PreparedSample
from riskbound.datasets.preprocessing import PreprocessingOptions
from riskbound.datasets.samples.copies import COPY_TOLERANCE, choose_columns
from riskbound.engines import reading
from riskbound.engines.column_statistics import (
    build_error_detail,
    check_finite,
    compute_statistics,
    summarize_cells,
)
from riskbound.engines.errors import build_frame_changed_error, build_unsupported_error
from riskbound.engines.native import fetch_rows
from riskbound.engines.parquet import ParquetScan, configure_streaming
from riskbound.engines.predictions import EnginePredictions
from riskbound.engines.profile import EngineProfile
from riskbound.engines.raw_table import LazyRawTable
from riskbound.engines.sample import EngineSample
from riskbound.engines.tables import VALUE, LazyTable, WideTable
from riskbound.errors import ErrorDetail, UnsupportedFormatError, quote
from riskbound.metrics import METRICS
from riskbound.metrics.base import Metric
from riskbound.readers.errors import build_empty_table_error
from riskbound.readers.layout.explicit import check_formats
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.loading import build_reading
from riskbound.schemas.data import TABLE_KINDS
from riskbound.schemas.options import DataOptions
from riskbound.schemas.reading import Reading


class EngineScan:
    """The passes over one table. Construction finds the candidates but reads no values."""

    def __init__(
        self, raw_table: LazyRawTable, preprocessing: PreprocessingOptions, metric: Metric
    ) -> None:
        self._raw_table, self._profile = raw_table, EngineProfile(raw_table)
        self._layout = layout = reading.find_layout(raw_table, self._profile)
        self._predictions = None
        if raw_table.request.data_kind == "predictions":
            # Categories are fetched now, and a column with the wrong role may have too many.
            reading.check_layout(raw_table, self._profile)
            self._predictions = EnginePredictions(raw_table, layout, metric)
        self.table = reading.build_table(raw_table, layout, preprocessing, self._predictions)
        if (na_values := preprocessing.na_values) and not self._predictions:
            self.table = self.table.mask_values(
                lambda _: na_values, [False] * len(self.table.names)
            )

    def build_sample(self, groups: Sequence[Group]) -> PreparedSample:
        """Sets `sample`, `summary` and `reading`."""
        raw_table, layout, table = self._raw_table, self._layout, self.table
        choose_columns(groups, table.names)
        self._statistics = compute_statistics(table)
        self._check_layout()
        source, row_count = table, self._statistics.row_count
        if self._predictions:
            self.table = table = self._predictions.compute_losses(table)
            self._statistics = compute_statistics(table)
            check_finite(table, self._statistics)
        repeats = source_repeats = table.join_repeats(self._statistics.row_count)
        if self._statistics.row_count < row_count and table.preprocessing.na_values:
            source_repeats = source.join_repeats(row_count)
        self.summary = replace(
            summarize_cells(table, self._statistics, repeats),
            tasks=reading.fetch_task_names(raw_table, layout),
            unlabeled=source_repeats.row_count - repeats.row_count,
        )
        _check_copies(table, groups)
        self.reading = build_reading(
            [layout],
            raw_table.format,
            raw_table.file_count,
            row_count,
            source_repeats.example_count,
        )
        self.sample = EngineSample(table, groups, repeats.example_count)
        return PreparedSample(self.sample, self.summary)

    def _check_layout(self) -> None:
        raw_table, layout, statistics = self._raw_table, self._layout, self._statistics
        if not statistics.row_count:
            raise build_empty_table_error(raw_table.file)
        ranges = [(column.minimum, column.maximum) for column in statistics.candidates]
        # The statistics of predictions may describe category indices instead of values.
        is_wide = isinstance(self.table, WideTable) and not self._predictions
        range_by_name = dict(zip(layout.values, ranges, strict=True)) if is_wide else {}
        self._profile.set_statistics(statistics.row_count, range_by_name)
        if not layout.names:
            reading.check_labels(raw_table, layout)
        check_finite(self.table, statistics)
        reading.check_layout(raw_table, self._profile)
        reading.check_no_overlap(raw_table, layout, self.table)

    def check_unchanged(self) -> None:
        if compute_statistics(self.table) != self._statistics:
            raise build_frame_changed_error()


@dataclass(frozen=True)
class EngineDataset(Dataset):
    frame: object
    scan: EngineScan

    @property
    def candidate_names(self) -> Sequence[str]:
        return self.scan.table.names

    @property
    def grid_step(self) -> float | None:
        return self.to_histograms().grid_step

    @contextmanager
    def open(self) -> Iterator[None]:
        with _configure_engine(self.frame):
            yield
            self.scan.check_unchanged()

    def require_memory(self, field: str, feature: str, hint: str = "Remove it") -> None:
        message = f"{feature} is not supported in an engine. {hint}, or read the table into memory."
        raise UnsupportedFormatError(
            "unsupported_in_engine", message, [ErrorDetail(message, field)]
        )

    def build_sample(
        self, groups: Sequence[Group], metric: Metric, preprocessing: PreprocessingOptions
    ) -> PreparedSample:
        return self.scan.build_sample(groups)

    def to_histograms(self) -> HistogramDataset:
        """Return the histograms counted so far, which suffice for the same answer."""
        sample = self.scan.sample
        return HistogramDataset(sample.histograms, sample.differences, self.scan.summary)


def load_engine_table(
    frame: object, kind: str, options: DataOptions
) -> tuple[EngineDataset, Callable[[], Reading]]:
    request, metric = ReadRequest.from_options(options, kind), options.build_metric(kind)
    if kind not in TABLE_KINDS or request.is_partial:
        feature = "A race" if request.is_partial else f"`{kind}`"
        message = f"{feature} is not supported in an engine"
        raise build_unsupported_error(message, "Collect the frame first")
    for field in ("requirements", "thresholds"):
        if getattr(options, field, None):
            hint = "Remove it, or read the table into memory"
            raise build_unsupported_error(f"`{field}` is not supported in an engine", hint)
    if not metric.is_example_mean:
        choices = ", ".join(f"`{name}`" for name, other in METRICS.items() if other.is_example_mean)
        hint = f"Read the table into memory, or use one of {choices}"
        raise build_unsupported_error(f"`{metric.name}` is not supported in an engine", hint)
    check_formats(request, formats=())
    with _configure_engine(frame):
        scan = EngineScan(LazyRawTable(frame, request), options.build_preprocessing(kind), metric)
    return EngineDataset(frame, scan), lambda: scan.reading


def _configure_engine(frame: object) -> AbstractContextManager[None]:
    return configure_streaming(frame) if isinstance(frame, ParquetScan) else nullcontext()


def _check_copies(table: LazyTable, groups: Sequence[Group]) -> None:
    """Reject declared copies that differ on any example, which histograms cannot detect."""
    original_by_copy: dict[int, int] = {}
    choose_columns(groups, table.names, original_by_copy.__setitem__)
    if not original_by_copy:
        return
    differs = nw.col(VALUE).abs() > COPY_TOLERANCE * table.preprocessing.scale.width
    mismatches = table.query_differences(original_by_copy, with_ids=True).filter(differs)
    ids = {copy: tuple(example_id) for *example_id, copy, _ in fetch_rows(mismatches.head(1))}

    def find_mismatch(copy: int, original: int) -> ErrorDetail | None:
        message = f"differs from {quote(table.names[original])}"
        return build_error_detail(table.names[copy], message, ids[copy]) if copy in ids else None

    choose_columns(groups, table.names, find_mismatch)
