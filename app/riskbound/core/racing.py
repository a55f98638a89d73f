"""Sequential selection on a partially evaluated table, and scheduling of further evaluations.

Each group is at a look: a prefix of one fixed order of the examples. The union bound over looks
makes every confidence bound hold at all looks simultaneously, so `select_group` may be given any of
them. Proof: docs/race.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from riskbound.core.allocation import Allocation
from riskbound.core.arrays import Floats, Indices, Mask

_MIN_LOOK_SIZE = 16


def compute_example_order(ids: Sequence[str], seed: int) -> list[int]:
    """Return the indices of `ids` in evaluation order, a permutation determined by `seed`."""
    prefix = f"{seed}:"
    digests = [sha256((prefix + id_).encode()).digest() for id_ in ids]
    return sorted(range(len(ids)), key=digests.__getitem__)


@dataclass(frozen=True)
class Schedule:
    """The ascending sizes of the looks, and each one's share of δ."""

    sizes: Indices
    shares: Floats

    @classmethod
    def from_pool_size(cls, size: int) -> Schedule:
        sizes = [size]
        while (previous_size := -(-10 * sizes[0] // 13)) >= _MIN_LOOK_SIZE:
            sizes.insert(0, previous_size)
        interim_count = len(sizes) - 1
        shares = [1 / (2 * interim_count)] * interim_count + [1 / 2] if interim_count else [1.0]
        return cls(np.array(sizes), np.array(shares))

    def get_completed_sizes(self, is_evaluated: Mask) -> Indices:
        """Return the size of each group's last complete look, or 0, from groups × examples."""
        prefix_lengths = np.logical_and.accumulate(is_evaluated, axis=1).sum(axis=1)
        look_counts = np.searchsorted(self.sizes, prefix_lengths, side="right")
        sizes: Indices = np.r_[0, self.sizes][look_counts]
        return sizes

    def get_look_indices(self, sizes: Indices) -> Indices:
        """Return each size's look index. Size 0 makes no statement, and maps to the first look."""
        return np.searchsorted(self.sizes, sizes)

    def compute_next_sizes(self, sizes: Indices, selected: int, is_too_close: Mask) -> Indices:
        """Return each group's next sample size. The race is finished if none changes.

        `is_too_close` marks the groups that may beat `selected` by more than the tolerance.
        """
        pool_size, selected_size = self.sizes[-1], sizes[selected]
        if len(sizes) == 1:
            return np.array([pool_size])
        is_undecided = is_too_close & (np.minimum(sizes, selected_size) < pool_size)
        is_undecided[selected] = False
        should_advance = is_undecided & (sizes <= selected_size)
        should_advance[selected] = (is_undecided & (sizes >= selected_size)).any()
        next_sizes = sizes.copy()
        next_looks = np.searchsorted(self.sizes, sizes[should_advance], side="right")
        next_sizes[should_advance] = self.sizes[next_looks]
        return next_sizes


@dataclass(frozen=True)
class RaceAllocation(Allocation):
    """Gives a group the alphas of its own look, and a pair those of the earlier of its two."""

    schedule: Schedule
    sizes: Indices

    @classmethod
    def from_allocation(
        cls, base: Allocation, schedule: Schedule, sizes: Indices
    ) -> RaceAllocation:
        return cls(base.dictionary, base.delta, base.looks, base.split, schedule, sizes)

    @property
    def shares(self) -> Floats:
        """The share of δ of each group's look."""
        return self.schedule.shares[self.schedule.get_look_indices(self.sizes)]

    def get_log_alphas_against_best(self, groups: Indices | int, best: Indices | int) -> Floats:
        paired_sizes = np.minimum(self.sizes[best], self.sizes[groups])
        earlier_look = self.schedule.get_look_indices(paired_sizes)
        log_alphas: Floats = super().get_log_alphas_against_best(groups, best)
        return log_alphas + np.log(self.schedule.shares[earlier_look])

    def _divide_by_weight(self, share: float) -> Floats:
        return super()._divide_by_weight(share) + np.log(self.shares)
