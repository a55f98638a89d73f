"""Compares the tightness of bounds on the real tables with Hoeffding's, MAPIE's and arch's."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.tables import load_real_tables, print_table
from riskbound.questions import CERTIFY, SELECT
from tests.simulation import ask_question, parse_candidate_index

DELTA = 0.05
THRESHOLD_COUNT = 20
Rows = Iterator[list[str]]


def find_sample_size_ratio(compute_width: Callable[[int], float], n: int, target: float) -> float:
    """Find, within 2%, the multiple of n at which `compute_width` decreases to `target`."""
    low, high = 1 / 4, 1.0
    while compute_width(round(high * n)) > target:
        low, high = high, 2 * high
    while high / low > 1.02:
        middle = math.sqrt(low * high)
        low, high = (middle, high) if compute_width(round(middle * n)) > target else (low, middle)
    return high


def compute_hoeffding_penalty(_: np.ndarray, n: int, alpha: float) -> float:
    return math.sqrt(-math.log(alpha) / (2 * n))


def format_peer_penalty(peer: Callable, losses: np.ndarray, alpha: float, target: float) -> str:
    def compute_penalty(n: int) -> float:
        return peer(losses, n, alpha)

    multiple = find_sample_size_ratio(compute_penalty, len(losses), target * (1 + 1e-9))
    return f"{compute_penalty(len(losses)):.3g} ({multiple:.1f}×)"


def compare_penalties(tables: dict[str, np.ndarray]) -> Rows:
    for name, losses in tables.items():
        selected = ask_question(SELECT, losses).candidates[0]
        values = losses[parse_candidate_index(selected.name)]
        row = [name, f"{selected.penalty:.3g}"]
        for peer in (
            compute_hoeffding_penalty,
            peers.compute_hoeffding_bentkus_penalty,
            peers.compute_betting_penalty,
        ):
            row.append(format_peer_penalty(peer, values, selected.terms.level, selected.penalty))
        yield row


def compute_best_set_size(losses: np.ndarray, method: str, n: int) -> int:
    """Return the size of arch's set on the first n shuffled examples, repeated as needed."""
    order = np.resize(np.random.default_rng(0).permutation(losses.shape[1]), n)
    columns = peers.drop_duplicate_columns(losses[:, order])
    return peers.compute_mcs_size(columns, method, DELTA)


def compare_best_sets(tables: dict[str, np.ndarray]) -> Rows:
    for name, losses in tables.items():
        reply = ask_question(SELECT, losses)
        hoeffding = ask_question(SELECT, losses, method="hoeffding")
        bound, n = hoeffding.excess_risk_bound, losses.shape[1]
        # Hoeffding's bound is a term proportional to 1/√n, minus the winner's lead.
        lead = hoeffding.oracle_bound - bound
        multiple = (hoeffding.oracle_bound / (reply.excess_risk_bound + lead)) ** 2
        row = [name, f"{reply.excess_risk_bound:.3g}", f"{bound:.3g} ({multiple:,.0f}×)"]
        row += [len(reply.best_set), len(hoeffding.best_set)]
        for method in peers.MCS_METHODS:
            compute_size = partial(compute_best_set_size, losses, method)
            steps = (
                step for step in (0.25, 0.5, 1, 2, 4) if compute_size(round(step * n)) <= row[3]
            )
            row.append(f"{compute_size(n)} ({next(steps, 'over 4')}×)")
        yield row


def compare_certificates(tables: dict[str, np.ndarray]) -> Rows:
    for name, losses in tables.items():
        means = losses.mean(axis=1)
        max_threshold = np.median(means) + 2 * ask_question(SELECT, losses).candidates[0].penalty
        our_count = peer_count = peer_only_count = 0
        for max_risk in np.linspace(means.min(), max_threshold, THRESHOLD_COUNT).tolist():
            certified = set(
                map(
                    parse_candidate_index,
                    ask_question(CERTIFY, losses, max_risk=max_risk).certified,
                )
            )
            peer_certified = peers.run_learn_then_test(losses, max_risk, DELTA)
            our_count, peer_count = our_count + len(certified), peer_count + len(peer_certified)
            peer_only_count += len(peer_certified - certified)
        yield [
            name,
            "0/1" if peers.is_binary(losses) else "continuous",
            our_count,
            peer_count,
            peer_only_count,
        ]


def main() -> None:
    tables = load_real_tables()
    print_table(
        "The selected candidate's penalty (and the examples that a peer needs to match it)",
        ["Table", "riskbound", "Hoeffding", "MAPIE, Hoeffding–Bentkus", "MAPIE, betting"],
        compare_penalties(tables),
    )
    print_table(
        "The bound on excess risk and the best set (and the examples needed to match)",
        ["Table", "Bound", "Hoeffding's", "Best set", "Hoeffding's", "arch, R", "arch, max"],
        compare_best_sets(tables),
    )
    print_table(
        f"Certificates, summed over {THRESHOLD_COUNT} thresholds",
        ["Table", "Losses", "riskbound", "MAPIE", "Only MAPIE"],
        compare_certificates(tables),
    )


if __name__ == "__main__":
    main()
