"""The bag predictor: which target words a source calls for, known before decoding."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..symbols import PAD
from .bag import Bags
from .encoder import Encoding
from .hardware import keeps_shapes
from .precision import at_least_float32, log_sigmoid
from .products import PLAIN, Products
from .sampling import Sample

SAMPLED_WORDS = 128
_STATES_AT_ONCE, _SENTENCES_AT_ONCE = 512, 8
_START_BIAS = -6.0  # nearly every word is absent from nearly every bag


class BagPredictor(nn.Module):
    """Scores each source state against the output embedding and keeps a word's best position."""

    def __init__(self, encoder_width: int, output_width: int, words: int) -> None:
        super().__init__()
        self.projection = nn.Linear(encoder_width, output_width)
        self.bias = nn.Parameter(torch.full((words,), _START_BIAS))

    def _project(self, encoding: Encoding) -> Tensor:
        states = self.projection(encoding.states)
        # A copy of the first state changes no maximum, and is cheaper than masking the scores.
        return torch.where(encoding.padding[..., None], states[:, :1], states)

    def all_words(
        self, encoding: Encoding, output_weight: Tensor, linear: Products = PLAIN
    ) -> Tensor:
        """Logits (batch, words)."""
        rows = []
        for states in _in_lots(self._project(encoding), encoding.padding):
            blocks = linear.blocks(states.flatten(0, 1), output_weight)
            rows.append(torch.cat([b.unflatten(0, states.shape[:2]).amax(1) for b in blocks], 1))
        return at_least_float32(torch.cat(rows)) + self.bias

    def sample(self, bags: Bags) -> Sample:
        """The words that are in some bag of the batch and, in training, only a few others."""
        if not self.training or keeps_shapes(self.bias):
            return Sample.whole(len(self.bias), self.bias.device)
        drawn = torch.zeros_like(self.bias, dtype=torch.bool)
        drawn[bags.words[bags.members]] = True
        absent = (~drawn).nonzero()[:, 0]
        others = absent[torch.randperm(len(absent), device=absent.device)[:SAMPLED_WORDS]]
        chances = drawn.float().index_fill_(0, others, len(others) / len(absent))
        words = chances.nonzero()[:, 0]
        return Sample(words, chances[words])

    def some_words(self, encoding: Encoding, output_weight: Tensor, words: Tensor) -> Tensor:
        """Logits (batch, len(words)), to learn from."""
        rows = output_weight.detach()[words]  # pulling on them too costs the decoder accuracy
        return _best_position(self._project(encoding), rows) + self.bias.index_select(0, words)


def _in_lots(states: Tensor, padding: Tensor) -> Iterator[Tensor]:
    """Neighbouring sentences, without the positions that all of them pad."""
    size = 1 + _STATES_AT_ONCE // states.size(1)
    if keeps_shapes(states):
        yield from states.split(size)
        return
    size = min(size, _SENTENCES_AT_ONCE)
    for lot, padded in zip(states.split(size), padding.split(size), strict=True):
        yield lot[:, : int((~padded).sum(1).max())]


def predictor_loss(logits: Tensor, sample: Sample, bags: Bags) -> Tensor:
    """Binary cross-entropy over the vocabulary, estimated without bias from a sample's `logits`."""
    signs = bags.marked_in(logits, sample.places_of(bags.words)).mul_(2).sub_(1)
    sentences = (bags.words[:, -1] != PAD).to(logits.dtype)  # other rows only fill the batch
    losses = (log_sigmoid(signs * logits) * sentences[:, None]).sum(0)
    return -(losses / sample.chances.to(logits.dtype)).sum()


def _best_position(states: Tensor, rows: Tensor) -> Tensor:
    """The highest score (batch, len(rows)) that any of `states` gives each embedding row."""
    if not states.is_cpu:
        return at_least_float32(F.linear(states, rows).max(1).values)
    # Pooling a channels-last image is torch's only vectorised maximum with indices on CPU.
    image = F.linear(states, rows)[:, :, None].permute(0, 3, 1, 2)
    return at_least_float32(F.max_pool2d(image, (states.size(1), 1)).flatten(1))
