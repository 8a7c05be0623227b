"""Training the word loss on a sample of the vocabulary."""

from typing import NamedTuple

import torch
from torch import Tensor


class Sample(NamedTuple):
    words: Tensor  # in ascending order
    chances: Tensor  # that each had of being drawn

    @classmethod
    def whole(cls, words: int, device: torch.device) -> "Sample":
        return cls(torch.arange(words, device=device), torch.ones(words, device=device))

    def places_of(self, words: Tensor) -> Tensor:
        return torch.searchsorted(self.words, words.contiguous())

    def narrow(self, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The output layer for these words.

        A word's score is raised by −log(its chance), so that the softmax's sum is unbiased.
        """
        raised = bias.index_select(0, self.words) - self.chances.log()
        return weight.index_select(0, self.words), raised


class WordSampler:
    """Draws a batch's own words, and about `size` others, the frequent ones more often."""

    def __init__(self, counts: Tensor, size: int) -> None:
        weights = (counts + 1).float().sqrt()
        for _ in range(20):  # what a chance has above 1 goes to the others
            weights *= size / weights.clamp(max=1).sum()
        self.chances = weights.clamp(max=1)

    def draw(self, *own: Tensor) -> Sample:
        needed = torch.cat([each.flatten() for each in own])
        chances = self.chances.to(needed.device).index_fill(0, needed, 1.0)
        words = (torch.rand_like(chances) < chances).nonzero()[:, 0]
        return Sample(words, chances[words])
