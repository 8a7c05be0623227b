"""How variant corpora differ (Paul and Sumita 2006, table 1)."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ..errors import UserError
from ..text.scripts import is_unspaced
from .sentences import Bitext, Sentences, Words

TYPICAL_WORDS = 10
_PRIOR_WORDS = 500  # the weight of all corpora's frequencies in each one's own
_LEAST_Z = 1.96


@dataclass(frozen=True)
class Side:
    unit: str  # "words", or "characters" for text that is mostly unspaced
    tokens: int
    types: int
    mean_length: float
    typical: list[str]  # most typical first


@dataclass(frozen=True)
class Variant:
    sentences: int
    source: Side
    target: Side


@dataclass(frozen=True)
class Overlap:
    """How much of `variant` is also in `other`. Shares are percentages of its distinct items."""

    variant: str
    other: str
    shared_sources: int
    shared_sources_percent: float
    translated_differently: int  # shared sources for which the two have no translation in common
    shared_targets: int
    shared_targets_percent: float
    source_vocabulary_covered: float
    target_vocabulary_covered: float


@dataclass(frozen=True)
class Comparison:
    variants: dict[str, Variant]
    overlaps: list[Overlap]


def compare_variants(corpora: Mapping[str, Iterable[tuple[str, str]]]) -> Comparison:
    """Case, spacing and Unicode form make no difference; pairs with an empty side are skipped."""
    words = Words(), Words()
    texts = {name: Bitext.of(pairs, *words) for name, pairs in corpora.items()}
    for name, text in texts.items():
        if not len(text):
            raise UserError(f"the variant {name} has no pair with text on both sides")
    counts: dict[str, list[np.ndarray]] = defaultdict(list)
    hashes: dict[str, list[np.ndarray]] = defaultdict(list)
    for name, text in texts.items():
        for known, side in zip(words, (text.source, text.target), strict=True):
            counts[name].append(np.bincount(side.ids, minlength=len(known)))
            hashes[name].append(_hashes(side))
    spellings = [list(known.numbers) for known in words]
    pooled = [np.sum(each, 0) for each in zip(*counts.values(), strict=True)]
    variants = {
        name: Variant(len(text), *map(_side, counts[name], pooled, spellings, [len(text)] * 2))
        for name, text in texts.items()
    }
    overlaps = [
        Overlap(a, b, *_shared(hashes[a], hashes[b]), *map(_covered, counts[a], counts[b]))
        for a, b in permutations(texts, 2)
    ]
    return Comparison(variants, overlaps)


def _hashes(sentences: Sentences) -> np.ndarray:
    return np.fromiter((hash(each.tobytes()) for each in sentences), np.int64, len(sentences))


def _side(own: np.ndarray, pooled: np.ndarray, spelling: list[str], sentences: int) -> Side:
    tokens = int(own.sum())
    unspaced = own @ [bool(word) and is_unspaced(word[0]) for word in spelling]
    # Log-odds against the other corpora, over their standard error (Monroe et al. 2008).
    prior = _PRIOR_WORDS * (pooled + 0.01) / pooled.sum()
    here, there = own + prior, pooled - own + prior
    odds = np.log(here / (here.sum() - here)) - np.log(there / (there.sum() - there))
    z = odds / np.sqrt(1 / here + 1 / there)
    ranked = (spelling[i] for i in np.argsort(-z, kind="stable") if z[i] > _LEAST_Z)
    typical = [word for word in ranked if word[:1].isalnum()][:TYPICAL_WORDS]
    unit = "characters" if 2 * unspaced > tokens else "words"
    return Side(unit, tokens, int(np.count_nonzero(own)), tokens / sentences, typical)


def _shared(own: list[np.ndarray], other: list[np.ndarray]) -> tuple[int, float, int, int, float]:
    sources, targets = map(np.intersect1d, own, other)
    pairs = [source * 31 + target for source, target in (own, other)]
    alike = np.unique(own[0][np.isin(*pairs)])
    shares = [
        100 * len(a) / len(np.unique(b)) for a, b in zip((sources, targets), own, strict=True)
    ]
    return len(sources), shares[0], len(sources) - len(alike), len(targets), shares[1]


def _covered(own: np.ndarray, other: np.ndarray) -> float:
    return 100 * float((other[own > 0] > 0).mean())
