"""The bags' say in the word scores. Training, search, fairseq and explanations all take it."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..symbols import SPECIAL_SYMBOLS
from .pointer import Pointer
from .precision import log_sigmoid


class Votes(NamedTuple):
    """For a batch of sentences, over the whole vocabulary or over the same words as its scores."""

    predicted: Tensor | None = None  # (batch, words): the predictor's logits
    bias: Tensor | None = None  # (batch, words): what a word's score gains at every position
    pointer: Pointer | None = None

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
        return self.pointer.words if self.pointer else None

    def gains(self, features: Tensor, own: Tensor) -> Tensor:
        """What those words gain at each position, where their scores are `own` (batch, -, n)."""
        assert self.pointer
        return self.pointer.gains(features, own)

    def cast(self, scores: Tensor, features: Tensor, places: Tensor | None = None) -> Tensor:
        """`scores` (batch, positions, choices) with the gains in them; in place, unless they are
        to be learned from. `places` are those of `words`, if the choices are not all words."""
        if self.words is None:
            return scores
        places = (self.words if places is None else places)[:, None].expand(-1, scores.size(1), -1)
        gains = self.gains(features, scores.gather(2, places)).to(scores.dtype)
        return (scores.scatter_add if scores.requires_grad else scores.scatter_add_)(
            2, places, gains
        )

    def select(self, sentences: Tensor) -> "Votes":
        predicted, bias = (None if each is None else each[sentences] for each in self[:2])
        return Votes(predicted, bias, self.pointer.select(sentences) if self.pointer else None)
