"""Rewarding a hypothesis for covering the predicted bag."""

import torch
from torch import Tensor

from ..symbols import SPECIAL_SYMBOLS

NARROWEST_REWARDED_BEAM = 2  # greedy search stays the quick and plain one
_LEAST_EXPECTED = 0.02
_FINAL_FACTOR = 2  # a finished hypothesis pays more: early on, a missing word may yet come
_LENGTH_EXPONENT = 0.4  # the bag does much of what dividing by the length is for


def length_exponent(reward: float) -> float:
    """Of the length by which a finished hypothesis is divided, at a length penalty of 1."""
    return _LENGTH_EXPONENT if reward else 1.0


class Coverage:
    """The first use of a word earns the predictor's probability of it, times `reward`."""

    def __init__(self, logits: Tensor, reward: float, shortlists: Tensor | None) -> None:
        """`logits` are (batch, words). With `shortlists`, scores come in their order."""
        chances = logits.sigmoid()
        chances[:, : len(SPECIAL_SYMBOLS)] = 0
        self._worth = chances.masked_fill_(chances < _LEAST_EXPECTED, 0).mul_(reward)
        choices = self._worth if shortlists is None else self._worth.gather(1, shortlists)
        worth, self._places = choices.topk(max(1, int((choices > 0).sum(1).max())))
        self._words = self._places if shortlists is None else shortlists.gather(1, self._places)
        self._unearned = worth  # a row for each hypothesis

    def reward(self, scores: Tensor, previous: Tensor) -> Tensor:
        """Add to `scores` (sentences, beams, choices), which follow the words `previous`."""
        unearned = self._unearned.view(*previous.shape, -1)
        unearned.masked_fill_(self._words[:, None] == previous[..., None], 0)
        return scores.scatter_add_(
            2, self._places[:, None].expand_as(unearned), unearned.to(scores)
        )

    def keep_sentences(self, sentences: Tensor) -> None:
        self._places, self._words = self._places[sentences], self._words[sentences]

    def keep_rows(self, rows: Tensor) -> None:
        self._unearned = self._unearned[rows]

    def settle(self, tokens: Tensor, steps: Tensor) -> tuple[Tensor, Tensor, float]:
        """For the whole batch's `tokens` (batch, beam, longest) and their rewarded `steps`:
        the plain log-probabilities, each hypothesis's cost, and the power of its length."""
        ordered, places = tokens.sort(stable=True)
        again = torch.zeros_like(tokens, dtype=torch.bool)
        again.scatter_(2, places[..., 1:], ordered[..., 1:] == ordered[..., :-1])
        earned = self._worth.gather(1, tokens.flatten(1)).view_as(tokens).masked_fill_(again, 0)
        missed = self._worth.sum(1, keepdim=True) - earned.sum(2)
        return steps - earned.to(steps), _FINAL_FACTOR * missed.to(steps), _LENGTH_EXPONENT
