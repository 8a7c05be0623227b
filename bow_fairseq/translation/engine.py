"""One model at work on a window of lines."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import torch

from ..errors import UserError
from ..model.ensemble import Ensemble
from ..model.search import SearchOptions, beam_search, sentences_at_once
from ..storage.model_folder import Model
from ..symbols import EOS, PAD
from ..text.sentences import join_parts
from .explanation import explain
from .parts import Cutter, Sentence
from .results import Alternative, Part, Translation

_SOURCE_TOKENS_A_HYPOTHESIS = 12  # long sources make for smaller batches


@dataclass
class _Job:
    """A sentence on its way through the search."""

    sentence: Sentence
    found: list[tuple[Alternative, int]] = field(default_factory=list)  # each with its length
    part: Part | None = None


class Engine:
    def __init__(self, model: Model, device: torch.device, fast: bool) -> None:
        self._device = device
        self._model = model
        self._ensemble = Ensemble([model.network.to(device)], fast)
        self._cutter = Cutter(model)

    def translate(
        self, lines: list[str], options: SearchOptions, nbest: int, explained: bool
    ) -> list[Translation]:
        jobs: dict[str, _Job] = {}  # a sentence that is written again is searched once
        by_line = [
            [(start, jobs.setdefault(each.text, _Job(each))) for start, each in self._cutter(line)]
            for line in lines
        ]
        for batch in self._batches(jobs.values(), options.beam):
            self._search_within_memory(batch, options, nbest, explained)
        return list(map(_assemble, lines, by_line))

    def _batches(self, jobs: Iterable[_Job], beam: int) -> Iterator[list[_Job]]:
        sentences = sentences_at_once(self._device, beam)
        tokens = sentences * beam * _SOURCE_TOKENS_A_HYPOTHESIS
        batch: list[_Job] = []
        for job in sorted(jobs, key=lambda job: len(job.sentence.tokens)):
            if batch and (
                len(batch) == sentences or len(batch) * len(job.sentence.tokens) >= tokens
            ):
                yield batch
                batch = []
            batch.append(job)
        if batch:
            yield batch

    def _search_within_memory(
        self, jobs: list[_Job], options: SearchOptions, nbest: int, explained: bool
    ) -> None:
        # The retry is outside the handler, where the failed search's tensors are freed.
        with suppress(torch.OutOfMemoryError):
            return self._search(jobs, options, nbest, explained)
        if len(jobs) == 1:
            raise UserError(
                "the GPU ran out of memory on one sentence; use a narrower beam, or --device cpu"
            )
        for half in (jobs[: len(jobs) // 2], jobs[len(jobs) // 2 :]):
            self._search_within_memory(half, options, nbest, explained)
        return None

    def _search(
        self, jobs: list[_Job], options: SearchOptions, nbest: int, explained: bool
    ) -> None:
        model, symbols = self._model, self._model.target.vocabulary.symbols
        rows = [[*model.source.vocabulary.indices(job.sentence.tokens), EOS] for job in jobs]
        width = max(map(len, rows))
        padded = [row + [PAD] * (width - len(row)) for row in rows]
        source = torch.tensor(padded, device=self._device)
        started = self._ensemble.start(source, options.beam, predicting=explained)
        found = beam_search(self._ensemble, source, options, started)
        scores = found.log_probs.sum(2) / found.lengths
        ranked = (part[:, :nbest].tolist() for part in (found.tokens, found.lengths, scores))
        for job, *hypotheses in zip(jobs, *ranked, strict=True):
            job.found.clear()  # of a try that ran out of memory
            for indices, length, score in zip(*hypotheses, strict=True):
                if length:
                    text = model.target.join([symbols[index] for index in indices[: length - 1]])
                    job.found.append((Alternative(text, score), length))
        if explained:
            best = found.tokens[:, 0, : int(found.lengths[:, 0].max())]
            parts = explain(model, [job.sentence for job in jobs], started[0], best)
            for job, part in zip(jobs, parts, strict=True):
                job.part = part


def _assemble(line: str, placed: list[tuple[int, _Job]]) -> Translation:
    """The line's n-th best is made of each part's n-th best."""
    jobs = [job for _, job in placed]
    nbest = []
    for rank in range(min((len(job.found) for job in jobs), default=0)):
        chosen = [job.found[rank] for job in jobs]
        tokens = sum(length for _, length in chosen)
        score = sum(found.score * length for found, length in chosen) / tokens
        nbest.append(Alternative(join_parts(found.text for found, _ in chosen), score))
    parts = [
        replace(job.part, source_spans=[(start + a, start + b) for a, b in job.part.source_spans])
        for start, job in placed
        if job.part
    ]
    return Translation(line, nbest or [Alternative("", 0.0)], parts)
