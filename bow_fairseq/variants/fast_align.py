"""P(source | target) by fast_align's model: IBM-2 with a prior for the diagonal.

All of a variant's models come from one run of EM, whose last counts are summed for each
subset, and one lookup scores a word pair in all of them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from .sentences import Bitext, places_within, starts_of, sums_within
from .table import Table, pair_keys

ITERATIONS = 5
TENSION = 4.0
EMPTY_WORD = 0.08  # the chance that a source word translates nothing
FLOOR = 1e-7  # for a source word that nothing explains
SMALLEST_KEPT = 1e-4
_LINKS_AT_ONCE = 2**18


class _Links(NamedTuple):
    """Every source word with every word of its target, the empty one first."""

    keys: np.ndarray  # (target word, source word)
    priors: np.ndarray
    widths: np.ndarray  # for each source word, its number of links

    @classmethod
    def of(cls, pairs: Bitext) -> "_Links":
        source, target = pairs.source, pairs.target.after_boundary()
        widths = target.lengths.repeat(source.lengths)
        places = starts_of(target.lengths).repeat(source.lengths).repeat(widths)
        places += places_within(widths)
        along_source, along_target = (
            ((places_within(lengths) + offset) / total.clip(1).repeat(lengths)).astype(np.float32)
            for lengths, offset, total in (
                (source.lengths, 1, source.lengths),
                (target.lengths, 0, pairs.target.lengths),
            )
        )
        priors = np.exp(-TENSION * abs(along_target[places] - along_source.repeat(widths)))
        priors[starts_of(widths)] = 0
        priors *= ((1 - EMPTY_WORD) / sums_within(priors, widths).clip(FLOOR)).repeat(widths)
        priors[starts_of(widths)] = EMPTY_WORD
        return cls(pair_keys(target.ids[places], source.ids.repeat(widths)), priors, widths)


def count_links(pairs: Bitext) -> np.ndarray:
    return pairs.source.lengths * (pairs.target.lengths + 1)


def _batches(pairs: Bitext) -> list[np.ndarray]:
    batch = count_links(pairs).cumsum() // _LINKS_AT_ONCE
    return np.split(np.arange(len(pairs)), np.flatnonzero(np.diff(batch)) + 1)


class _Batch(NamedTuple):
    rows: np.ndarray
    entries: np.ndarray  # the distinct word pairs: as keys, and later as places in the table
    links: _Links  # its keys are places in `entries`

    def expected_links(self, table: np.ndarray) -> np.ndarray:
        joint = table[self.entries][self.links.keys] * self.links.priors
        return joint / sums_within(joint, self.links.widths).repeat(self.links.widths)


def _indexed(pairs: Bitext) -> Iterator[_Batch]:
    for rows in _batches(pairs):
        links = _Links.of(pairs.take(rows))
        entries, places = np.unique(links.keys, return_inverse=True)
        yield _Batch(rows, entries, links._replace(keys=places.astype(np.int32)))


class FastAligners(NamedTuple):
    translations: Table
    length_ratios: np.ndarray  # (models,): source words for each target word

    @classmethod
    def train(cls, pairs: Bitext, subsets: np.ndarray) -> "FastAligners":
        batches = list(_indexed(pairs))
        keys = np.concatenate([batch.entries for batch in batches])
        keys.sort()
        keys = keys[np.append(True, keys[1:] != keys[:-1])]
        batches = [each._replace(entries=keys.searchsorted(each.entries)) for each in batches]
        given = keys >> 32

        def maximised(table: np.ndarray, subsets: np.ndarray) -> Iterator[np.ndarray]:
            counts = np.zeros((len(subsets), len(keys)), np.float32)
            for batch in batches:
                expected, links = batch.expected_links(table), sizes[batch.rows]
                for own, subset in zip(counts, subsets, strict=True):
                    weights = expected * subset[batch.rows].repeat(links)
                    own[batch.entries] += np.bincount(batch.links.keys, weights)
            return (own / np.bincount(given, own).clip(FLOOR)[given] for own in counts)

        sizes, table = count_links(pairs), np.ones(len(keys))
        for _ in range(ITERATIONS - 1):
            (table,) = maximised(table, np.ones((1, len(pairs)), bool))
        kept = table >= SMALLEST_KEPT
        translations = Table.filled(keys[kept], len(subsets), 0)
        for model, own in enumerate(maximised(table, subsets)):
            translations.values[:-1, model] = own[kept]
        words = (subsets @ side.lengths + 1 for side in (pairs.source, pairs.target))
        return cls(translations, np.divide(*words))

    def log_probs(self, pairs: Bitext) -> np.ndarray:
        """(pairs, models), summed over all alignments, with a Poisson length."""
        words = np.concatenate([self._words(pairs.take(rows)) for rows in _batches(pairs)])
        length = pairs.source.lengths[:, None]
        mean = 0.05 + pairs.target.lengths[:, None] * self.length_ratios
        return words + length * np.log(mean) - mean - gammaln(length + 1)

    def word_chances(self, pairs: Bitext, models: np.ndarray) -> np.ndarray:
        """Of each source word, by the one of `models` that its pair is given."""
        chances = []
        for rows in _batches(pairs):
            some = pairs.take(rows)
            own = models[rows].repeat(some.source.lengths)
            chances.append(self._chances(some)[np.arange(len(own)), own])
        return np.concatenate(chances)

    def _words(self, pairs: Bitext) -> np.ndarray:
        return sums_within(np.log(self._chances(pairs) + FLOOR, dtype=float), pairs.source.lengths)

    def _chances(self, pairs: Bitext) -> np.ndarray:
        links = _Links.of(pairs)
        # A row of the sparse matrix weighs one source word's entries, in all models at once.
        entries, places = np.unique(links.keys, return_inverse=True)
        ends = np.append(0, links.widths.cumsum())
        weights = csr_array((links.priors, places, ends), (len(links.widths), len(entries)))
        return weights @ self.translations.at(entries)
