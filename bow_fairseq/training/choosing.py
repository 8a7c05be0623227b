"""Choosing, on the validation pairs, which weights a model keeps and how it takes a line."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from ..evaluation.metrics import SMALLEST_RANKING_BLEU, Bleu, Chrf, Counts, Metric
from ..evaluation.significance import paired_bootstrap
from ..files.reading import read_lines
from ..memory.reuse import Lookup, commonest
from ..storage.export import average
from ..storage.model_folder import Model
from ..text.sentences import sentence_spans
from ..text.tokenizer import Tokenizer
from ..translation.translator import Translator
from ..translation.wording import Wording
from .clock import Clock
from .workplace import VALIDATION_TEXT

_KEPT_FOR_THE_LENGTH_RULE = 2  # greedy searches' time
_PARAGRAPHS = 0.1  # of the lines; if fewer hold several sentences, a gain on them is chance
_FEWEST_REPEATED = 20
_NEAR = 0.15  # of the best score; a checkpoint further behind is likely to spoil an average
_CHANCE = 0.2  # two-sided. The best of a dozen tries often wins on a few sentences by luck


class Candidate(NamedTuple):
    model: Model
    averaged: int  # checkpoints; none for the starting weights
    score: float  # by the judge's metric
    counts: list[Counts]
    texts: list[str]


class Judge:
    def __init__(self, device: str) -> None:
        text = list(read_lines(VALIDATION_TEXT))
        self.sources, self.references = text[::2], text[1::2]
        self.bleu = Bleu.for_ranking(self.references)
        self._device = device
        self._metric: Metric | None = None
        self.seconds = 0.0  # that the last candidate took

    @cached_property
    def chrf(self) -> Chrf:
        return Chrf([self.references])

    @property
    def metric(self) -> Metric:
        """chrF, if the first candidate's BLEU was too small to rank by."""
        return self._metric or self.bleu

    def translator(self, model: Model) -> Translator:
        return Translator(model, self._device, wording_for=partial(Wording, validating=True))

    def scored(self, model: Model, averaged: int) -> Candidate:
        start = time.monotonic()
        texts = self.translator(model).translate(self.sources, beam=1)
        if not self._metric:
            self._metric = (
                self.chrf if self.bleu.score(texts) < SMALLEST_RANKING_BLEU else self.bleu
            )
        counts = self.metric.counts(texts)
        self.seconds = time.monotonic() - start
        return Candidate(model, averaged, self.metric.from_counts(counts), counts, texts)

    def has_paragraphs(self, source: Tokenizer) -> bool:
        several = sum(len(sentence_spans(line, source.knows)) > 1 for line in self.sources)
        return several >= _PARAGRAPHS * len(self.sources)

    def clearly_prefers(self, new: list[Counts], old: list[Counts]) -> bool:
        _, test = paired_bootstrap([old, new], self.metric.from_sums)
        gains = self.metric.from_counts(new) > self.metric.from_counts(old)
        return gains and (test.p_value or 0) < _CHANCE

    def allows_reuse(self, candidate: Candidate, held_out: bool) -> bool:
        """Unless the model clearly beats the corpus on the validation sources that stand in it.
        Those that were `held_out` of it count only with their other translations."""
        model, own, stored = candidate.model, [], []
        if not model.memory:
            return True
        for row, (source, reference) in enumerate(zip(self.sources, self.references, strict=True)):
            pairs = list(Lookup(source, model.working_conventions).equals(model.memory.texts))
            for itself in [each for each in pairs if each.target == reference][: int(held_out)]:
                pairs.remove(itself)
            if found := commonest(pairs):
                own.append(candidate.counts[row])
                stored.append(self.metric.counts_at(row, found.text))
        return len(own) < _FEWEST_REPEATED or not self.clearly_prefers(own, stored)


def near_the_best(scores: Mapping[Path, float]) -> list[Path]:
    top = max(scores.values())
    return [path for path, score in scores.items() if top - score <= _NEAR * abs(top)]


def best_average(
    scores: Mapping[Path, float],
    tokenizers: Sequence[Tokenizer],
    around: Mapping[str, Any],
    judge: Judge,
    clock: Clock,
) -> Candidate:
    """Of those that there is time to try. Each model gets the fields in `around`."""
    ranked, near = list(scores), len(near_the_best(scores))

    def averaged(count: int) -> Candidate:
        network = average(ranked[:count], *tokenizers).network
        return judge.scored(replace(best.model, network=network), count)

    def rivals() -> Iterator[Candidate]:
        if best.model.memory and best.model.network.config.bow_memory:
            yield judge.scored(replace(best.model, consults_corpus=False), best.averaged)
        if judge.has_paragraphs(tokenizers[0]):
            yield judge.scored(replace(best.model, whole_lines=True), best.averaged)
        for count in sorted(range(1, len(ranked) + 1), key=lambda count: abs(count - near))[1:]:
            yield averaged(count)

    first = replace(average(ranked[:near], *tokenizers), whole_lines=False, **around)
    best, others = judge.scored(first, near), rivals()
    while clock.spare() > (1 + _KEPT_FOR_THE_LENGTH_RULE) * judge.seconds and (
        rival := next(others, None)
    ):
        best = max(best, rival, key=attrgetter("score"))
    return best
