"""The source as a bag: a pointer to its words, which shares one softmax with the word scores."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..symbols import BOS, SPECIAL_SYMBOLS
from .precision import at_least_float32, unmixed

_LARGEST_LEAD = 60.0  # nats; a sum of such powers still fits float32


class Pointer(NamedTuple):
    words: Tensor  # (batch, source)
    keys: Tensor  # (batch, features, source)
    firsts: Tensor  # (batch, source, source): 1 from each position to the first with its word

    @classmethod
    def into(cls, source: Tensor, keys: Tensor, scored: Tensor | None = None) -> "Pointer":
        """`keys` are (batch, source, features). If only the words `scored` are, any other
        matters for the softmax's sum alone, and is counted as the start symbol."""
        words = source if scored is None else source.where(torch.isin(source, scored), BOS)
        same = (words[:, :, None] == words[:, None]) & (source >= len(SPECIAL_SYMBOLS))[..., None]
        firsts = same & (same.cumsum(2) == 1)
        keys = keys.mT * keys.size(2) ** -0.5
        return cls(words, keys, firsts.to(at_least_float32(keys[:0]).dtype))

    def gains(self, features: Tensor, own: Tensor) -> Tensor:
        """What to add to `own` (batch, positions, source), the scores of `words`, so that each
        word's probability is the sum over the ways to say it. A word gains at its first place."""
        leads = (at_least_float32(torch.bmm(features, self.keys)) - own).clamp(max=_LARGEST_LEAD)
        with unmixed(own):
            return torch.bmm(leads.exp(), self.firsts).log1p()

    def select(self, sentences: Tensor) -> "Pointer":
        return Pointer(*(part.index_select(0, sentences) for part in self))
