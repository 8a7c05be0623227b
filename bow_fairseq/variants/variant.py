"""What is learned from one variant's corpus: n pairs of a translation and a language model."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..errors import UserError
from .fast_align import FastAligners, count_links
from .language_model import LanguageModels
from .sentences import Bitext

FOLDS = 10
LONGEST_ALIGNED = 200  # words on a side: where IBM-4 stops
MOST_LINKS = 100_000_000  # an aligner learns from a sample of a larger corpus


class Aligners(Protocol):
    def log_probs(self, pairs: Bitext) -> np.ndarray: ...


def aligners_named(name: str) -> Any:
    if name == "fast":
        return FastAligners
    try:
        from .ibm4 import Ibm4Aligners
    except ModuleNotFoundError:
        raise UserError(
            "the ibm4 aligner needs Thot, which is the extra `ibm4`: "
            'run `pip install ".[ibm4]"` in the checkout, or `pip install sil-thot`'
        ) from None
    return Ibm4Aligners


def all_but_one_fold(sentences: int) -> np.ndarray:
    return np.arange(sentences) % FOLDS != np.arange(FOLDS)[:, None]


class Scores(NamedTuple):
    """Natural logarithms; the last axis has a place for each fold's models."""

    translation: np.ndarray  # P(source | hypothesis)
    language: np.ndarray  # P(hypothesis)


@dataclass(frozen=True)
class VariantModels:
    aligners: Aligners
    target: LanguageModels
    source: LanguageModels  # one, from the whole corpus, for telling variants apart

    @classmethod
    def train(cls, corpus: Bitext, aligner: str) -> "VariantModels":
        subsets = all_but_one_fold(len(corpus))
        shuffled = np.random.default_rng(0).permutation(len(corpus))
        links = count_links(corpus).clip(max=LONGEST_ALIGNED**2)[shuffled].cumsum()
        rows = np.sort(shuffled[links <= MOST_LINKS])
        return cls(
            aligners_named(aligner).train(corpus.take(rows, LONGEST_ALIGNED), subsets[:, rows]),
            LanguageModels.train(corpus.target, subsets),
            LanguageModels.train(corpus.source, np.ones((1, len(corpus)), bool)),
        )

    def score(self, pairs: Bitext) -> Scores:
        cut = pairs.take(np.arange(len(pairs)), LONGEST_ALIGNED)
        return Scores(self.aligners.log_probs(cut), self.target.log_probs(pairs.target))
