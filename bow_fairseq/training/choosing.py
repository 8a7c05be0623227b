"""Choosing, on the validation pairs, which weights a model keeps and how it takes a line."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..evaluation.metrics import Bleu
from ..files.reading import read_lines
from ..storage.export import average
from ..storage.model_folder import Model
from ..text.sentences import sentence_spans
from ..text.tokenizer import Tokenizer
from ..translation.translator import Translator
from .clock import Clock
from .workplace import VALIDATION_TEXT

_SAVING_SECONDS = 1.5
_PARAGRAPHS = 0.1  # of the lines; if fewer hold several sentences, a gain on them is chance


class Judge:
    def __init__(self, device: str) -> None:
        text = list(read_lines(VALIDATION_TEXT))
        self.sources, self.bleu = text[::2], Bleu.for_ranking(text[1::2])
        self._device = device
        self.seconds = 0.0  # that the last verdict took

    def scored(self, model: Model, **remarks: object) -> Model:
        start = time.monotonic()
        output = Translator(model, self._device).translate(self.sources, beam=1)
        score = round(self.bleu.score(output), 2)
        self.seconds = time.monotonic() - start
        return replace(model, training={**remarks, "validation_bleu": score})

    def has_paragraphs(self, source: Tokenizer) -> bool:
        several = sum(len(sentence_spans(line, source.knows)) > 1 for line in self.sources)
        return several >= _PARAGRAPHS * len(self.sources)


def bleu_of(model: Model) -> float:
    return model.training["validation_bleu"]


def choose_model(
    ranked: Sequence[Path],
    tokenizers: Sequence[Tokenizer],
    start: Model | None,
    judge: Judge,
    clock: Clock,
) -> Model:
    """The best candidate that there is time to try. `start` has been scored already."""

    def averaged(count: int, whole_lines: bool | None) -> Model:
        model = replace(average(ranked[:count], *tokenizers), whole_lines=whole_lines)
        return judge.scored(model, averaged=count)

    def rivals() -> Iterator[Model]:
        if judge.has_paragraphs(tokenizers[0]):
            yield averaged(len(ranked), whole_lines=True)
        for count in range(1, len(ranked)):  # averaging helps only if they are near each other
            yield averaged(count, best.whole_lines)

    best = averaged(len(ranked), whole_lines=False)
    candidates = rivals()
    while clock.left() > judge.seconds + _SAVING_SECONDS and (rival := next(candidates, None)):
        best = max(best, rival, key=bleu_of)
    return max(start, best, key=bleu_of) if start else best
