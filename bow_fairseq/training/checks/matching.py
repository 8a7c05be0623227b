"""How likely two sides are to translate each other, as learned from the corpus itself."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...variants.fast_align import FastAligners, count_links
from ...variants.sentences import Bitext, sums_within
from .slips import evidence

LONGEST = 40  # words of a side that are compared
_LINKS_LEARNED = 2_500_000
_FOLDS = 4  # a pair is judged without its own counts, or it would explain itself
_BY_CHANCE = 0.3  # of a word's probability comes from its frequency alone
_RIVALS = 4000  # pairs of neighbouring lines, which show what a mismatch looks like


class Sides(NamedTuple):
    words: Bitext
    lengths: np.ndarray  # (2, pairs), standardised


class Matcher:
    def __init__(self, sides: Sides, trusted: np.ndarray) -> None:
        """It learns from the rows `trusted`, most of which must be right."""
        self._sides = sides
        draw = np.random.default_rng(0)
        drawn = draw.permutation(trusted)
        learned = drawn[count_links(sides.words.take(drawn, LONGEST)).cumsum() <= _LINKS_LEARNED]
        pairs = sides.words.take(learned, LONGEST)
        subsets = learned % _FOLDS != np.arange(_FOLDS)[:, None]
        self._aligners = [FastAligners.train(each, subsets) for each in _both_ways(pairs)]
        self._frequencies = [
            (np.bincount(own.ids, minlength=whole.ids.max() + 1) + 0.5) / len(own.ids)
            for own, whole in (
                (pairs.source, sides.words.source),
                (pairs.target, sides.words.target),
            )
        ]
        rows = drawn[:_RIVALS]
        others = (rows + _FOLDS) % len(sides.words)  # of the same fold
        self._weights = _separating(self._features(rows, rows), self._features(rows, others))
        self.mismatches = self.odds(rows, others)

    def odds(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """In nats, that each of the rows `sources` is translated by the one in `targets`."""
        return self._features(sources, targets) @ self._weights

    def _features(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        words, lengths = self._sides
        pairs = Bitext(words.source.take(sources, LONGEST), words.target.take(targets, LONGEST))
        columns = [np.ones(len(sources)), evidence(lengths[0, sources], lengths[1, targets])]
        for aligners, frequencies, way in zip(
            self._aligners, self._frequencies, _both_ways(pairs), strict=True
        ):
            ids, sizes = way.source.ids, way.source.lengths
            chances = aligners.word_chances(way, sources % _FOLDS)
            gains = np.log(_BY_CHANCE + (1 - _BY_CHANCE) * chances / frequencies[ids])
            roots = np.sqrt(sizes.clip(1))
            columns += (
                sums_within(gains, sizes) / roots,
                sums_within(gains.clip(0, 2), sizes) / roots,
                roots,
            )
        return np.stack([*columns, _shared(pairs)], 1)


def _both_ways(pairs: Bitext) -> tuple[Bitext, Bitext]:
    return pairs, Bitext(pairs.target, pairs.source)


def _shared(pairs: Bitext) -> np.ndarray:
    """The root of the number of words that stand on both sides, as names and numbers do."""
    owners = [
        np.repeat(np.arange(len(pairs)), side.lengths) for side in (pairs.source, pairs.target)
    ]
    both = np.isin(
        owners[0] << 32 | pairs.source.ids, owners[1] << 32 | pairs.target.ids, kind="sort"
    )
    return np.sqrt(np.bincount(owners[0], both, len(pairs)))


def _separating(right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """Logistic regression by Newton's method. A right one that looks wrong may well be, so it
    loses its say."""
    rows, labels = np.concatenate([right, wrong]), np.repeat([1, 0], [len(right), len(wrong)])
    weights, ridge = np.zeros(rows.shape[1]), np.eye(rows.shape[1])
    for _ in range(15):
        chances = expit(rows @ weights)
        trust = np.where(labels, chances / (chances + 0.05 * (1 - chances)), 1)
        slope = rows.T @ (trust * (labels - chances)) - weights
        weights += np.linalg.solve((rows.T * trust * chances * (1 - chances)) @ rows + ridge, slope)
    return weights
