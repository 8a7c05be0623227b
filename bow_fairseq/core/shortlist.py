"""Each sentence's own small vocabulary, chosen by the bag predictor."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..symbols import SPECIAL_SYMBOLS

WORDS_A_SENTENCE = 96
WORDS_A_SOURCE_TOKEN = 16


def choose_words(logits: Tensor, source_lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Words (batch, n) and which of them count, for the predictor's `logits` (batch, words).

    The special symbols keep their indices. How many others count depends on the sentence's
    own length alone; the rest only fill its row.
    """
    specials = len(SPECIAL_SYMBOLS)
    sizes = WORDS_A_SENTENCE + WORDS_A_SOURCE_TOKEN * source_lengths
    likely = logits[:, specials:].topk(min(int(sizes.max()), logits.size(1)) - specials).indices
    places = torch.arange(specials + likely.size(1), device=logits.device)
    words = torch.cat([places[:specials].expand(len(logits), -1), likely + specials], 1)
    return words, places < sizes[:, None]


class ShortOutput(NamedTuple):
    """The output layer's rows for each sentence's shortlist."""

    weight: Tensor  # (batch, n, width)
    bias: Tensor  # (batch, 1, n)

    @classmethod
    def of(cls, weight: Tensor, bias: Tensor, words: Tensor, counted: Tensor) -> "ShortOutput":
        rows = weight.index_select(0, words.flatten()).view(*words.shape, -1)
        return cls(rows, bias[words].masked_fill(~counted, -torch.inf)[:, None])

    def scores(self, features: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, features, self.weight.transpose(1, 2))

    def select(self, sentences: Tensor) -> "ShortOutput":
        return ShortOutput(*(part.index_select(0, sentences) for part in self))
