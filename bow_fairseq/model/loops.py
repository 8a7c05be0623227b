"""Saying the same tokens over and over, as a weak network does when it has lost its place."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..symbols import PAD

_LONGEST_PERIOD = 16  # tokens
_LEAST_REPEATED = 4  # tokens, and at least a whole period: a few are often meant


def has_loop(tokens: Sequence[object], least: int = _LEAST_REPEATED) -> bool:
    if len(tokens) - len(set(tokens)) < least:
        return False
    for period in range(1, min(_LONGEST_PERIOD, len(tokens) // 2) + 1):
        run = 0
        for earlier, token in zip(tokens, tokens[period:], strict=False):
            if (run := (run + 1) * (token == earlier)) >= max(period, least):
                return True
    return False


class Loops:
    """Bars the token with which a hypothesis would have a loop, in the `guarded` sentences."""

    def __init__(self, guarded: Tensor) -> None:
        self._guarded = guarded
        periods = torch.arange(1, _LONGEST_PERIOD + 1, device=guarded.device)
        self._longest_runs = periods.clamp(min=_LEAST_REPEATED) - 1
        # For each hypothesis and period: the token so far back, and how many have repeated theirs.
        self._recent = torch.full_like(periods, PAD).repeat(len(guarded), 1)
        self._runs = torch.zeros_like(self._recent)

    def bar(self, scores: Tensor, previous: Tensor) -> None:
        """In `scores` (sentences, beams, words), which follow the words `previous`."""
        latest = previous.reshape(-1, 1)
        self._runs = (self._runs + 1) * (self._recent == latest)
        self._recent = torch.cat([latest, self._recent[:, :-1]], 1)
        barred = (self._runs >= self._longest_runs).view(*previous.shape, -1)
        costs = torch.where(barred & self._guarded[:, None, None], -math.inf, 0)
        scores.scatter_add_(2, self._recent.view_as(costs), costs.to(scores))

    def keep_sentences(self, sentences: Tensor) -> None:
        self._guarded = self._guarded[sentences]

    def keep_rows(self, rows: Tensor) -> None:
        self._recent, self._runs = self._recent[rows], self._runs[rows]
