"""Training the word loss on a sample of the vocabulary."""

import torch
from torch import Tensor


class WordSampler:
    """Draws a batch's own words, and about `size` others, the frequent ones more often."""

    def __init__(self, counts: Tensor, size: int) -> None:
        weights = (counts + 1).float().sqrt()
        for _ in range(20):  # what a chance has above 1 goes to the others
            weights *= size / weights.clamp(max=1).sum()
        self.chances = weights.clamp(max=1)

    def narrow(self, weight: Tensor, bias: Tensor, target: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The output layer for a sample, and `target` as places in it.

        A word's score is raised by −log(its chance), so that the softmax's sum is unbiased.
        """
        chances = self.chances.to(target.device).index_fill(0, target, 1.0)
        words = (torch.rand_like(chances) < chances).nonzero()[:, 0]
        raised = bias.index_select(0, words) - chances[words].log()
        return weight.index_select(0, words), raised, torch.searchsorted(words, target)
