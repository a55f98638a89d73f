"""Sample size planning: the number of examples at which a bound meets a target.

Targets and bounds are in the units of a loss range of size `width`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.special import ndtri

from riskbound.core.allocation import Allocation
from riskbound.core.arrays import Floats
from riskbound.core.dirichlet import compute_upper_bounds
from riskbound.core.histograms import Histograms
from riskbound.core.methods.base import ClosedFormMethod
from riskbound.core.sample import PairedSample
from riskbound.core.selection import Selection

MAX_EXAMPLES = 10**15
MAX_ESTIMATED_EXAMPLES = 10**12
GATE_POWER = 0.8
_ESTIMATE_PRECISION = 0.005
# The solver supports alphas up to 1/4. Clamping alpha can only increase the planned n.
_MAX_LOG_ALPHA = math.log(1 / 4)


@dataclass(frozen=True)
class Plan:
    """`bound` is the bound at `n` examples, or at `max_n` if the target is unreachable."""

    n: int | None
    max_n: int
    bound: float


def compute_exact_plan(method: ClosedFormMethod, target: float, width: float) -> Plan:
    """Find the minimum n whose oracle bound meets `target`."""
    return _find_min_n(
        lambda n: width * float(method.compute_oracle_bounds(n).max()), target, MAX_EXAMPLES, 0
    )


def estimate_selection_plan(
    allocation: Allocation, pilot: PairedSample, selection: Selection, target: float, width: float
) -> Plan:
    """Scale the pilot's difference histograms to n examples, treating its best set as tied."""
    if pilot.group_count == 1:
        return Plan(1, MAX_ESTIMATED_EXAMPLES, 0.0)
    others = pilot.get_other_groups(selection.selected)
    histograms = pilot.compute_difference_histograms(others, selection.selected).low
    differences = histograms.replace_values(-histograms.values)
    log_alphas = allocation.get_log_alphas_against_best(selection.selected, others)
    is_tied = selection.in_best_set[others]
    tied_offsets = np.where(is_tied, differences.compute_means(), 0)

    def compute_bound(n: int) -> float:
        scaled = replace(differences, counts=differences.counts * (n / pilot.n))
        return width * max(
            0.0, float((compute_upper_bounds(scaled, log_alphas) - tied_offsets).max())
        )

    return _find_min_n(compute_bound, target, MAX_ESTIMATED_EXAMPLES, _ESTIMATE_PRECISION)


def estimate_gate_plan(
    allocation: Allocation, pilot: PairedSample, baseline: int, margin: float, width: float
) -> tuple[Plan, int]:
    """Find the n at which a group tied with `baseline` passes at −`margin` with `GATE_POWER`.

    Returns the plan for the group that needs the most examples, and that group's index.
    """
    others, dictionary = pilot.get_other_groups(baseline), allocation.dictionary
    differences = pilot.compute_difference_histograms(others, baseline).high
    values = np.hstack([differences.values, -differences.values])
    counts = np.tile(differences.counts, 2) / 2
    symmetrized = Histograms(values, counts, differences.is_binned)
    # The step-down starts with the total weight minus the baseline's.
    total_weight = (
        1 - 1 / dictionary.tried if dictionary.tried else dictionary.weights[others].sum()
    )
    log_alphas = allocation.get_comparison_log_alphas()[others] - math.log(total_weight)
    log_alphas = np.minimum(log_alphas, _MAX_LOG_ALPHA)

    def compute_margins(n: int) -> Floats:
        penalties = compute_upper_bounds(
            replace(symmetrized, counts=counts * (n / pilot.n)), log_alphas
        )
        power_margins = ndtri(GATE_POWER) * np.sqrt(symmetrized.compute_variances() / n)
        margins: Floats = width * (penalties + power_margins)
        return margins

    plan = _find_min_n(
        lambda n: float(compute_margins(n).max()),
        margin,
        MAX_ESTIMATED_EXAMPLES,
        _ESTIMATE_PRECISION,
    )
    return plan, int(others[compute_margins(plan.n or plan.max_n).argmax()])


def _find_min_n(
    compute_bound: Callable[[int], float], target: float, max_n: int, precision: float
) -> Plan:
    """Find the minimum n with `compute_bound(n)` ≤ `target`, by bisection in log n.

    The bound must decrease with n.
    """
    low, high, bound_at_high = 0, max_n, compute_bound(max_n)
    if bound_at_high > target:
        return Plan(None, max_n, bound_at_high)
    while high - low > max(1, precision * high):
        middle = max(low + 1, math.isqrt(max(low, 1) * high))
        if (bound := compute_bound(middle)) <= target:
            high, bound_at_high = middle, bound
        else:
            low = middle
    return Plan(high, max_n, bound_at_high)
