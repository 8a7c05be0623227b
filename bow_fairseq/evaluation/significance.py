"""Paired bootstrap resampling (Koehn 2004), two-sided, in flat memory."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

RESAMPLES = 1000
SEED = 12345


class Significance(NamedTuple):
    interval: tuple[float, float]  # 95%
    p_value: float | None  # against the first system


def paired_bootstrap(
    statistics: Sequence[Sequence[Sequence[int]]], score: Callable[[list[float]], float]
) -> list[Significance]:
    """`statistics` is (systems, sentences, counts); `score` takes the counts' sums."""
    counts = np.array(statistics, dtype=float)
    sentences = counts.shape[1]
    random = np.random.default_rng(SEED)
    resampled = np.empty((RESAMPLES, len(counts)))
    for scores in resampled:
        times_drawn = np.bincount(random.choice(sentences, sentences), minlength=sentences)
        scores[:] = [score(sums) for sums in (times_drawn @ counts).tolist()]
    observed = np.array([score(sums) for sums in counts.sum(1).tolist()])
    # sacreBLEU centres the gaps' absolute values, which about halves p.
    gaps = resampled - resampled[:, :1]
    as_extreme = (abs(gaps - gaps.mean(0)) >= abs(observed - observed[0])).sum(0)
    tail = RESAMPLES // 40
    lows, highs = np.sort(resampled, axis=0)[[tail, -1 - tail]].tolist()
    return [
        Significance((lows[i], highs[i]), float(as_extreme[i] + 1) / (RESAMPLES + 1) if i else None)
        for i in range(len(counts))
    ]
