"""An inverted index, which finds the sentences that share a query's rarest words and word pairs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .ragged import Ragged, firsts, look_up, runs

ROWS_AT_ONCE = 16_384
_POSTINGS_READ = 1000  # for a query, so that its cost does not grow with the corpus
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_WEIGHT_BITS, _ROW_BITS = 12, 32
_WEIGHT_STEPS = 100  # a nat
_ROW_MASK = 2**_ROW_BITS - 1


class Candidates(NamedTuple):
    queries: np.ndarray  # ascending
    rows: np.ndarray
    shares: np.ndarray  # of the query's weight


def mixed(values: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each."""
    values = (values.astype(np.uint64) + np.uint64(1)) * _MIXER
    return (values ^ values >> np.uint64(29)) * _MIXER


def _features(sentences: Ragged, rows: np.ndarray) -> np.ndarray:
    """Each sentence's words, word pairs and whole, once each, as a 32-bit hash above its row."""
    words, owners = sentences.values.astype(np.uint64), rows[sentences.owners]
    single, joined = mixed(words), owners[1:] == owners[:-1]
    pairs = mixed(single[:-1] + words[1:])[joined]
    hashes = np.concatenate([single, pairs, mixed(Ragged(single, sentences.starts).sums())])
    owners = np.concatenate([owners, owners[1:][joined], rows]).astype(np.uint64)
    packed = hashes & ~np.uint64(_ROW_MASK) | owners
    packed.sort()
    return packed[firsts(packed)]


def _halves(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    both = packed.astype("<u8", copy=False).view("<u4")
    return both[1::2], both[::2]


@dataclass(frozen=True)
class Index:
    features: np.ndarray  # ascending
    postings: Ragged  # for each feature, the rows that have it

    @classmethod
    def of(cls, sentences: Ragged, rows: np.ndarray) -> "Index":
        """Of those `rows` only."""
        packed, end = np.empty(2 * sentences.lengths_of(rows).sum() + len(rows), np.uint64), 0
        for first in range(0, len(rows), ROWS_AT_ONCE):
            some = rows[first : first + ROWS_AT_ONCE]
            found = _features(sentences.take(some), some)
            packed[end : end + len(found)], end = found, end + len(found)
        packed[:end].sort()
        features, postings = _halves(packed[:end])
        starts = np.flatnonzero(firsts(features))
        return cls(features[starts], Ragged(postings.copy(), np.append(starts, end)))

    def candidates(self, queries: Ragged, size: int) -> Candidates:
        """`size` is the number of sentences, against which a feature counts as rare."""
        features, owners = _halves(_features(queries, np.arange(len(queries))))
        places, known = look_up(self.features, features)
        counts = self.postings.lengths_of(places) * known if len(self.features) else places
        order = np.lexsort((counts, owners))
        owners, places, counts = owners[order].astype(np.int64), places[order], counts[order]
        earlier = counts.cumsum() - counts
        read = (_POSTINGS_READ - earlier + earlier[np.searchsorted(owners, owners)]).clip(0, counts)
        weights = (_WEIGHT_STEPS * np.log1p(size / counts.clip(1))).astype(np.int64)
        totals = np.bincount(owners, weights * ((read > 0) | (counts == 0)), len(queries))

        # One sort of packed numbers brings together all that a query shares with a row.
        latest = self.postings.starts[places] + counts - read
        packed = self.postings.values[runs(latest, read)].astype(np.int64) << _WEIGHT_BITS
        packed |= np.repeat(owners << (_ROW_BITS + _WEIGHT_BITS) | weights, read)
        packed.sort()
        pairs = packed >> _WEIGHT_BITS
        starts = np.flatnonzero(firsts(pairs))
        shared = np.add.reduceat(packed & (2**_WEIGHT_BITS - 1), starts)
        owners, rows = pairs[starts] >> _ROW_BITS, pairs[starts] & _ROW_MASK
        return Candidates(owners, rows, shared / totals[owners])
