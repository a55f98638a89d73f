"""A race's progress bar on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from riskbound.display.numbers import format_upper_bound
from riskbound.errors import quote
from riskbound.questions.race.state import RaceState
from riskbound.race_runner.race import Race


class RaceProgress:
    """The bar's total is the end of the current round, since later rounds are not yet known."""

    def __init__(self, race: Race, display: Progress) -> None:
        self._race, self._display = race, display
        self._task = display.add_task("Starting")

    def begin_round(self, state: RaceState, evaluation_count: int) -> None:
        race, selection = self._race, state.selection
        text = f"Evaluating {len(state.active_groups):,} of {len(race.names):,}"
        if state.sample.sizes.all():
            bound = format_upper_bound(race.inputs.scale.width * selection.excess_risk_bound)
            text += f"; {quote(race.names[selection.selected])} is within {bound} of the best"
        total = race.evaluation_count + evaluation_count
        self._display.update(
            self._task, description=text, completed=race.evaluation_count, total=total
        )

    def advance(self, evaluation_count: int) -> None:
        self._display.advance(self._task, evaluation_count)


@contextmanager
def show_progress(race: Race) -> Iterator[RaceProgress]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    display = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        # Redirecting a piped stdout would move the evaluation function's output to stderr.
        redirect_stdout=bool(sys.stdout and sys.stdout.isatty()),
        disable=not (sys.stderr and sys.stderr.isatty()),
    )
    with display:
        yield RaceProgress(race, display)
