"""The training objective (Ma et al. 2018, eq. 13 and 14), for our network and for any other."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from ..symbols import PAD
from .bag import Bags, bag_loss, bag_scores, sum_over_positions
from .network import Network
from .precision import at_least_float32
from .predictor import predictor_loss
from .sampling import Sample, WordSampler
from .word_loss import chunked_word_loss, word_loss


@dataclass(frozen=True)
class WeightSchedule:
    """λᵢ = min(λ, k + α·i) of eq. 14, where i counts finished epochs."""

    start: float = 0.1
    step: float = 0.1
    cap: float = 1.0

    def at(self, finished_epochs: int) -> float:
        return min(self.cap, self.start + self.step * finished_epochs)


class Losses(NamedTuple):
    """Each summed over the batch, in nats."""

    word: Tensor  # l1, with label smoothing
    nll: Tensor  # l1 without it
    bag: Tensor  # l2
    predictor: Tensor | None = None

    def total(self, bag_weight: float) -> Tensor:
        """l of eq. 13. The predictor trains under the bag's weight."""
        bags = self.bag if self.predictor is None else self.bag + self.predictor
        return self.word + bag_weight * bags


def losses_from_scores(scores: Tensor, target: Tensor, smoothing: float) -> Losses:
    """For any model that gives raw word scores (batch, target, words)."""
    real, bags = target != PAD, Bags.of(target)
    word, nll = word_loss(at_least_float32(scores[real]).log_softmax(-1), target[real], smoothing)
    summed = sum_over_positions(scores, target)
    return Losses(word, nll, bag_loss(summed[bags.sentences, bags.words]))


def network_losses(
    network: Network,
    source: Tensor,
    previous: Tensor,
    target: Tensor,
    smoothing: float,
    sampler: WordSampler | None = None,
) -> Losses:
    """The same losses for our network, with no tokens x vocabulary tensor."""
    decoder, bags = network.decoder, Bags.of(target)
    weight, bias = decoder.output_weight, decoder.output_bias
    encoding = network.encoder(source)
    features, _ = decoder(previous, *decoder.start(encoding))
    bag = bag_loss(bag_scores(features, weight, bias, target, bags))
    real = (target != PAD).flatten().nonzero()[:, 0]
    tokens, right = features.flatten(0, 1).index_select(0, real), target.flatten()[real]
    sample = sampler.draw(right) if sampler else None
    rows, offsets, right = sample.narrow(weight, bias, right) if sample else (weight, bias, right)
    predictor = None
    if network.predictor:
        if network.config.bow_prior:  # one set of logits serves the prior and the predictor's loss
            sample = sample or Sample.whole(len(bias), bias.device)
        else:
            sample = network.predictor.sample(bags)
        votes = network.votes(encoding, sample.words)
        assert votes.predicted is not None
        predictor = predictor_loss(votes.predicted, sample, bags)
        offsets = votes.with_output_bias(offsets)
    word, nll = chunked_word_loss(tokens, rows, offsets, right, smoothing, real // target.size(1))
    return Losses(word, nll, bag, predictor)
