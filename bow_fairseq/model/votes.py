"""The bags' say in the word scores. Training, search, fairseq and explanations all take it."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..symbols import SPECIAL_SYMBOLS
from .precision import log_sigmoid


class Votes(NamedTuple):
    """For a batch of sentences, over the whole vocabulary or over the same words as its scores."""

    predicted: Tensor | None = None  # (batch, words): the predictor's logits
    bias: Tensor | None = None  # (batch, words): what a word's score gains at every position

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

    def select(self, sentences: Tensor) -> "Votes":
        return Votes(*(None if each is None else each.index_select(0, sentences) for each in self))
