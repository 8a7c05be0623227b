"""The Kruskal-Wallis test with multiple comparison (Akiba et al. 2002)."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import chdtrc

LEVEL = 0.05


@cache
def _studentised_range(groups: int) -> float:
    from scipy.stats import studentized_range  # most of a second, which other rules can skip

    return float(studentized_range.ppf(1 - LEVEL, groups, math.inf))


@dataclass(frozen=True)
class RankTest:
    mean_ranks: list[float]  # a higher score has a higher rank
    critical_difference: float  # two groups differ if their mean ranks are further apart
    statistic: float  # H, corrected for ties
    p_value: float

    @classmethod
    def of(cls, scores: np.ndarray) -> "RankTest":
        """Compare the rows of `scores` (groups, n), of which there are at least two."""
        groups, size = scores.shape
        total, ordered = scores.size, np.sort(scores, axis=None)
        ranks = (ordered.searchsorted(scores) + ordered.searchsorted(scores, "right") + 1) / 2
        means, variance = ranks.mean(1), ranks.var()
        statistic = float((total - 1) * means.var() / variance) if variance else 0.0
        critical = _studentised_range(groups) * math.sqrt(total * (total + 1) / 12 / size)
        return cls(means.tolist(), critical, statistic, float(chdtrc(groups - 1, statistic)))

    @property
    def leaders(self) -> list[int]:
        """The top group, and those not significantly below it."""
        least = max(self.mean_ranks) - self.critical_difference
        return [group for group, rank in enumerate(self.mean_ranks) if rank >= least]

    @property
    def significant(self) -> bool:
        return len(self.leaders) == 1
