"""A batch's nearest pairs, and the table of their target tokens that a network is given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..symbols import DECILES, PAD, RANKS, Support, Trait
from .pairs import Pairs
from .ragged import Ragged, look_up, places_among_equals, runs

_LEAST_SIMILARITY = 0.15
_CLOSE = 6  # a decile of similarity, with the bonus
_MOST_TOKENS = 120
_TOKENS_A_SOURCE_TOKEN = 5
_QUERIES_AT_ONCE = 1024


class Tier(NamedTuple):
    pairs: Pairs
    bonus: float = 0.0  # added to its similarities


class Nearest(NamedTuple):
    """Each (queries, ranks), the most similar first."""

    tiers: np.ndarray
    rows: np.ndarray  # -1 where there is none
    deciles: np.ndarray

    @classmethod
    def none(cls, queries: int) -> "Nearest":
        shape = queries, RANKS
        return cls(np.zeros(shape, np.int8), np.full(shape, -1, np.int32), np.zeros(shape, np.int8))


def nearest(tiers: Sequence[Tier], queries: Ragged, barred: np.ndarray | None = None) -> Nearest:
    """Of equally similar pairs, an earlier tier's comes first."""
    best = Nearest.none(len(queries))
    for first, some in queries.pieces(_QUERIES_AT_ONCE) if tiers else ():
        keys = None if barred is None else barred[:, first : first + len(some)]
        found = [tier.pairs.similar(some, keys) for tier in tiers]
        numbers = np.repeat(np.arange(len(tiers)), [len(each.rows) for each in found])
        owners, rows, similarities = map(np.concatenate, zip(*found, strict=True))
        order = np.flatnonzero(similarities >= _LEAST_SIMILARITY)
        similarities += np.array([tier.bonus for tier in tiers])[numbers]
        order = order[np.lexsort((-similarities[order], owners[order]))]
        ranks = places_among_equals(owners[order])
        order, ranks = order[ranks < RANKS], ranks[ranks < RANKS]
        at = first + owners[order], ranks
        best.tiers[at], best.rows[at] = numbers[order], rows[order]
        best.deciles[at] = (DECILES * similarities[order]).clip(max=DECILES - 1)
    return _outranked(best, tiers) if any(tier.bonus for tier in tiers) else best


def _outranked(found: Nearest, tiers: Sequence[Tier]) -> Nearest:
    """One close pair with a bonus would be outvoted by five without, so it takes their places."""
    favoured = np.array([bool(tier.bonus) for tier in tiers])[found.tiers] & (found.rows >= 0)
    taken = favoured[:, :1] & (found.deciles[:, :1] >= _CLOSE) & ~favoured
    return Nearest(*(np.where(taken, each[:, :1], each) for each in found))


def table_of(tiers: Sequence[Tier], queries: Ragged, found: Nearest) -> np.ndarray:
    """(queries, tokens, traits): the neighbours' translations one after another, then padding."""
    lengths = np.zeros(found.rows.shape, np.int64)
    chosen = [(found.tiers == number) & (found.rows >= 0) for number in range(len(tiers))]
    for tier, own in zip(tiers, chosen, strict=True):
        lengths[own] = tier.pairs.targets.lengths_of(found.rows[own])
    # A long sentence still gets the whole of one neighbour of its own length.
    room = np.minimum(_TOKENS_A_SOURCE_TOKEN * queries.lengths + 10, _MOST_TOKENS)
    room = np.maximum(room, 2 * queries.lengths)
    starts = lengths.cumsum(1) - lengths
    lengths = (room[:, None] - starts).clip(0, lengths)
    table = np.full((len(queries), lengths.sum(1).max(initial=1), len(Trait)), PAD)
    for tier, own in zip(tiers, chosen, strict=True):
        pairs, counts = tier.pairs, lengths[own]
        owners, ranks = (np.repeat(each, counts) for each in own.nonzero())
        tokens = runs(pairs.targets.starts[found.rows[own]], counts)
        links = pairs.links[tokens]
        positions = _positions(queries.through(pairs.spellings.folded), owners, links)
        support = np.where(positions < 0, Support.STALE, Support.SHARED)
        traits = {
            Trait.WORD: pairs.targets.values[tokens],
            Trait.RANK: ranks,
            Trait.DECILE: found.deciles[owners, ranks],
            Trait.SUPPORT: np.where(links < 0, Support.UNKNOWN, support),
            Trait.POSITION: positions.clip(0),
        }
        table[owners, runs(starts[own], counts)] = np.stack([traits[each] for each in Trait], 1)
    return table


def _positions(sentences: Ragged, rows: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Where each of `rows` first has the word beside it, or -1."""
    packed = sentences.owners << 32 | sentences.values
    order = np.argsort(packed, kind="stable")
    places, present = look_up(packed[order], rows << 32 | words)
    return np.where(present, order[places] - sentences.starts[rows], -1)
