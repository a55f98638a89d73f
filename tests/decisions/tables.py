"""Small loss tables, and dictionaries that change the allocation of δ among candidates."""

import numpy as np

NAMES = list("abcdef")
_WEIGHTS = np.array([8, 4, 1, 1, 1, 0.01])
# The options, each candidate's weight, and the number tried.
WEIGHTINGS = {
    "equal": ({}, np.full(6, 1 / 6), None),
    "weights": (
        {
            "dictionary": {
                "candidates": [
                    {"name": k, "weight": w} for k, w in zip(NAMES, _WEIGHTS, strict=True)
                ]
            }
        },
        _WEIGHTS / _WEIGHTS.sum(),
        None,
    ),
    # The first is in both families, so the weights sum to less than 1.
    "families": (
        {
            "dictionary": {
                "candidates": [
                    {"name": k, "families": list(families)}
                    for k, families in zip(NAMES, ["xy", "x", "y", "y", "y", "y"], strict=True)
                ]
            }
        },
        np.array([1 / 4, 1 / 4, 1 / 10, 1 / 10, 1 / 10, 1 / 10]),
        None,
    ),
    "tried": ({"tried": 15}, np.full(6, 1 / 15), 15),
}


def draw_losses(seed, *, binary, candidates=6, n=50, spread=0.5):
    """Draw candidates × examples losses, of which only some differences are significant."""
    rng = np.random.default_rng(seed)
    offsets = rng.permutation(np.linspace(0, spread, candidates))[:, None]
    losses = np.clip(0.4 * rng.random(n) + offsets + rng.normal(0, 0.2, (candidates, n)), 0, 1)
    return (losses > 0.4).astype(float) if binary else losses


def name_columns(losses):
    names = NAMES if len(losses) <= len(NAMES) else [f"c{k:04}" for k in range(len(losses))]
    return dict(zip(names, losses, strict=False))


def sort_by_name(reply):
    return sorted(reply.candidates, key=lambda candidate: candidate.name)


def build_nested_losses(n, **errors):
    """Build 0/1 losses in which each candidate errs on its first `errors[name]` examples."""
    return {name: [1] * count + [0] * (n - count) for name, count in errors.items()}
