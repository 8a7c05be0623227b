"""The bag of words and its loss (Ma et al. 2018, eq. 10 and 12)."""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional as F

from ..symbols import EOS, PAD, UNK
from .layers import rows_of
from .precision import at_least_float32


class Bags(NamedTuple):
    words: Tensor  # (batch, target): each sentence's tokens, sorted
    members: Tensor  # true at one place of each, but for padding, end-of-sentence and unknown

    @classmethod
    def of(cls, target: Tensor) -> "Bags":
        words = target.sort(dim=1).values
        members = (words != PAD) & (words != EOS) & (words != UNK)
        members[:, 1:] &= words[:, 1:] != words[:, :-1]
        return cls(words, members)

    def marked_in(self, table: Tensor, places: Tensor) -> Tensor:
        """Zeros like `table` (batch, n), with 1 at the members' `places`."""
        places = places.clamp(max=table.size(1) - 1)
        return table.new_zeros(table.shape).scatter_add_(1, places, self.members.to(table.dtype))


def sum_over_positions(values: Tensor, target: Tensor) -> Tensor:
    """Sum (batch, target, n) over all but padding. Half precision would overflow here."""
    return (at_least_float32(values) * (target != PAD)[..., None]).sum(1)


def bag_scores(
    features: Tensor, weight: Tensor, bias: Tensor, target: Tensor, bags: Bags
) -> Tensor:
    """Σₜ sₜ of eq. 10 for `bags.words`: W(Σₜ vₜ) + M·b needs the bag's own rows of W only."""
    summed, lengths = sum_over_positions(features, target), (target != PAD).sum(1, keepdim=True)
    biases = at_least_float32(bias).index_select(0, bags.words.flatten()).view_as(bags.words)
    return (summed[:, None] * rows_of(weight, bags.words)).sum(-1) + lengths * biases


def bag_loss(scores: Tensor, bags: Bags) -> Tensor:
    """l2 of eq. 12, from the scores of `bags.words`: absent words add nothing."""
    return -(F.logsigmoid(scores) * bags.members).sum()
