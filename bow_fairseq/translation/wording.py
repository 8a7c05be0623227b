"""The wording that an engine is to use: the user's memories and glossary, and its own corpus."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..evaluation.literals_kept import damaged
from ..formats.corpus import Pair
from ..memory.glossary import Glossary, is_used
from ..memory.neighbours import Tier, nearest, table_of
from ..memory.pairs import Spellings
from ..memory.ragged import Ragged
from ..memory.reuse import Lookup, commonest, percent_alike
from ..memory.store import Gatherer, Memory
from ..storage.model_folder import Model
from ..symbols import DECILES, PAD, Support, Trait
from ..text.invisible import visible
from ..text.masking import masked_pair
from ..text.tokenizer import on_one_line
from .results import Match

_USERS_BONUS = 0.2  # in similarity, by which their pairs outrank the corpus's
_TERMS_DECILE = DECILES - 1


class Hint(NamedTuple):
    """A term's translation, to vote as a neighbour does."""

    tokens: list[int]
    position: int  # of the term in the source


class _Entry(NamedTuple):
    pair: Pair
    source: list[int]
    target: list[int]


class Wording:
    """It never changes, so threads may share one."""

    def __init__(
        self,
        model: Model,
        pairs: Iterable[Pair] = (),
        glossary: Iterable[tuple[str, str]] = (),
        validating: bool = False,
    ) -> None:
        """When `validating`, no pair is found by its own source."""
        self._model, self._validating = model, validating
        self._conventions = model.working_conventions
        self.glossary = Glossary(glossary, model.source)
        self._given = self._memory_of(
            self._entry(each) for each in pairs if each.source and each.target
        )
        self._remembered: tuple[_Entry, ...] = ()

    def knowing(self, pairs: Iterable[Pair]) -> "Wording":
        wording = copy.copy(self)
        wording._remembered = (*self._remembered, *map(self._entry, pairs))
        vars(wording).pop("_users", None)
        return wording

    def _entry(self, pair: Pair) -> _Entry:
        source, target = self._model.source, self._model.target
        seen = visible(pair.source, source.word_breaks)
        texts = masked_pair(seen, pair.target, self._conventions, source)
        return _Entry(pair, source.encode(texts[0]), target.encode(texts[1]))

    def _memory_of(self, entries: Iterable[_Entry]) -> list[Memory]:
        gatherer, corpus = Gatherer(self._conventions), self._model.memory
        for entry in entries:
            gatherer.add(*entry)
        if not len(gatherer):
            return []
        general = corpus.pairs.lexicon if corpus else None
        return [gatherer.memory(self._spellings, general, latest_only=True)]

    @cached_property
    def _spellings(self) -> Spellings:
        model = self._model
        if model.memory:
            return model.memory.pairs.spellings
        return Spellings.of(model.source.vocabulary.symbols, model.target.vocabulary.symbols)

    @cached_property
    def _users(self) -> list[Memory]:
        """The latest first. Built when it is needed, so many pairs can be added in a row."""
        return self._memory_of(self._remembered) + self._given

    def _memories(self, with_corpus: bool) -> tuple[list[Memory], list[Tier]]:
        corpus = [self._model.memory] if self._model.memory and with_corpus else []
        tiers = [Tier(each.pairs, _USERS_BONUS) for each in self._users]
        return self._users + corpus, tiers + [Tier(each.pairs) for each in corpus]

    def reused(self, source: str) -> tuple[str, Match] | None:
        """The stored translation that `source` gets, if it gets one."""
        corpus = self._model.memory if self._model.reuses_corpus else None
        if self._validating or not (self._users or corpus):
            return None
        lookup = Lookup(source, self._conventions)
        found = own = lookup.latest([each.texts for each in self._users])
        if not found and corpus:
            found = commonest(
                [each for each in lookup.equals(corpus.texts) if self._is_sound(lookup, each)]
            )
        if not found:
            return None
        return on_one_line(found.text), replace(_match(source, found.pair, not own), reused=True)

    def _is_sound(self, lookup: Lookup, pair: Pair) -> bool:
        """A corpus's own mistakes are no reason to break a promise."""
        terms = self.glossary.terms_in(lookup.source, lookup.literals)
        wanted = [
            each for each in lookup.literals if not self._conventions.may_be_written_out(each)
        ]
        return not damaged(wanted, pair.target) and all(
            is_used(term.translation or term.literal.text, pair.target) for term in terms
        )

    def neighbours(
        self, rows: Sequence[list[int]], hints: Sequence[list[Hint]]
    ) -> np.ndarray | None:
        _, tiers = self._memories(self._model.consults_corpus)
        if not self._model.network.config.bow_memory or not (tiers or any(hints)):
            return None
        queries = Ragged.of(rows)
        barred = self._spellings.keys(queries) if self._validating else None
        table = table_of(tiers, queries, nearest(tiers, queries, barred))
        return np.concatenate([table, _table_of_hints(hints)], 1) if any(hints) else table

    def matches(self, sources: Sequence[str], rows: Sequence[list[int]]) -> list[Match | None]:
        """Each source's best, for a reader."""
        memories, tiers = self._memories(with_corpus=True)
        found, best = nearest(tiers, Ragged.of(rows)), []
        for source, numbers, places in zip(
            sources, found.tiers.tolist(), found.rows.tolist(), strict=True
        ):
            own = [
                _match(source, memories[number].texts[row], number >= len(self._users))
                for number, row in zip(numbers, places, strict=True)
                if row >= 0
            ]
            best.append(max(own, key=lambda match: match.similarity, default=None))
        return best


def _match(source: str, pair: Pair, in_corpus: bool) -> Match:
    origin = "corpus" if in_corpus else "memory"
    return Match(
        pair.source, pair.target, percent_alike(source, pair.source), origin, pair.file, pair.line
    )


def _table_of_hints(hints: Sequence[list[Hint]]) -> np.ndarray:
    """Padding stands before each, so that its first token follows nothing."""
    width = max(sum(1 + len(hint.tokens) for hint in own) for own in hints)
    table = np.full((len(hints), width, len(Trait)), PAD)
    for row, own in zip(table, hints, strict=True):
        row[:, Trait.RANK], row[:, Trait.DECILE] = 0, _TERMS_DECILE
        row[:, Trait.SUPPORT], end = Support.SHARED, 0
        for tokens, position in own:
            start, end = end + 1, end + 1 + len(tokens)
            row[start:end, Trait.WORD], row[start:end, Trait.POSITION] = tokens, position
    return table
