"""Wrappers that call the peer libraries as their users would."""

import numpy as np
from arch.bootstrap import MCS
from mapie.risk_control._base_controller import ltt_procedure
from mapie.risk_control.methods import compute_hoeffding_bentkus_p_value, get_r_hat_plus
from scipy.optimize import brentq

MCS_METHODS = ("R", "max")


def is_binary(losses: np.ndarray) -> bool:
    return bool(np.isin(losses, (0, 1)).all())


def drop_duplicate_columns(losses: np.ndarray) -> np.ndarray:
    """Return examples × candidates without duplicate columns, as arch requires."""
    return np.ascontiguousarray(np.unique(losses, axis=0).T)


def compute_mcs_size(columns: np.ndarray, method: str, delta: float) -> int:
    procedure = MCS(columns, size=delta, reps=1000, block_size=1, method=method, seed=0)
    procedure.compute()
    return len(procedure.included)


def compute_hoeffding_bentkus_penalty(losses: np.ndarray, n: int, alpha: float) -> float:
    """Invert MAPIE's p-value, for `n` examples with the mean of these losses."""
    mean, binary = np.array([losses.mean()]), is_binary(losses)

    def compute_residual(bound: float) -> float:
        return compute_hoeffding_bentkus_p_value(mean, n, bound, binary).item() - alpha

    return brentq(compute_residual, mean.item(), 1 - 1e-9) - mean.item()


def compute_betting_penalty(losses: np.ndarray, n: int, alpha: float) -> float:
    """Return the median over permutations, since MAPIE's betting bound depends on order."""
    rng = np.random.default_rng(0)
    samples = (rng.permutation(np.resize(rng.permutation(losses), n)) for _ in range(25))
    return float(np.median([_compute_ordered_penalty(sample, alpha) for sample in samples]))


def _compute_ordered_penalty(sample: np.ndarray, alpha: float) -> float:
    """MAPIE's bound is a grid point, so the grid is refined iteratively."""
    low, high, points = 0.0, 1.0, 8
    for _ in range(6):
        grid = np.linspace(low, high, points + 1)[1:]
        risks = np.repeat(sample[:, None], points, axis=1)
        bound = get_r_hat_plus(risks, grid, "rcps", "wsr", alpha, 0.25)[1][0]
        low, high = bound - (high - low) / points, bound
    return high - sample.mean()


def run_learn_then_test(losses: np.ndarray, max_risk: float, delta: float) -> set[int]:
    means = losses.mean(axis=1)[None]
    valid, _ = ltt_procedure(
        means,
        np.array([[max_risk]]),
        delta,
        np.full(means.shape, losses.shape[1]),
        is_binary(losses),
        "bonferroni_holm",
    )
    return set(map(int, valid[0]))
