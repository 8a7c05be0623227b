"""The bags' say in the word scores. Training, search, fairseq and explanations all take it."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..symbols import SPECIAL_SYMBOLS
from .neighbours import Neighbours
from .pointer import Pointer
from .precision import at_least_float32, log_sigmoid, unmixed


class Moment(NamedTuple):
    """Where the decoder stands, at each position or in each beam."""

    features: Tensor
    attention: Tensor
    echoes: Tensor | None = None  # if there are neighbours


class Votes(NamedTuple):
    """For a batch of sentences, over the whole vocabulary or over the same words as its scores."""

    predicted: Tensor | None = None  # (batch, words): the predictor's logits
    bias: Tensor | None = None  # (batch, words): what a word's score gains at every position
    pointer: Pointer | None = None
    neighbours: Neighbours | None = None

    @classmethod
    def of(cls, predicted: Tensor, prior: float, words: Tensor | None = None) -> "Votes":
        """The predicted bag, as a prior of this weight. End-of-sentence, in no bag, gets none."""
        if not prior:
            return cls(predicted)
        words = torch.arange(predicted.size(1), device=predicted.device) if words is None else words
        weights = (words >= len(SPECIAL_SYMBOLS)).to(predicted.dtype) * prior
        return cls(predicted, log_sigmoid(predicted) * weights)

    def with_output_bias(self, bias: Tensor) -> Tensor:
        """All that is added to the products Wv: (batch, words), or `bias` if there is no vote.

        As one term, it costs the scores no pass of their own.
        """
        return bias if self.bias is None else bias + self.bias

    @property
    def words(self) -> Tensor | None:
        """(batch, n): the words that `gains` is about. Samples and shortlists must have them."""
        voters = [each.words for each in (self.pointer, self.neighbours) if each]
        return None if not voters else voters[0] if len(voters) == 1 else torch.cat(voters, 1)

    def moments(self, features: Tensor, attention: Tensor, previous: Tensor) -> Moment:
        """For the last positions of `previous` (batch, target), as many as `features` has."""
        echoes = (
            self.neighbours.echoes(previous)[:, -features.size(1) :] if self.neighbours else None
        )
        return Moment(features, attention, echoes)

    def gains(self, moment: Moment, own: Tensor) -> Tensor:
        """What those words gain at each position, where their scores are `own` (batch, -, n)."""
        gains, (features, attention, echoes) = [], moment
        if self.pointer:
            copied = self.pointer.words.size(1)
            gains.append(self.pointer.gains(features, own[..., :copied]))
            own = own[..., copied:]
        if self.neighbours:
            assert echoes is not None
            if self.pointer:  # they vote on the scores as the pointer leaves them
                same = self.pointer.words[:, :, None] == self.neighbours.words[:, None]
                with unmixed(own):
                    own = own + torch.bmm(gains[0], same.to(gains[0]))
            gains.append(self.neighbours.gains(features, at_least_float32(own), attention, echoes))
        return gains[0] if len(gains) == 1 else torch.cat(gains, 2)

    def cast(self, scores: Tensor, moment: Moment, places: Tensor | None = None) -> Tensor:
        """`scores` (batch, positions, choices) with the gains in them; in place, unless they are
        to be learned from. `places` are those of `words`, if the choices are not all words."""
        if (places := self.words if places is None else places) is None:
            return scores
        places = places[:, None].expand(-1, scores.size(1), -1)
        gains = self.gains(moment, scores.gather(2, places)).to(scores.dtype)
        return (scores.scatter_add if scores.requires_grad else scores.scatter_add_)(
            2, places, gains
        )

    def select(self, sentences: Tensor) -> "Votes":
        predicted, bias = (None if each is None else each[sentences] for each in self[:2])
        pointer = self.pointer.select(sentences) if self.pointer else None
        neighbours = self.neighbours.select(sentences) if self.neighbours else None
        return Votes(predicted, bias, pointer, neighbours)
