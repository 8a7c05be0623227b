"""The translations of similar sentences as a bag, whose tokens vote on the word scores."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..symbols import DECILES, EOS, PAD, RANKS, Support, Trait
from .hardware import keeps_shapes
from .precision import at_least_float32, unmixed

_LONGEST_ECHO = 3  # words before a token that are also the last ones written
_SAID = _LONGEST_ECHO + 1  # added to an echo once the token's word has been written
_STATES = 2 * _SAID
_WEIGHTS = 3  # a token's boost, its own logit, and what attention to its source word adds to both
_ROWS = RANKS + DECILES + len(Support)
_PACE = 4.0  # Adam moves a weight by about its rate, and these must move by whole nats
_LARGEST_LOGIT = 60.0


def no_neighbours(source: Tensor) -> Tensor:
    return source.new_full((len(source), 1, len(Trait)), PAD)


class Neighbours(NamedTuple):
    """For a batch. Its n tokens are m distinct words."""

    tokens: Tensor  # (batch, n)
    words: Tensor  # (batch, m)
    places: Tensor  # (batch, n): of each token among the words
    positions: Tensor  # (batch, n): of its source word
    weights: Tensor  # (batch, weights, states, n)
    gate: Tensor  # (2, features + 1)

    def echoes(self, previous: Tensor) -> Tensor:
        """Each token's state (batch, target, n) after each of the words `previous`."""
        same, follows = _compared(self.tokens, previous)
        lengths = follows
        for _ in range(_LONGEST_ECHO - 1):
            lengths = follows * (1 + F.pad(lengths, (1, -1, 1, -1)))
        return lengths + _SAID * same.cummax(1).values

    def gains(self, features: Tensor, own: Tensor, attention: Tensor, echoes: Tensor) -> Tensor:
        """What to add to `own` (batch, positions, m), the scores of `words`. Each token boosts
        its word's score, and is one more way to say it."""
        states = echoes.long()[:, None].expand(-1, _WEIGHTS, -1, -1)
        boosts, logits, by_attention = self.weights.gather(2, states).unbind(1)
        looked_at = attention.gather(2, self.positions[:, None].expand_as(echoes))
        looked_at = looked_at * by_attention
        gates = at_least_float32(F.linear(features, self.gate[:, :-1], self.gate[:, -1]))
        places = self.places[:, None].expand_as(echoes)

        def by_word(values: Tensor) -> Tensor:
            return values.new_zeros(own.shape).scatter_add_(2, places, values)

        boosts = by_word(boosts + looked_at) * (2 * gates[..., :1].sigmoid())
        odds = by_word((logits + looked_at + gates[..., 1:]).clamp(max=_LARGEST_LOGIT).exp())
        # Where a word has no token, or no odds, the logarithm must stay finite.
        return boosts + F.softplus((odds + 1e-30).log() - own - boosts)

    def select(self, sentences: Tensor) -> "Neighbours":
        own = (part.index_select(0, sentences) for part in self[:-1])
        return Neighbours._make([*own, self.gate])


def _compared(tokens: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
    """Whether each of `previous` is a token's word, and whether it is the word before that."""
    same = (previous[..., None] == F.pad(tokens, (1, 0), value=EOS)[:, None]).to(torch.uint8)
    return same[..., 1:], same[..., :-1]


class Echoes:
    """`Neighbours.echoes` for a search, a word at a time."""

    def __init__(self, tokens: Tensor) -> None:
        self._tokens, self._states = tokens, torch.zeros_like(tokens, dtype=torch.uint8)

    def after(self, previous: Tensor) -> Tensor:
        """(sentences, beams, n)"""
        same, follows = _compared(self._tokens, previous)
        states = self._states.view_as(same)
        lengths = (follows * (1 + F.pad(states % _SAID, (1, -1)))).clamp_(max=_LONGEST_ECHO)
        states = lengths + _SAID * torch.maximum(same, states // _SAID)
        self._states = states.flatten(0, 1)
        return states

    def keep_sentences(self, sentences: Tensor) -> None:
        self._tokens = self._tokens[sentences]

    def keep_rows(self, rows: Tensor) -> None:
        self._states = self._states[rows]


class NeighbourWeights(nn.Module):
    """A token's weights are a sum over its traits, for each state. All start at nothing."""

    def __init__(self, features: int) -> None:
        super().__init__()
        # Flat, so that they are neither decayed nor whitened.
        self.table = nn.Parameter(torch.zeros(_ROWS * _WEIGHTS * _STATES))
        self.gate = nn.Parameter(torch.zeros((features + 1) * 2))

    def forward(self, neighbours: Tensor) -> Neighbours:
        """`neighbours` are (batch, n, traits)."""
        tokens, ranks, deciles, support, positions = neighbours.unbind(2)
        rows = torch.stack([ranks, RANKS + deciles, RANKS + DECILES + support], 2)
        table = _PACE * at_least_float32(self.table).view(_ROWS, -1)
        with unmixed(table):
            weights = table.new_zeros(*tokens.shape, _ROWS).scatter_(2, rows, 1) @ table
        boosts, logits, by_attention = weights.unflatten(2, (_WEIGHTS, -1)).unbind(2)
        real = (tokens != PAD)[..., None]
        shared = real & (support == Support.SHARED)[..., None]
        weights = torch.stack([boosts * real, logits - 1e4 * ~real, by_attention * shared], 1)

        ordered, order = tokens.sort()
        numbers = F.pad(ordered[:, 1:] != ordered[:, :-1], (1, 0)).cumsum(1)
        words = torch.full_like(tokens, PAD).scatter_(1, numbers, ordered)
        words = words if keeps_shapes(words) else words[:, : 1 + int(numbers.max())]
        places = torch.empty_like(numbers).scatter_(1, order, numbers)
        gate = self.gate.view(2, -1) * (len(self.gate) / 2) ** -0.25
        return Neighbours(tokens, words, places, positions * shared[..., 0], weights.mT, gate)
