"""Sample data for the OpenAPI examples of several questions."""

from typing import Any


def _parse_digits(digits: str) -> list[int]:
    return [int(digit) for digit in digits]


PROMPTS = {
    "terse": _parse_digits("1010010110100101101001011010010110100101"),
    "polite": _parse_digits("1110110110111101101111011110110110111101"),
    "step-by-step": _parse_digits("1111111110111111111111011111111111111111"),
}
LEADERBOARD = {
    "mean_scores": {"large": 79.2, "medium": 74.4, "small": 61.0},
    "n": 500,
    "binary": True,
    "decimals": 1,
    "range": {"low": 0, "high": 100},
}
HISTOGRAMS = {
    "loss_histograms": {
        "new": {"values": [0, 1], "counts": [9_000_000, 1_000_000]},
        "old": {"values": [0, 1], "counts": [8_999_000, 1_001_000]},
    }
}
TWELVE_LABELS = {
    "candidates": [
        {"name": f"{model}-{copy}", "spec": {"model": model}}
        for model in ("ridge", "forest", "boosting")
        for copy in range(1, 5)
    ]
}
SUMMED_WEIGHTS = {
    "candidates": [
        {"name": "A", "weight": 0.1},
        {"name": "A-copy", "same_as": "A", "weight": 0.1},
        {"name": "B", "weight": 0.8},
    ]
}
BERNSTEIN = {"method": "bernstein", "bernstein_constant": 0.5}


def build_differences(reference: str, other: str, counts: list[int]) -> dict[str, Any]:
    histograms = {other: {"values": [-1, 0, 1], "counts": counts}}
    return {"difference_histograms": {"reference": reference, "histograms": histograms}}


_LABELS = _parse_digits("1101000110100010110100011010001011010001")
PREDICTIONS = {
    "labels": _LABELS,
    "predictions": {
        name: [
            round(0.5 + (label - 0.5) * skill + (row * step % 9 - 4) / 16, 2)
            for row, label in enumerate(_LABELS)
        ]
        for name, skill, step in (("forest", 0.45, 2), ("ridge", 0.1, 5))
    },
}
TASKS = ["sums"] * 30 + ["code"] * 10
COSTS = {"terse": 1, "polite": 2, "step-by-step": 9}
