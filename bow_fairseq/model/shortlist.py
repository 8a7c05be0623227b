"""Each sentence's own small vocabulary, chosen by the bag predictor."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..symbols import SPECIAL_SYMBOLS

SMALLEST_VOCABULARY = 6000  # a smaller one is as quick to score whole, in int8
NARROWEST_BEAM = 3  # predicting a shortlist costs what scoring all words for one beam does
WORDS_A_SENTENCE = 96
WORDS_A_SOURCE_TOKEN = 16


def choose_words(
    logits: Tensor, source_lengths: Tensor, voted: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Words (batch, n) and which of them count, for the predictor's `logits` (batch, words).

    The special symbols keep their indices. How many others count depends on the sentence's
    own length alone; the rest only fill its row. The `voted` words come first.
    """
    logits = logits if voted is None else logits.scatter(1, voted, torch.inf)
    specials = len(SPECIAL_SYMBOLS)
    sizes = WORDS_A_SENTENCE + WORDS_A_SOURCE_TOKEN * source_lengths
    if voted is not None:
        sizes = sizes.maximum(specials + logits[:, specials:].isposinf().sum(1))
    likely = logits[:, specials:].topk(min(int(sizes.max()), logits.size(1)) - specials).indices
    places = torch.arange(specials + likely.size(1), device=logits.device)
    words = torch.cat([places[:specials].expand(len(logits), -1), likely + specials], 1)
    return words, places < sizes[:, None]


def places_in(shortlists: Tensor, words: Tensor) -> Tensor:
    ordered, places = shortlists.sort()
    return places.gather(1, torch.searchsorted(ordered, words.contiguous()))


class ShortOutput(NamedTuple):
    """The output layer's rows for each sentence's shortlist."""

    weight: Tensor  # (sentences, n, width)
    bias: Tensor  # (sentences, 1, n)
    live: Tensor  # those still being translated; copying out the rest each step costs too much

    @classmethod
    def of(cls, weight: Tensor, bias: Tensor, words: Tensor, counted: Tensor) -> "ShortOutput":
        rows = weight.index_select(0, words.flatten()).view(*words.shape, -1)
        biases = bias.expand(len(words), -1).gather(1, words)
        biases = biases.masked_fill(~counted, -torch.inf)[:, None].to(weight.dtype)
        return cls(rows, biases, torch.arange(len(words), device=words.device))

    def scores(self, features: Tensor) -> Tensor:
        spread = features.new_zeros(len(self.weight), *features.shape[1:])
        spread.index_copy_(0, self.live, features)
        return torch.baddbmm(self.bias, spread, self.weight.mT).index_select(0, self.live)

    def select(self, sentences: Tensor) -> "ShortOutput":
        live = self.live[sentences]
        if 2 * len(live) > len(self.weight):
            return self._replace(live=live)
        weight, bias = self.weight.index_select(0, live), self.bias.index_select(0, live)
        return ShortOutput(weight, bias, torch.arange(len(live), device=live.device))
