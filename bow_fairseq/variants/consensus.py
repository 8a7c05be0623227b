"""How alike the hypotheses for a sentence are: chrF between every two, for a batch at once."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from .sentences import Sentences, places_within, sums_within
from .table import pair_keys

_CHARACTER_ORDER = 6
_RECALL_WEIGHT = 2
LONGEST_COMPARED = 4000  # characters or words


def chrf_between(texts: Sequence[str], engines: int) -> np.ndarray:
    """(sentences, hypothesis, reference), from 0 to 1. `texts` has `engines` for each sentence."""
    bare = ["".join(text.split())[:LONGEST_COMPARED] for text in texts]
    codes = np.frombuffer("".join(bare).encode("utf-32-le", "surrogatepass"), np.uint32)
    characters = Sentences(codes, np.array([len(text) for text in bare]))
    return f_scores_between(characters, engines, _CHARACTER_ORDER, _RECALL_WEIGHT)


def f_scores_between(texts: Sentences, engines: int, order: int, beta: float) -> np.ndarray:
    """The F-score of mean precision and recall, over the n-gram orders that both texts have."""
    shared = np.stack(_shared_ngrams(texts, engines, order))
    sizes = shared.diagonal(axis1=2, axis2=3)
    orders = (np.minimum(sizes[..., None], sizes[..., None, :]) > 0).sum(0).clip(1)
    precision = (shared / sizes[..., None].clip(1)).sum(0) / orders
    recall = precision.transpose(0, 2, 1)
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall).clip(1e-12)


def _shared_ngrams(texts: Sentences, engines: int, order: int) -> list[np.ndarray]:
    sentences = len(texts) // engines
    sentence, engine = np.divmod(np.arange(len(texts)).repeat(texts.lengths), engines)
    room = texts.lengths.repeat(texts.lengths) - places_within(texts.lengths)
    # An n-gram's number is the rank of its prefix's number and its last symbol. Starting from
    # the sentence's number keeps each sentence's n-grams together.
    places, numbers, owners = np.arange(len(room)), sentence, np.arange(sentences)
    each = []
    for n in range(order):
        fitting = room[places] > n
        places = places[fitting]
        keys = pair_keys(numbers[fitting], texts.ids[places + n])
        ngrams, numbers = np.unique(keys, return_inverse=True)
        owners = owners[ngrams >> 32]
        counts = np.bincount(
            engine[places] * len(ngrams) + numbers, minlength=engines * len(ngrams)
        ).reshape(engines, len(ngrams))
        runs = np.bincount(owners, minlength=sentences)
        shared = np.empty((sentences, engines, engines), int)
        for a, b in combinations(range(engines), 2):
            shared[:, a, b] = shared[:, b, a] = sums_within(np.minimum(counts[a], counts[b]), runs)
        shared[:, range(engines), range(engines)] = (texts.lengths - n).clip(0).reshape(-1, engines)
        each.append(shared)
    return each
