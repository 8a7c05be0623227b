"""sacreBLEU's metrics as counts for each sentence, which can be summed, resampled and compared."""

import unicodedata
from collections.abc import Sequence
from itertools import chain
from typing import Any

from sacrebleu import BLEU, CHRF

from ..text.invisible import visible
from ..text.scripts import bleu_tokenizer_for

LONGEST_NGRAM = 4
RANKING_SHARE = 0.1  # of the references; n-grams that fewer have would rank systems by chance
SMALLEST_RANKING_BLEU = 5.0  # below it, a few lucky phrases decide

Counts = list[Any]


def as_seen(text: str) -> str:
    """Texts that look the same must score the same."""
    return text if text.isascii() else unicodedata.normalize("NFC", visible(text))


def ngram_order(lengths: Sequence[int], share: float = 0.0) -> int:
    """4, or less if no more than this `share` of the references, of these `lengths`, is so long."""
    orders = range(LONGEST_NGRAM, 0, -1)
    return next((n for n in orders if sum(k >= n for k in lengths) > share * len(lengths)), 1)


class Metric:
    """The only caller of sacreBLEU's private methods: its public ones count again for each use."""

    def __init__(self, metric: Any) -> None:
        self._metric = metric

    def counts(self, hypotheses: Sequence[str]) -> list[Counts]:
        return self._metric._extract_corpus_statistics(list(map(as_seen, hypotheses)), None)

    def counts_at(self, row: int, hypothesis: str) -> Counts:
        prepared = self._metric._preprocess_segment(as_seen(hypothesis))
        return self._metric._compute_segment_statistics(prepared, self._metric._ref_cache[row])

    def from_sums(self, sums: Counts) -> float:
        return self._metric._compute_score_from_stats(sums).score

    def from_counts(self, counts: Sequence[Counts]) -> float:
        return self.from_sums(list(map(sum, zip(*counts, strict=True))))

    def score(self, hypotheses: Sequence[str]) -> float:
        return self.from_counts(self.counts(hypotheses))

    @property
    def signature(self) -> str:
        return str(self._metric.get_signature())


class Chrf(Metric):
    def __init__(self, references: Sequence[Sequence[str]], lowercase: bool = False) -> None:
        super().__init__(CHRF(lowercase=lowercase, references=_given(references)))


class Bleu(Metric):
    def __init__(
        self,
        references: Sequence[Sequence[str]],
        lowercase: bool = False,
        tokenizer: str = "",
        share: float = 0.0,
    ) -> None:
        """`share` is as for `ngram_order`."""
        self.tokenizer = tokenizer or bleu_tokenizer_for(chain(*references))
        self._tokenize = BLEU(tokenize=self.tokenizer).tokenizer
        lengths = [len(self.tokens(text)) for text in chain(*references) if text.strip()]
        self.order = ngram_order(lengths, share)
        super().__init__(
            BLEU(
                lowercase,
                force=True,
                tokenize=self.tokenizer,
                max_ngram_order=self.order,
                references=_given(references),
            )
        )

    @classmethod
    def for_ranking(cls, references: Sequence[str]) -> "Bleu":
        return cls([references], share=RANKING_SHARE)

    def tokens(self, text: str) -> list[str]:
        return self._tokenize(as_seen(text).rstrip()).split()

    @property
    def signature(self) -> str:
        return super().signature + f"|order:{self.order}" * (self.order < LONGEST_NGRAM)


def _given(references: Sequence[Sequence[str]]) -> Any:
    """A blank is no reference. As one it would be the closest in length to any short output."""
    by_sentence = []
    for texts in zip(*references, strict=True):
        kept: list[str | None] = [text for text in map(as_seen, texts) if text.strip()] or [""]
        by_sentence.append(kept + [None] * (len(texts) - len(kept)))
    return [stream for stream in zip(*by_sentence, strict=True) if set(stream) != {None}]
