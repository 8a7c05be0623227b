"""Sentence pairs as tokens, searchable by their sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from ..symbols import SPECIAL_SYMBOLS
from ..text.subwords import WORD_START
from .index import ROWS_AT_ONCE, Index, mixed
from .lexicon import partners
from .ragged import Ragged, firsts, look_up, places_among_equals, sorted_distinct

_COMPARED = 16  # candidates of a query
_PARTNERS, _LEAST_DICE, _LEAST_PAIRS = 4, 0.1, 2
_TOKENS_COUNTED = 600_000  # for the lexicon
_PAST_THE_SURROGATES = 0xE000


@dataclass(frozen=True)
class Spellings:
    """What a memory needs to know of each token in the two dictionaries."""

    folded: np.ndarray  # the first source token that differs only in case or a space
    source_letters: np.ndarray  # hashes, whose sum is the same for any text with the same letters
    target_letters: np.ndarray

    @classmethod
    def of(cls, source: Sequence[str], target: Sequence[str]) -> "Spellings":
        first: dict[str, int] = {}
        bare = (symbol.removeprefix(WORD_START).casefold() for symbol in source)
        folded = np.array([first.setdefault(each, at) for at, each in enumerate(bare)], np.int32)
        return cls(folded, _letters(source), _letters(target))

    def keys(self, sources: Ragged, targets: Ragged | None = None) -> np.ndarray:
        """(sides, pairs): equal for sentences that differ only in case, spaces and punctuation."""
        sides = zip((sources, targets), (self.source_letters, self.target_letters), strict=True)
        return np.stack([rows.through(table).sums() for rows, table in sides if rows is not None])


def _letters(symbols: Sequence[str]) -> np.ndarray:
    own = ["" if each in SPECIAL_SYMBOLS else each.casefold() for each in symbols]
    codes = Ragged.of([[ord(letter) for letter in each if letter.isalnum()] for each in own])
    return Ragged(mixed(codes.values), codes.starts).sums()


class Similar(NamedTuple):
    queries: np.ndarray
    rows: np.ndarray
    similarities: np.ndarray  # from 0 to 1


@dataclass(frozen=True)
class Pairs:
    """Every sentence has its end-of-sentence token."""

    sources: Ragged
    targets: Ragged
    links: np.ndarray  # for each target token, the folded token of its source that it translates
    keys: np.ndarray
    lexicon: np.ndarray
    spellings: Spellings
    index: Index

    @classmethod
    def of(
        cls,
        sources: Ragged,
        targets: Ragged,
        spellings: Spellings,
        general: np.ndarray | None = None,
        latest_only: bool = False,
    ) -> "Pairs":
        """A `general` lexicon serves where these pairs say too little. Of pairs that are alike,
        or with `latest_only` of sources that are, only the last is ever found."""
        keys, folded = spellings.keys(sources, targets), sources.through(spellings.folded)
        alike = keys[0] if latest_only else keys[0] + mixed(keys[1])
        latest_first = len(alike) - 1 - np.argsort(alike[::-1], kind="stable")
        rows = np.sort(latest_first[firsts(alike[latest_first])])
        counted = rows[:: 1 + len(targets.values) // _TOKENS_COUNTED]
        sides = folded.take(counted), targets.take(counted)
        lexicon = partners(
            *sides, len(spellings.target_letters), _PARTNERS, _LEAST_DICE, _LEAST_PAIRS
        )
        links = _links(
            folded, targets, lexicon if general is None else np.hstack([lexicon, general])
        )
        return cls(sources, targets, links, keys, lexicon, spellings, Index.of(_bare(folded), rows))

    def similar(self, queries: Ragged, barred: np.ndarray | None = None) -> Similar:
        """Each query's best candidates. None shares any of its `barred` keys (sides, queries)."""
        queries = _bare(queries.through(self.spellings.folded))
        owners, rows, shares = self.index.candidates(queries, len(self.sources))
        own, theirs = queries.lengths[owners], self.sources.lengths_of(rows) - 1
        shares *= np.minimum(1, 2 * own / (own + theirs).clip(1))
        for side, keys in enumerate(() if barred is None else barred):
            shares[self.keys[side, rows] == keys[owners]] = 0
        packed: np.ndarray = owners << 48 | (2**15 * (1 - shares)).astype(np.int64) << 32
        packed |= len(rows) - np.arange(len(rows))  # so the later of two equals comes first
        packed.sort()
        best = len(rows) - (packed[places_among_equals(owners) < _COMPARED] & (2**32 - 1))
        best = best[shares[best] > 0]
        owners, rows = owners[best], rows[best]
        asked = _as_strings(queries)
        found = _as_strings(_bare(self.sources.take(rows).through(self.spellings.folded)))
        edits = cpdist(
            [asked[each] for each in owners.tolist()],
            found,
            scorer=Levenshtein.normalized_similarity,
        )
        return Similar(owners, rows, (edits + shares[best]) / 2)


def _bare(sentences: Ragged) -> Ragged:
    values = np.delete(sentences.values, sentences.starts[1:] - 1)
    return Ragged(values, sentences.starts - np.arange(len(sentences.starts)))


def _as_strings(sentences: Ragged) -> list[str]:
    """A character for each token."""
    codes = sentences.values % (0x110000 - _PAST_THE_SURROGATES) + _PAST_THE_SURROGATES
    text, starts = codes.astype("<u4").tobytes().decode("utf-32-le"), sentences.starts.tolist()
    return [text[start:end] for start, end in zip(starts, starts[1:], strict=False)]


def _links(sources: Ragged, targets: Ragged, lexicon: np.ndarray) -> np.ndarray:
    """Each target token's best partner among those that its own source has, or -1."""
    links = np.full(len(targets.values), -1, np.int32)
    lots = zip(sources.pieces(ROWS_AT_ONCE), targets.pieces(ROWS_AT_ONCE), strict=True)
    for (first, given), (_, wanted) in lots:
        present = sorted_distinct(given.owners << 32 | given.values)
        owners, own = wanted.owners << 32, links[targets.starts[first] :][: len(wanted.values)]
        for column in lexicon.T:
            partner = column[wanted.values]
            open_ = np.flatnonzero((own < 0) & (partner >= len(SPECIAL_SYMBOLS)))
            found = open_[look_up(present, owners[open_] | partner[open_])[1]]
            own[found] = partner[found]
    return links
