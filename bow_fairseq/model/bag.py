"""The bag of words and its loss (Ma et al. 2018, eq. 10 and 12)."""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional as F

from ..symbols import EOS, PAD, UNK
from .precision import at_least_float32


class Bags(NamedTuple):
    """The bags of a batch, as one (sentence, word) pair for each member."""

    sentences: Tensor
    words: Tensor

    @classmethod
    def of(cls, target: Tensor) -> "Bags":
        """Each row's distinct tokens, without padding, end-of-sentence and unknown."""
        tokens = target.sort(dim=1).values
        member = (tokens != PAD) & (tokens != EOS) & (tokens != UNK)
        member[:, 1:] &= tokens[:, 1:] != tokens[:, :-1]
        sentences, positions = member.nonzero(as_tuple=True)
        return cls(sentences, tokens[sentences, positions])


def sum_over_positions(values: Tensor, target: Tensor) -> Tensor:
    """Sum (batch, target, n) over all but padding. Half precision would overflow here."""
    return (at_least_float32(values) * (target != PAD)[..., None]).sum(1)


def bag_scores(
    features: Tensor, weight: Tensor, bias: Tensor, target: Tensor, bags: Bags
) -> Tensor:
    """Σₜ sₜ of eq. 10 for each member: W(Σₜ vₜ) + M·b needs the bag's own rows of W only."""
    summed = sum_over_positions(features, target).index_select(0, bags.sentences)
    lengths = (target != PAD).sum(1)[bags.sentences]
    rows = F.embedding(bags.words, weight, sparse=True)
    return (summed * rows).sum(-1) + lengths * at_least_float32(bias).index_select(0, bags.words)


def bag_loss(scores: Tensor) -> Tensor:
    """l2 of eq. 12, from the members' scores: absent words add nothing."""
    return -F.logsigmoid(scores).sum()
