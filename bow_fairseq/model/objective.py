"""The training objective (Ma et al. 2018, eq. 13 and 14), for our network and for any other."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ..symbols import BOS, PAD, Trait
from .bag import Bags, bag_loss, bag_scores, sum_over_positions
from .hardware import keeps_shapes
from .network import Network
from .precision import at_least_float32
from .predictor import predictor_loss
from .sampling import Sample, WordSampler
from .votes import Moment, Votes
from .word_loss import Gains, chunked_word_loss, word_loss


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
    return Losses(word, nll, bag_loss(summed.gather(1, bags.words), bags))


def network_losses(
    network: Network,
    source: Tensor,
    previous: Tensor,
    target: Tensor,
    smoothing: float,
    sampler: WordSampler | None = None,
    neighbours: Tensor | None = None,
) -> Losses:
    """The same losses for our network, with no tokens x vocabulary tensor."""
    decoder, bags = network.decoder, Bags.of(target)
    weight, bias = decoder.output_weight, decoder.output_bias
    encoding = network.encoder(source)
    features, attention = decoder(previous, *decoder.start(encoding))
    bag = bag_loss(bag_scores(features, weight, bias, target, bags), bags)
    if keeps_shapes(target):  # a GPU scores padding too, and all words
        real, sampler = torch.arange(target.numel(), device=target.device), None
    else:
        real = (target != PAD).flatten().nonzero()[:, 0]
    tokens, right = features.flatten(0, 1).index_select(0, real), target.flatten()[real]
    voted = [source.new_full((1,), BOS)] * network.config.bow_copy
    voted += [] if neighbours is None else [neighbours[..., Trait.WORD]]
    sample = sampler.draw(right, *voted) if sampler else None
    rows, offsets = sample.narrow(weight, bias) if sample else (weight, bias)
    sampled = sample.words if sample else None
    sample = predicted = sample or Sample.whole(len(bias), bias.device)
    # With a prior, one set of logits serves it and the predictor's loss.
    if network.predictor and not network.config.bow_prior:
        predicted = network.predictor.sample(bags)
    votes = network.votes(encoding, predicted.words, neighbours=neighbours, sampled=sampled)
    offsets, sentences = votes.with_output_bias(offsets), real // target.size(1)
    gains = None
    if (words := votes.words) is not None:
        places, moments = sample.places_of(words), votes.moments(features, attention, previous)
        terms = _gains(votes, moments, rows, offsets, places).flatten(0, 1)
        gains = Gains(places[sentences], terms.index_select(0, real))
    right = sample.places_of(right)
    word, nll = chunked_word_loss(tokens, rows, offsets, right, smoothing, sentences, gains)
    if votes.predicted is None:
        return Losses(word, nll, bag)
    return Losses(word, nll, bag, predictor_loss(votes.predicted, predicted, bags))


def _gains(votes: Votes, moments: Moment, rows: Tensor, offsets: Tensor, places: Tensor) -> Tensor:
    products = at_least_float32(torch.bmm(moments.features, F.embedding(places, rows).mT))
    biases = offsets.expand(len(places), -1).gather(1, places)
    return votes.gains(moments, products + biases[:, None])
