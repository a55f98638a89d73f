"""The path of every request: validate the options once, load the dataset, answer the question."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from riskbound.datasets.aggregated import MeanDataset
from riskbound.datasets.base import Dataset
from riskbound.errors import InputError
from riskbound.limits import IN_PROCESS_LIMITS, InputLimits
from riskbound.questions.caveats import attach_reading
from riskbound.questions.inputs import Inputs
from riskbound.questions.question import Question
from riskbound.questions.truncation import truncate_reply
from riskbound.readers import ReadRequest, Source
from riskbound.readers.request import ReadResult
from riskbound.schemas.data import DataFields, check_companion_fields
from riskbound.schemas.options import BaseOptions
from riskbound.schemas.preview import Preview, PreviewOptions
from riskbound.schemas.reading import Reading
from riskbound.schemas.replies import QuestionReply
from riskbound.schemas.validation import validate_request
lazy from riskbound.readers.files import read_files
lazy from riskbound.readers.preview import preview_files

type LoadResult = tuple[Dataset, Callable[[], Reading]]
"""A dataset and its `reading`. An engine knows the latter only after the sample is built."""


@dataclass(frozen=True)
class DataSource:
    """Files, frames or an engine's table, to be loaded under the request key `kind`."""

    kind: str
    load: Callable[[Any, InputLimits], LoadResult]
    """Takes the question's validated `file_options`."""

    @classmethod
    def from_files(cls, kind: str, files: Sequence[Source]) -> DataSource:
        return cls(kind, partial(load_table, partial(read_files, files), kind))


@dataclass(frozen=True)
class Query[ReplyT: QuestionReply]:
    """A validated and loaded request, which this process can answer and a client can send."""

    question: Question[Any, ReplyT]
    options: Any
    dataset: Dataset
    limits: InputLimits
    get_reading: Callable[[], Reading | None]

    def answer(self) -> ReplyT:
        with _adapt_suggestions(self.options, self.dataset.kind or ""), self.dataset.open():
            reply = self.question.answer(self.options, self.dataset, self.limits)
        return self.finalize_reply(reply)

    def build_inputs(self) -> Inputs:
        """Resolve the candidates and the metric without answering the question."""
        return Inputs.from_dataset(self.options, self.dataset, self.limits)

    def finalize_reply(self, reply: ReplyT) -> ReplyT:
        """Add the `reading`, and apply `first_candidates`."""
        reply, max_count = attach_reading(reply, self.get_reading()), self.options.first_candidates
        return truncate_reply(reply, max_count) if max_count else reply


def load_query[ReplyT: QuestionReply](
    question: Question[Any, ReplyT],
    fields: Mapping[str, Any],
    source: DataSource | None = None,
    limits: InputLimits = IN_PROCESS_LIMITS,
) -> Query[ReplyT]:
    """Validate `fields` and load the dataset from `source`, or else from the decoded `fields`.

    The options are checked first, so that an invalid one is reported before a long read.
    """
    options: BaseOptions = validate_request(
        question.file_options if source else question.request, fields
    )
    if source is None:
        dataset = options.build_dataset() if isinstance(options, DataFields) else Dataset()
        options.check_options(dataset.kind)
        return Query(question, options, dataset, limits, lambda: None)
    check_companion_fields(options, source.kind)
    options.check_options(source.kind)
    with _adapt_suggestions(options, source.kind):
        dataset, get_reading = source.load(options, limits)
    return Query(question, options, replace(dataset, kind=source.kind), limits, get_reading)


def load_table(
    read: Callable[[ReadRequest, InputLimits], ReadResult],
    data_kind: str,
    options: Any,
    limits: InputLimits,
) -> LoadResult:
    """Load files or frames into memory with the reader `read`."""
    data, reading = read(ReadRequest.from_options(options, data_kind), limits)
    if isinstance(data, Dataset):
        return data, lambda: reading
    # A leaderboard is rounded to the decimals that it shows, unless `decimals` is set.
    decimals = reading.decimals if options.decimals is None else options.decimals
    return MeanDataset(data, options.n, options.binary, decimals), lambda: reading


def build_preview(
    data_kind: str, files: Sequence[Source], fields: Mapping[str, Any], limits: InputLimits
) -> Preview:
    request = ReadRequest.from_options(validate_request(PreviewOptions, fields), data_kind)
    return preview_files(files, request, limits)


@contextmanager
def _adapt_suggestions(options: BaseOptions, data_kind: str) -> Iterator[None]:
    """Readers know nothing of a question's options, so their suggestions are completed here."""
    try:
        yield
    except InputError as error:
        error.readings = tuple(options.adapt_suggestion(item, data_kind) for item in error.readings)
        raise
