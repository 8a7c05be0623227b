"""All that the rules may know about a batch of sentences and their hypotheses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .consensus import LONGEST_COMPARED, chrf_between, f_scores_between
from .sentences import Bitext, Sentences, Words
from .variant import FOLDS, Scores, VariantModels
from .weighting import Choices

MERGED = -1  # as an engine's variant: it learned from them all
_BATCH_CHARACTERS = 60_000  # its arrays stay in the cache
_WORD_ORDER = 4
_LENGTH_TOLERANCE = 3, 10  # a hypothesis is absurd from this many times the median, plus words
ROUTING_PRIOR = 3.0  # on a source's log-probability a word, where development data is silent


@dataclass(frozen=True)
class Models:
    source_words: Words
    target_words: Words
    variants: Sequence[VariantModels]

    def routes(self, sources: Sentences) -> Choices:
        """A variant's features: how usual the source is in its corpus, and which one it is."""
        usual = np.hstack([each.source.log_probs(sources) for each in self.variants])
        usual /= sources.lengths[:, None] + 1
        identity = np.broadcast_to(np.eye(usual.shape[1]), (*usual.shape, usual.shape[1]))
        return Choices(np.dstack([usual, identity]), np.ones(usual.shape, bool))


class Evidence:
    """Each kind is worked out when a rule first asks for it. Arrays start (sentences, engines)."""

    def __init__(
        self,
        models: Models,
        sources: Sequence[str],
        texts: Sequence[Sequence[str]],
        own_scores: np.ndarray,
    ) -> None:
        self.models, self.texts, self.own_scores = models, texts, own_scores
        self.shape = own_scores.shape
        self.sources = models.source_words.encode(sources)
        self._flat = [text for row in texts for text in row]
        self._hypotheses = models.target_words.encode(self._flat)
        self.lengths = self._hypotheses.lengths.reshape(self.shape)

    @cached_property
    def firsts(self) -> np.ndarray:
        """The first engine with the same text."""
        return np.array([[row.index(text) for text in row] for row in self.texts])

    @cached_property
    def scores(self) -> Scores:
        """Each (variants, sentences, engines, folds)."""
        engines = self.shape[1]
        rows = (self.firsts + engines * np.arange(len(self.texts))[:, None]).ravel()
        distinct, places = np.unique(rows, return_inverse=True)
        pairs = Bitext(self.sources.take(distinct // engines), self._hypotheses.take(distinct))
        found = np.array([variant.score(pairs) for variant in self.models.variants])
        return Scores(*found[:, :, places].reshape(-1, 2, *self.shape, FOLDS).swapaxes(0, 1))

    @cached_property
    def totals(self) -> np.ndarray:
        """The paper's scores: log P(source | hypothesis) + log P(hypothesis)."""
        return self.scores.translation + self.scores.language

    @cached_property
    def chrf(self) -> np.ndarray:
        return chrf_between(self._flat, self.shape[1])

    @cached_property
    def word_overlap(self) -> np.ndarray:
        words = Words()  # not the models', to which all unseen words are one
        texts = Sentences.of(words.learn(text)[:LONGEST_COMPARED] for text in self._flat)
        return f_scores_between(texts, self.shape[1], _WORD_ORDER, 1)

    def meant(self, present: np.ndarray) -> np.ndarray:
        """Those `present` that are empty only if their source is, unless none is."""
        return _unless_none(present, (self.lengths > 0) == (self.sources.lengths > 0)[:, None])

    def plausible(self, present: np.ndarray) -> np.ndarray:
        """Those that are `meant` and have not run away, which weights cannot be trusted to see."""
        meant, (times, more) = self.meant(present), _LENGTH_TOLERANCE
        ordered = np.sort(np.where(meant, self.lengths, np.inf))
        median = np.take_along_axis(ordered, (meant.sum(1, keepdims=True) - 1) // 2, 1)
        usual = np.maximum(median, self.sources.lengths[:, None])
        return meant & (self.lengths <= times * usual + more)

    def choices(self, present: np.ndarray, variant_of: np.ndarray, routes: np.ndarray) -> Choices:
        """The features of `feature_names`. `routes` (sentences, variants) sum to 1."""
        allowed = self.plausible(present)
        trust = np.where(variant_of == MERGED, 1, routes[:, variant_of]) * allowed
        votes = (trust / trust.sum(1, keepdims=True).clip(1e-9))[:, None]
        same = (self.firsts[:, :, None] == self.firsts[:, None]) * trust[:, None]
        translation, language = (kind.mean(-1).transpose(1, 2, 0) for kind in self.scores)
        translation = translation / (self.sources.lengths + 1)[:, None, None]
        language = language / (self.lengths + 1)[..., None]
        length = np.log1p(self.lengths)
        pooled = [
            (self.chrf * votes).sum(2),
            (self.word_overlap * votes).sum(2),
            (self.chrf * allowed[:, None]).sum(2) / allowed.sum(1, keepdims=True),
            (translation * routes[:, None]).sum(2),
            (language * routes[:, None]).sum(2),
            length,
            abs(length - (length * votes[:, 0]).sum(1, keepdims=True)),
            trust,
            self.own_scores,
        ]
        features = np.dstack([*pooled, same, self.word_overlap * trust[:, None]])
        return Choices(features * allowed[..., None], allowed)


def batches(
    models: Models, rows: Iterable[tuple[str, Sequence[str], Sequence[float]]]
) -> Iterator[Evidence]:
    """From each sentence's source, hypotheses and their engines' own scores."""

    def evidence() -> Evidence:
        sources, texts, own_scores = zip(*batch, strict=True)
        return Evidence(models, sources, texts, np.array(own_scores, float))

    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += sum(len(text) + 20 for text in (row[0], *row[1]))
        if size >= _BATCH_CHARACTERS:
            yield evidence()
            batch, size = [], 0
    if batch:
        yield evidence()


def feature_names(engines: int) -> list[str]:
    """Those of `Evidence.choices`. The last two come once for each engine."""
    pooled = ["consensus"] * 3 + ["translation model", "language model", "length", "length"]
    return [*pooled, "variant", "own score", *["engine"] * engines, *["consensus"] * engines]


def _unless_none(present: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    both = present & wanted
    return np.where(both.any(1, keepdims=True), both, present)
