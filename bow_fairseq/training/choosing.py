"""Choosing, on the validation pairs, which weights a model keeps and how it takes a line."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from ..evaluation.metrics import Bleu, Counts
from ..evaluation.significance import paired_bootstrap
from ..files.reading import read_lines
from ..storage.export import average
from ..storage.model_folder import Model
from ..text.conventions import Conventions
from ..text.sentences import sentence_spans
from ..text.tokenizer import Tokenizer
from ..translation.translator import Translator
from .clock import Clock
from .workplace import VALIDATION_TEXT

_SAVING_SECONDS = 1.0
_PARAGRAPHS = 0.1  # of the lines; if fewer hold several sentences, a gain on them is chance
_CHANCE = 0.2  # two-sided. The best of a dozen tries often wins on a few sentences by luck


class Candidate(NamedTuple):
    model: Model
    averaged: int  # checkpoints; none for the starting weights
    bleu: float
    counts: list[Counts]


class Judge:
    def __init__(self, device: str) -> None:
        text = list(read_lines(VALIDATION_TEXT))
        self.sources, self.bleu = text[::2], Bleu.for_ranking(text[1::2])
        self._device = device
        self.seconds = 0.0  # that the last candidate took

    def scored(self, model: Model, averaged: int) -> Candidate:
        start = time.monotonic()
        counts = self.bleu.counts(Translator(model, self._device).translate(self.sources, beam=1))
        self.seconds = time.monotonic() - start
        return Candidate(model, averaged, round(self.bleu.from_counts(counts), 2), counts)

    def has_paragraphs(self, source: Tokenizer) -> bool:
        several = sum(len(sentence_spans(line, source.knows)) > 1 for line in self.sources)
        return several >= _PARAGRAPHS * len(self.sources)

    def clearly_prefers(self, new: Candidate, old: Candidate) -> bool:
        _, test = paired_bootstrap([old.counts, new.counts], self.bleu.from_sums)
        return new.bleu > old.bleu and (test.p_value or 0) < _CHANCE


def best_average(
    ranked: Sequence[Path],
    tokenizers: Sequence[Tokenizer],
    conventions: Conventions | None,
    judge: Judge,
    clock: Clock,
) -> Candidate:
    """Of those that there is time to try."""

    def averaged(count: int, whole_lines: bool | None) -> Candidate:
        model = average(ranked[:count], *tokenizers)
        return judge.scored(replace(model, whole_lines=whole_lines, conventions=conventions), count)

    def rivals() -> Iterator[Candidate]:
        if judge.has_paragraphs(tokenizers[0]):
            yield averaged(len(ranked), whole_lines=True)
        for count in range(1, len(ranked)):  # averaging helps only if they are near each other
            yield averaged(count, best.model.whole_lines)

    best, others = averaged(len(ranked), whole_lines=False), rivals()
    while clock.left() > judge.seconds + _SAVING_SECONDS and (rival := next(others, None)):
        best = max(best, rival, key=attrgetter("bleu"))
    return best
