"""Phrases that a search must say, each once and whole, and words that it must not say."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..symbols import EOS, PAD
from .loops import Loops

# In nats. A hypothesis that puts off a phrase of several tokens would otherwise lead until its end.
_REWARD = 1.0
# A phrase that the network would never spell can go where it looks at it, or wants to stop.
_BY_ATTENTION = 3.0
_FOR_STOPPING = 3.0
_TOO_SOON = 10.0


class Phrase(NamedTuple):
    """Other phrases are given by their places in the sentence's list."""

    spellings: Sequence[Sequence[int]]  # any one will do; with end-of-sentence, it is the last
    source: range = range(0)  # the source tokens that it stands for
    after: Collection[int] = ()
    not_between: Collection[tuple[int, int]] = ()  # each an earlier phrase and a later one
    apart_from: int | None = None  # which it should not directly follow


class Demands(NamedTuple):
    phrases: Sequence[Sequence[Phrase]]  # for each sentence
    banned: Tensor  # (batch, words), outside the phrases
    unlooped: Tensor | None = None  # (batch): true where loops are barred


class Constraints:
    """Each spelling is one more choice, past the vocabulary. Taking it forces its other tokens."""

    def __init__(self, demands: Demands, limits: Tensor, source_width: int) -> None:
        """From its limit in `limits` on, a sentence may only say its phrases, and end."""
        self._banned, self._limits, self._step = demands.banned, limits, limits.new_zeros(())
        self._words = demands.banned.size(1)
        self.loops = None if demands.unlooped is None else Loops(demands.unlooped)
        tables = _tables(demands.phrases, source_width)
        self._own = _Tables(*(torch.from_numpy(each).to(limits.device) for each in tables))
        self._first_words, self._rewards = self._own.spellings[..., 0], self._own.rewards
        lengths = [
            sum(max(map(len, each.spellings)) for each in phrases) for phrases in demands.phrases
        ]
        self.longest = limits.new_tensor(lengths)  # what its phrases can add to each sentence
        # For each hypothesis: the phrases said, the latest spelling, and the tokens since it began.
        self._said = self._own.wanted.new_zeros(self._own.wanted.shape)
        self._latest, self._since = torch.zeros_like(limits), torch.full_like(limits, -1)
        self._forced = torch.full_like(limits, PAD)

    def follow(self, choices: Tensor) -> Tensor:
        """Take in each hypothesis's last choice (sentences, beams), and return it as a word."""
        own, shape = self._own, choices.shape
        began = choices >= self._words
        latest = torch.where(began, choices - self._words, self._latest.view(shape))
        since = self._since.view(shape)
        since = torch.where(began, 1, since + (since > 0))
        owners = own.owners.gather(1, latest).view(-1, 1)
        self._said = self._said.scatter_add(1, owners, began.view(-1, 1).to(self._said))
        self._latest, self._since = latest.flatten(), since.flatten()
        rows, longest = (
            torch.arange(len(latest), device=latest.device)[:, None],
            own.spellings.size(2),
        )
        self._forced = own.spellings[rows, latest, since.clamp(max=longest - 1)]  # -1 is padding
        return torch.where(began, own.spellings[rows, latest, 0], choices)

    def force(self, log_probs: Tensor) -> None:
        """Within a phrase the next token costs nothing, however strange the network finds it."""
        forced = self._forced[..., None]
        free = (forced != PAD) & (forced != EOS)
        log_probs.scatter_(2, forced, log_probs.gather(2, forced).masked_fill_(free, 0))

    def offer(self, log_probs: Tensor, attention: Tensor) -> Tensor:
        """(sentences, beams, words + spellings), with all that is not allowed at minus infinity."""
        own, forced = self._own, self._forced[..., None]
        said, within = self._said.view(*self._forced.shape, -1), forced != PAD
        starts = log_probs.gather(2, own.spellings[:, None, :, 0].expand(-1, said.size(1), -1))
        looking = torch.bmm(attention.to(own.sources), own.sources).log() - _BY_ATTENTION
        stopping = log_probs[..., EOS : EOS + 1]
        starts = starts.maximum(looking).maximum(stopping - _FOR_STOPPING) + own.rewards[:, None]
        latest = self._latest.view_as(self._forced)
        just_said = self._since.view_as(latest) == own.lengths.gather(1, latest)
        previous = own.owners.gather(1, latest).masked_fill(~just_said, -2)
        starts -= _TOO_SOON * (own.apart_from[:, None] == previous[..., None])
        hindered = torch.baddbmm(own.waits[:, None], said, own.obstacles) != 0
        starts.masked_fill_(hindered | within, -math.inf)

        unfinished = (said < own.wanted[:, None]).any(2, keepdim=True)
        stopping = stopping.masked_fill(unfinished | within, -math.inf)
        going_on = log_probs.gather(2, forced).masked_fill_(~within, -math.inf)
        late = (self._limits <= self._step)[:, None, None]
        log_probs.masked_fill_(self._banned[:, None] | within | late, -math.inf)
        log_probs[..., EOS : EOS + 1] = stopping
        self._step += 1
        return torch.cat([log_probs.scatter_(2, forced, going_on), starts.to(log_probs)], 2)

    def keep_sentences(self, sentences: Tensor) -> None:
        self._own = _Tables(*(each[sentences] for each in self._own))
        self._banned, self._limits = self._banned[sentences], self._limits[sentences]

    def keep_rows(self, rows: Tensor) -> None:
        self._said, self._latest = self._said[rows], self._latest[rows]
        self._since, self._forced = self._since[rows], self._forced.flatten()[rows]

    def settle(self, choices: Tensor, steps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For the whole batch's `choices` (batch, beam, longest) and their rewarded `steps`:
        the words, the plain steps, and the spelling that begins at each place, or -1."""
        spellings = (choices - self._words).clamp(min=-1)
        began = spellings >= 0
        first, rewards = (
            table.gather(1, spellings.clamp(min=0).flatten(1)).view_as(choices)
            for table in (self._first_words, self._rewards)
        )
        return torch.where(began, first, choices), steps - rewards * began, spellings


class _Tables[T](NamedTuple):
    """A row for each sentence. Its spellings are numbered through all of its phrases."""

    spellings: T  # (spellings, longest + 1), each with padding at its end
    lengths: T  # (spellings)
    rewards: T  # (spellings)
    owners: T  # (spellings): the phrase of each
    apart_from: T  # (spellings)
    sources: T  # (source, spellings)
    wanted: T  # (phrases): 1, or 0 for padding
    # A spelling may begin when waits + said @ obstacles is zero. No term of that is negative.
    waits: T  # (spellings)
    obstacles: T  # (phrases, spellings)


def _tables(sentences: Sequence[Sequence[Phrase]], source_width: int) -> _Tables[np.ndarray]:
    listed = [[(k, s) for k, each in enumerate(own) for s in each.spellings] for own in sentences]
    shape = len(sentences), max(1, *map(len, listed))
    phrases = max(1, *map(len, sentences))
    longest = max((len(tokens) for own in listed for _, tokens in own), default=1)
    tables = _Tables(
        np.full((*shape, longest + 1), PAD),
        np.zeros(shape, np.int64),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.int64),
        np.full(shape, -1),
        np.zeros((shape[0], source_width, shape[1]), np.float32),
        np.zeros((shape[0], phrases), np.float32),
        np.ones(shape, np.float32),
        np.zeros((shape[0], phrases, shape[1]), np.float32),
    )
    for row, own in enumerate(listed):
        for column, (place, tokens) in enumerate(own):
            phrase, at = sentences[row][place], (row, column)
            tables.spellings[at][: len(tokens)] = tokens
            tables.lengths[at], tables.owners[at] = len(tokens), place
            tables.rewards[at] = _REWARD * (max(map(len, phrase.spellings)) > 1)
            tables.apart_from[at] = -1 if phrase.apart_from is None else phrase.apart_from
            tables.sources[row, phrase.source.start : phrase.source.stop, column] = 1
            tables.wanted[row, place], tables.waits[at] = 1, len(phrase.after)
            obstacles = tables.obstacles[row, :, column]
            obstacles[place] += 1
            obstacles[list(phrase.after)] -= 1
            for earlier, later in phrase.not_between:
                obstacles[earlier] += 1
                obstacles[later] -= 1
    return tables
