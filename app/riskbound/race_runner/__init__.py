"""`run_race`: runs a race to completion with the caller's evaluation function."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Literal, SupportsFloat, SupportsIndex

import numpy as np

from riskbound.core.arrays import Indices
from riskbound.display.numbers import format_count
from riskbound.errors import build_field_error
from riskbound.library.types import Fields, FilePath
from riskbound.questions.race.schema import RaceReply
from riskbound.questions.race.state import RaceState
from riskbound.race_runner.duplicates import check_distinct_examples
from riskbound.race_runner.progress import show_progress
from riskbound.race_runner.race import EvaluationFunction, LoopOptions, Race
from riskbound.race_runner.storage import has_saved_table, open_saved_race
from riskbound.readers.objects.arguments import to_field
from riskbound.schemas.validation import validate_request

Batch = tuple[int, Indices]
"""A group index, and the positions of its examples in the race's order."""


def run_race(
    *,
    score: EvaluationFunction | None = None,
    loss: EvaluationFunction | None = None,
    candidates: Iterable[Any],
    examples: Iterable[Any],
    tolerance: SupportsFloat = 0,
    costs: Mapping[Any, SupportsFloat] | None = None,
    delta: SupportsFloat | None = None,
    confidence: SupportsFloat | None = None,
    range: Fields | Sequence[SupportsFloat] = (0, 1),
    clip: bool = False,
    missing: Literal["refuse", "worst"] = "refuse",
    na_values: Sequence[SupportsFloat] | None = None,
    dictionary: Fields | FilePath | None = None,
    seed: SupportsIndex = 0,
    max_evaluations: SupportsIndex | None = None,
    workers: SupportsIndex = 1,
    batch_size: SupportsIndex | None = None,
    save: FilePath | None = None,
) -> RaceReply:
    """Evaluate the candidates until the best is found, and no further.

    Give `score` (higher is better) or `loss` (lower is better): a function from a candidate's name
    and a list of examples to one value each. It is called on up to `workers` threads, with at most
    `batch_size` examples. The race ends when the selected candidate is within `tolerance` of the
    true best, when the examples run out, or before it would pass `max_evaluations`.

    None or NaN from the function is a failed run, which is never retried. It raises an error, or
    counts as the worst value if `missing` is "worst". Identical `examples` are rejected.

    `save` is a CSV file that keeps every finished batch. The same call resumes from it, and its
    evaluations count toward `max_evaluations`. The other arguments are those of `race`.

    >>> def is_found(divisor, numbers):
    ...     return [number % int(divisor) == 0 for number in numbers]
    >>> reply = run_race(score=is_found, candidates=["2", "5", "50"], examples=range(10_000))
    >>> reply.selected, reply.best_set, reply.evaluations.used < 1000
    ('2', ['2'], True)
    """
    if (evaluate := score if loss is None else loss) is None or (score and loss):
        detail = "Give one of `score` (higher is better) and `loss` (lower is better)."
        raise build_field_error("conflicting_options" if evaluate else "no_data", "score", detail)
    loop_fields = {"max_evaluations": max_evaluations, "workers": workers, "batch_size": batch_size}
    loop_options = validate_request(
        LoopOptions, {name: to_field(name, value) for name, value in loop_fields.items()}
    )
    options = {
        "tolerance": tolerance,
        "costs": costs,
        "delta": delta,
        "confidence": confidence,
        "range": range,
        "clip": clip,
        "missing": missing,
        "na_values": na_values,
        "dictionary": dictionary,
        "seed": seed,
    }
    race = Race("scores" if loss is None else "losses", evaluate, candidates, examples, options)
    # A saved race resumes with its original pool, even if that has duplicates.
    if save is None or not has_saved_table(Path(save)):
        check_distinct_examples(race.examples)
    with _save_on_error(race) if save is None else open_saved_race(Path(save), race):
        _run_rounds(race, loop_options)
        return race.build_reply()


def _run_rounds(race: Race, loop_options: LoopOptions) -> None:
    with show_progress(race) as progress, ExitStack() as stack:
        executor = ThreadPoolExecutor(loop_options.workers)
        # Cancel only queued batches: running ones have incurred their cost and are recorded.
        stack.callback(executor.shutdown, cancel_futures=True)
        state = _replay_rounds(race)
        while state.active_groups:
            requested = [(group, race.find_pending(group, state)) for group in state.active_groups]
            scheduled = list(
                _limit_batches(requested, race.evaluation_count, loop_options.max_evaluations)
            )
            progress.begin_round(state, sum(len(positions) for _, positions in scheduled))
            batches = _split_batches(scheduled, loop_options.batch_size)
            if loop_options.workers == 1:
                batch_sizes = (race.evaluate(*batch) for batch in batches)
            else:
                futures = [executor.submit(race.evaluate, *batch) for batch in batches]
                batch_sizes = (future.result() for future in as_completed(futures))
            for batch_length in batch_sizes:
                progress.advance(batch_length)
            if len(scheduled) < len(requested):
                return
            state = race.compute_state(race.get_completed_sizes())


def _replay_rounds(race: Race) -> RaceState:
    """Replay the saved rounds, so that the result does not depend on where a run stopped."""
    completed_sizes = race.get_completed_sizes()
    state = race.compute_state(np.zeros_like(completed_sizes))
    while state.active_groups and (state.next_sizes <= completed_sizes).all():
        state = race.compute_state(state.next_sizes)
    # The saved rounds differ from the replayed ones if `tolerance` has changed.
    return (
        state
        if (completed_sizes <= state.next_sizes).all()
        else race.compute_state(completed_sizes)
    )


def _limit_batches(
    requested: list[Batch], evaluation_count: int, max_evaluations: int | None
) -> Iterator[Batch]:
    """Yield the batches that fit `max_evaluations`, unsplit: an incomplete look is unusable."""
    for group, positions in requested:
        if max_evaluations is None or evaluation_count + len(positions) <= max_evaluations:
            evaluation_count += len(positions)
            yield group, positions


def _split_batches(batches: list[Batch], size: int | None) -> list[Batch]:
    return [
        (group, positions[start : start + (size or len(positions))])
        for group, positions in batches
        for start in range(0, len(positions), size or len(positions) or 1)
    ]


@contextmanager
def _save_on_error(race: Race) -> Iterator[None]:
    """On an exception, save the results to a temporary file and add its path as a note."""
    try:
        yield
    except BaseException as error:
        if race.evaluation_count:
            with suppress(Exception):  # Do not mask the original exception.
                path = Path(mkdtemp(prefix="riskbound-")) / "race.csv"
                with open_saved_race(path, race):
                    saved = format_count(race.evaluation_count, "result")
                error.add_note(f"The {saved} so far can be resumed with save={str(path)!r}.")
        raise
