"""A query as an HTTP request. Tables are encoded as Arrow, and everything else as JSON."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, cast

from riskbound.client.cells import encode_json_fields, is_file_encodable
from riskbound.datasets.aggregated import MeanDataset
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.samples.histogram import Histogram
from riskbound.metrics import METRIC_OPTIONS
from riskbound.pipeline import Query
from riskbound.schemas.data import HISTOGRAM_KINDS, TABLE_KINDS
from riskbound.schemas.reading import ReadOptions
lazy from riskbound.client.forms import build_form
lazy from riskbound.engines.dataset import EngineDataset


@dataclass(frozen=True)
class HttpRequest:
    """`arguments` are httpx's keyword arguments. A retry can reuse them: httpx rewinds files."""

    method: str
    path: str
    arguments: dict[str, Any] = field(default_factory=dict)


def build_http_request(query: Query[Any]) -> HttpRequest:
    options, dataset, data_kind = query.options, query.dataset, query.dataset.kind
    # The data is already loaded, so the read options are not sent.
    excluded = {*TABLE_KINDS, "requirements", *ReadOptions.model_fields}
    if data_kind == "predictions" or not isinstance(options, ReadOptions):
        excluded.remove("metric")
    fields = options.model_dump(mode="json", exclude_unset=True, exclude=excluded)
    path = f"v1/{query.question.name}"
    requirements = getattr(options, "requirements", None) or ()
    if requirements:
        fields["requirements"] = list(map(_encode_requirement, requirements))
    if isinstance(dataset, MeanDataset):
        fields |= {data_kind: dataset.means, "decimals": dataset.decimals}
    elif data_kind in TABLE_KINDS and not isinstance(dataset, ExampleDataset):
        fields = {name: fields[name] for name in fields.keys() - METRIC_OPTIONS.keys()}
        fields |= _count_in_engine(query)
    if not (data_kind and isinstance(dataset, ExampleDataset)):
        return HttpRequest("POST", path, {"json": fields})
    table = dataset.table
    if query.question.is_partial and table.row_count and (table.failed is None or not table.locate):
        # In an upload every value has its id and null differs from NaN, so the service would miss
        # the errors that are specific to lists and arrays.
        query.answer()
    # Only JSON keeps a requirement's own values aligned with the main table's rows.
    if any(item.metric is None for item in requirements) or not is_file_encodable(dataset):
        return HttpRequest("POST", path, {"json": fields | encode_json_fields(data_kind, dataset)})
    if not table.row_count:
        # A race's first request may have no columns to write to a file.
        fields[data_kind] = dict.fromkeys(table.names, ())
        return HttpRequest("POST", path, {"json": fields})
    form = build_form(data_kind, dataset, fields, keep_ids=query.question.is_partial)
    return HttpRequest("POST", f"{path}/file", {"files": form})


def _count_in_engine(query: Query[Any]) -> dict[str, Any]:
    """Compute the histograms that the question needs, and return them as request fields."""
    query.answer()
    dataset = cast("EngineDataset", query.dataset).to_histograms()
    data_kind = HISTOGRAM_KINDS[query.options.build_scale(query.dataset.kind).holds_scores]
    fields: dict[str, Any] = {data_kind: _encode_histograms(dataset.histograms)}
    # The engine has applied `na_values`, so every counted value is real.
    fields |= {"preparation": asdict(dataset.summary), "na_values": []}
    if differences := dataset.differences:
        histograms = _encode_histograms(differences.histograms)
        fields["difference_histograms"] = vars(differences) | {"histograms": histograms}
    return fields


def _encode_histograms(histograms: Mapping[str, Histogram]) -> dict[str, Any]:
    return {
        name: {
            "values": histogram.values.tolist(),
            "counts": histogram.counts.tolist(),
            "step": 2 * histogram.max_error,
        }
        for name, histogram in histograms.items()
    }


def _encode_requirement(requirement: Any) -> dict[str, Any]:
    fields: dict[str, Any] = requirement.model_dump(exclude_unset=True, exclude=set(TABLE_KINDS))
    for data_kind in TABLE_KINDS:
        if dataset := getattr(requirement, data_kind, None):
            fields[data_kind] = encode_json_fields(data_kind, dataset)[data_kind]
    return fields
