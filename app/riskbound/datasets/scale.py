"""Conversion between the caller's units and losses in [0, 1]."""

from dataclasses import dataclass, field

from riskbound.core.arrays import Floats


@dataclass(frozen=True)
class Scale:
    """The declared range, and whether it holds scores (higher is better) or losses."""

    low: float = 0.0
    high: float = 1.0
    holds_scores: bool = False
    metric_name: str | None = field(default=None, compare=False)
    """The display name of the values' mean, if it is a named metric."""
    value_name: str = field(default="value", compare=False)
    """The display name of one example's value."""

    @property
    def plural_name(self) -> str:
        return self.value_name + ("es" if self.value_name.endswith("s") else "s")

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def worst(self) -> float:
        return self.low if self.holds_scores else self.high

    @property
    def best(self) -> float:
        return self.high if self.holds_scores else self.low

    @property
    def mean_name(self) -> str:
        return self.metric_name or self.kind

    @property
    def kind(self) -> str:
        return "score" if self.holds_scores else "loss"

    def to_loss[Values: (float, Floats)](self, values: Values) -> Values:
        losses = self.high - values if self.holds_scores else values - self.low
        if self.width != 1:
            losses /= self.width
        return losses

    def to_loss_difference[Values: (float, Floats)](self, differences: Values) -> Values:
        return differences / (-self.width if self.holds_scores else self.width)

    def to_risk[Values: (float, Floats)](self, losses: Values) -> Values:
        """The risk of scores is the distance below `high`, so it starts at 0."""
        if self.holds_scores:
            return losses * self.width
        return (1 - losses) * self.low + losses * self.high

    def to_score[Values: (float, Floats)](self, losses: Values) -> Values:
        return (1 - losses) * self.high + losses * self.low

    def to_value[Values: (float, Floats)](self, losses: Values) -> Values:
        """Convert to the caller's units: a score or a loss."""
        return self.to_score(losses) if self.holds_scores else self.to_risk(losses)

    def __str__(self) -> str:
        return f"[{self.low:.15g}, {self.high:.15g}]"
