"""Interpolated Kneser-Ney trigram models, one for each subset of a corpus."""

from typing import NamedTuple

import numpy as np

from .sentences import BOUNDARY, Sentences, places_within, sums_within
from .table import Table, pair_keys

DISCOUNT = 0.75
_UNSEEN_COUNT = 0.5


class LanguageModels(NamedTuple):
    """P(w|uv) = trigrams + two_words · (bigrams + one_word · unigrams)."""

    trigrams: Table
    two_words: Table
    bigrams: Table
    one_word: Table
    unigrams: Table

    @classmethod
    def train(cls, text: Sentences, subsets: np.ndarray) -> "LanguageModels":
        """`subsets` (models, sentences) says which sentences each model learns from."""
        first, second, third = _trigrams(text)
        contexts, context = np.unique(pair_keys(first, second), return_inverse=True)
        trigrams, trigram = np.unique(pair_keys(context, third), return_inverse=True)
        del first, second, third, context
        their_context = trigrams >> 32
        bigrams, their_bigram = np.unique(
            pair_keys(_low(contexts[their_context]), _low(trigrams)), return_inverse=True
        )
        firsts, their_first = np.unique(bigrams >> 32, return_inverse=True)
        words, their_word = np.unique(_low(bigrams), return_inverse=True)
        defaults = (trigrams, 0), (contexts, 1), (bigrams, 0), (firsts, 1), (words, 0)
        models = cls(*(Table.filled(keys, len(subsets), default) for keys, default in defaults))
        for model, subset in enumerate(subsets):
            column = np.s_[:-1, model]
            counts = np.bincount(trigram, subset.repeat(text.lengths + 1))
            kept, passed_on = _discounted(counts, their_context)
            models.trigrams.values[column], models.two_words.values[column] = kept, passed_on
            # Shorter n-grams count the words that they follow, not their occurrences.
            counts = np.bincount(their_bigram, counts > 0)
            kept, passed_on = _discounted(counts, their_first)
            models.bigrams.values[column], models.one_word.values[column] = kept, passed_on
            counts = np.append(np.bincount(their_word, counts > 0), 0)
            models.unigrams.values[:, model] = counts.clip(_UNSEEN_COUNT) / max(counts.sum(), 1)
        return models

    def log_probs(self, text: Sentences) -> np.ndarray:
        """(sentences, models), each sentence's end included."""
        first, second, third = _trigrams(text)
        shorter = self.bigrams.at(pair_keys(second, third))
        shorter += self.one_word.at(second) * self.unigrams.at(third)
        context = self.two_words.rows(pair_keys(first, second))
        probs = self.trigrams.at(pair_keys(context, third))
        probs += self.two_words.values[context] * shorter
        return sums_within(np.log(probs, dtype=float), text.lengths + 1)


def _low(keys: np.ndarray) -> np.ndarray:
    return keys & 0xFFFFFFFF


def _trigrams(text: Sentences) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    second, lengths = text.after_boundary().ids, text.lengths + 1
    first = np.where(places_within(lengths) > 0, np.roll(second, 1), BOUNDARY)
    return first, second, np.roll(second, -1)


def _discounted(counts: np.ndarray, context: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probability that each n-gram keeps, and that which each context passes on."""
    totals = np.bincount(context, counts)
    kept = (counts - DISCOUNT).clip(0) / totals.clip(1)[context]
    return kept, 1 - np.bincount(context, kept)
