"""One model at work on a window of lines."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import torch

from ..core.ensemble import Ensemble
from ..core.search import SearchOptions, beam_search, sentences_at_once
from ..errors import UserError
from ..symbols import EOS, PAD
from ..text.parts import join_parts, split_line
from .explanation import explain
from .model_folder import Model
from .translation import Alternative, Part, Translation

_FAMILIAR_LENGTHS = (16, 256)  # the bounds to which a model's own figure is held
_SOURCE_TOKENS_A_HYPOTHESIS = 12  # long sources make for smaller batches


@dataclass
class _Job:
    """One part of a line, on its way through the search."""

    tokens: list[str]
    found: list[tuple[Alternative, int]] = field(default_factory=list)  # each with its length
    part: Part | None = None


class Engine:
    def __init__(self, model: Model, device: torch.device, fast: bool) -> None:
        self._device = device
        self._model = model
        self._ensemble = Ensemble([model.network.to(device)], fast)
        least, most = _FAMILIAR_LENGTHS
        self._familiar_length = min(max(int(model.network.familiar_length), least), most)

    def translate(
        self, lines: list[str], options: SearchOptions, nbest: int, explained: bool
    ) -> list[Translation]:
        jobs: dict[tuple[str, ...], _Job] = {}  # a part that comes again is searched once
        by_line = [
            [jobs.setdefault(tuple(tokens), _Job(tokens)) for tokens in self._parts(line)]
            for line in lines
        ]
        for batch in self._batches(jobs.values(), options.beam):
            self._search_within_memory(batch, options, nbest, explained)
        return list(map(_assemble, lines, by_line))

    def _parts(self, line: str) -> list[list[str]]:
        split = cache(self._model.source.split)
        parts = split_line(line.strip(), lambda text: len(split(text)), self._familiar_length)
        return [tokens for tokens in map(split, parts) if tokens]

    def _batches(self, jobs: Iterable[_Job], beam: int) -> Iterator[list[_Job]]:
        sentences = sentences_at_once(self._device, beam)
        tokens = sentences * beam * _SOURCE_TOKENS_A_HYPOTHESIS
        batch: list[_Job] = []
        for job in sorted(jobs, key=lambda job: len(job.tokens)):
            if batch and (len(batch) == sentences or len(batch) * len(job.tokens) >= tokens):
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
        rows = [[*model.source.vocabulary.indices(job.tokens), EOS] for job in jobs]
        width = max(map(len, rows))
        source = torch.tensor([row + [PAD] * (width - len(row)) for row in rows]).to(self._device)
        found = beam_search(self._ensemble, source, options)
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
            parts = explain(model, [job.tokens for job in jobs], source, best)
            for job, part in zip(jobs, parts, strict=True):
                job.part = part


def _assemble(line: str, jobs: list[_Job]) -> Translation:
    """The line's n-th best is made of each part's n-th best."""
    nbest = []
    for rank in range(min((len(job.found) for job in jobs), default=0)):
        chosen = [job.found[rank] for job in jobs]
        tokens = sum(length for _, length in chosen)
        score = sum(found.score * length for found, length in chosen) / tokens
        nbest.append(Alternative(join_parts(found.text for found, _ in chosen), score))
    return Translation(
        line, nbest or [Alternative("", 0.0)], [job.part for job in jobs if job.part]
    )
