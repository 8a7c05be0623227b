"""Ranking checkpoints by their validation output, also where fairseq's BLEU cannot."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sacrebleu import BLEU
from torch import Tensor

from ..evaluation.metrics import (
    LONGEST_NGRAM,
    RANKING_SHARE,
    SMALLEST_RANKING_BLEU,
    Chrf,
    ngram_order,
)
from ..symbols import PAD

MERIT = "merit"


class Merit:
    """BLEU; or, where that is too small to rank by, chrF on a scale that stays below it."""

    def __init__(self, task: Any) -> None:
        self._task = task
        self._written: list[Tensor] = []
        self._wanted: list[Tensor] = []

    def add(self, written: Iterable[Tensor], wanted: Tensor) -> None:
        self._written += written
        self._wanted += [row[row != PAD] for row in wanted.cpu()]

    def _texts(self, rows: Iterable[Tensor]) -> list[str]:
        task = self._task
        texts = (task.tgt_dict.string(row, task.cfg.eval_bleu_remove_bpe) for row in rows)
        return [task.tokenizer.decode(text) if task.tokenizer else text for text in texts]

    def figures(self, bleu: float, meters: Mapping[str, Any]) -> dict[str, float]:
        """For all that was added since the last call. With several ranks, chrF is this one's."""
        written, references = self._written, self._texts(self._wanted)
        self._written, self._wanted = [], []
        order = ngram_order([len(text.split()) for text in references], RANKING_SHARE)
        if references and order < LONGEST_NGRAM:
            # fairseq's BLEU is 0 for every checkpoint where references lack four-word phrases.
            counts, totals, ours, theirs = (
                np.asarray(meters[f"_bleu_{name}"].sum).tolist()
                for name in ("counts", "totals", "sys_len", "ref_len")
            )
            score = BLEU.compute_bleu(counts, totals, ours, theirs, "exp", max_ngram_order=order)
            bleu = round(score.score, 2)
        if bleu >= SMALLEST_RANKING_BLEU or not references:
            return {"bleu": bleu, MERIT: bleu}
        chrf = Chrf([references]).score(self._texts(written))
        return {"bleu": bleu, MERIT: round(SMALLEST_RANKING_BLEU * chrf / 100, 4)}
