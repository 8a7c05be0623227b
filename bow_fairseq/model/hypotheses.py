"""What a search found: its steps, traced back into finished hypotheses, and their ranking."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..symbols import EOS, PAD
from .ensemble import Decoding


class Hypotheses(NamedTuple):
    """Each sentence's finished hypotheses. A length of 0 marks an unused place."""

    tokens: Tensor  # (batch, beam, longest), end-of-sentence included, then padding
    log_probs: Tensor  # (batch, beam, longest)
    lengths: Tensor  # (batch, beam)
    scores: Tensor  # (batch, beam)
    spellings: Tensor | None = None  # like `tokens`: the demanded one that begins there, or -1

    def ranked(self, length_penalty: float, decoding: Decoding) -> "Hypotheses":
        """Best first, by their final scores, and with the search's rewards taken back."""
        tokens, log_probs, lengths, final, spellings = self
        if decoding.constraints:
            tokens, log_probs, spellings = decoding.constraints.settle(tokens, log_probs)
            final = log_probs.sum(2)
        if decoding.coverage:
            log_probs, costs, power = decoding.coverage.settle(tokens, log_probs)
            final, length_penalty = log_probs.sum(2) - costs, power * length_penalty
        scores = (final / lengths.float() ** length_penalty).masked_fill(lengths == 0, -math.inf)
        scores, order = scores.sort(descending=True, stable=True)
        rows = torch.arange(len(order), device=order.device)[:, None]
        tokens, log_probs, lengths = (each[rows, order] for each in (tokens, log_probs, lengths))
        spellings = None if spellings is None else spellings[rows, order]
        return Hypotheses(tokens, log_probs, lengths, scores, spellings)


class History:
    """An entry for each step: the hypotheses that ended there, and those that went on."""

    COLUMNS = 6

    def __init__(self, sentences: int, beam: int) -> None:
        self._shape = sentences, beam
        self._runs: list[tuple[np.ndarray, list[Tensor]]] = [(np.arange(sentences), [])]

    @staticmethod
    def entry(*columns: Tensor) -> Tensor:
        """Of the leaders, whether each ended, its parent and its total; of those that go on,
        parent, word and total. As float32, which is exact for any dictionary's indices."""
        return torch.stack(columns, 1).float()

    def add(self, entry: Tensor) -> None:
        self._runs[-1][1].append(entry)

    def keep_sentences(self, kept: Tensor) -> None:
        self._runs.append((self._runs[-1][0][kept.cpu().numpy()], []))

    def _columns(self) -> np.ndarray:
        """(columns, steps, sentences, beam)"""
        steps = sum(len(entries) for _, entries in self._runs)
        table, step = np.zeros((self.COLUMNS, steps, *self._shape), np.float32), 0
        for sentences, entries in self._runs:
            if entries:
                run = torch.stack(entries).cpu().numpy().transpose(2, 0, 1, 3)
                table[:, step : step + len(entries), sentences, : run.shape[3]] = run
                step += len(entries)
        return table

    def hypotheses(self, device: torch.device) -> Hypotheses:
        """In the order in which they ended, each with its total as its score."""
        ended, last_parents, last_totals, parents, words, totals = self._columns()
        sentence, last, rank = ended.transpose(1, 0, 2).nonzero()
        place = np.arange(len(sentence)) - np.searchsorted(sentence, sentence)
        longest = last.max(initial=0) + 1
        path = np.zeros((longest, len(sentence)), np.int64)  # where each was among the beams
        first = sentence * self._shape[1]
        at = first + last_parents[last, sentence, rank].astype(np.int64)
        for step in range(longest - 2, -1, -1):
            path[step] = at
            at = np.where(step < last, first + parents[step].take(at).astype(np.int64), at)
        steps = np.arange(longest)[:, None]
        path += steps * ended[0].size
        final = last_totals[last, sentence, rank]
        said = np.where(steps < last, words.take(path), np.where(steps == last, EOS, PAD))
        running = np.where(steps < last, totals.take(path), final)
        log_probs = np.diff(running, axis=0, prepend=np.float32(0))

        def placed(values: np.ndarray, unused: float) -> Tensor:
            table = np.full((*self._shape, *values.shape[1:]), unused, values.dtype)
            table[sentence, place] = values
            return torch.from_numpy(table).to(device)

        tokens = placed(said.T.astype(np.int64), PAD)
        return Hypotheses(tokens, placed(log_probs.T, 0), placed(last + 1, 0), placed(final, 0))
