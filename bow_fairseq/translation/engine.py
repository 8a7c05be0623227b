"""One model at work on a window of lines."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import groupby
from typing import Any, NamedTuple

import torch

from ..errors import UserError
from ..formats.corpus import Pair
from ..model.constraints import Demands
from ..model.ensemble import Ensemble
from ..model.search import SearchOptions, beam_search, sentences_at_once
from ..storage.model_folder import Model
from ..symbols import EOS, PAD
from ..text.sentences import join_parts
from ..text.tokenizer import on_one_line
from .explanation import Searched, explain
from .keeping import Attempt, Keeper, Strictness
from .parts import Cutter, Sentence
from .results import Alternative, Match, Part, Translation
from .signs import Signs
from .wording import Wording

_SOURCE_TOKENS_A_HYPOTHESIS = 12  # long sources make for smaller batches
_SPACES = " \t\u00a0\u3000"  # that are kept at a line's ends


@dataclass
class _Job:
    """A sentence on its way through the search."""

    attempt: Attempt
    found: list[Alternative] = field(default_factory=list)
    part: Part | None = None
    warnings: list[str] = field(default_factory=list)
    match: Match | None = None


class Request(NamedTuple):
    beam: int
    length_penalty: float | None  # None for the model's own
    nbest: int
    explained: bool


class _Order(NamedTuple):
    options: SearchOptions
    nbest: int
    explained: bool
    wording: Wording


class _Hypothesis(NamedTuple):
    rank: int
    alternative: Alternative
    faults: list[str]


class Engine:
    def __init__(self, model: Model, device: torch.device, fast: bool, wording: Wording) -> None:
        self._wording = wording
        self._device = device
        self._model = model
        self._ensemble = Ensemble([each.to(device) for each in model.networks], fast)
        self._cutter, self._keeper = Cutter(model), Keeper(model)
        self._signs = Signs(model.target, device)

    def knowing(self, pairs: Sequence[Pair]) -> "Engine":
        engine = copy.copy(self)
        engine._wording = self._wording.knowing(pairs)
        return engine

    def sentences(self, line: str) -> list[str]:
        return [sentence.text for _, sentence in self._cutter(line)]

    def translate(self, lines: list[str], request: Request) -> list[Translation]:
        beam, penalty, nbest, explained = request
        options = SearchOptions(beam, self._model.length_penalty if penalty is None else penalty)
        order = _Order(options, nbest, explained, self._wording)
        reused = cache(partial(_reused, order.wording))

        @cache  # a sentence that is written again is searched once
        def job_for(sentence: Sentence) -> _Job:
            return reused(sentence.text) or self._job(sentence, order.wording)

        by_line = [
            [(0, whole)]
            if (whole := reused(line.strip()))
            else [(start, job_for(each)) for start, each in self._cutter(line)]
            for line in lines
        ]
        jobs = {id(job): job for placed in by_line for _, job in placed}.values()
        for strictness in Strictness:
            waiting = [job for job in jobs if not job.found]
            for job in waiting if strictness else ():
                job.attempt = self._keeper.attempt(job.attempt.sentence, strictness)
            for batch in self._batches(waiting, options.beam):
                self._search_within_memory(batch, order)
        return list(map(_assemble, lines, by_line))

    def _job(self, sentence: Sentence, wording: Wording) -> _Job:
        sentence = sentence.with_terms(wording.glossary.terms_in(sentence.read, sentence.literals))
        if sentence.has_words and (attempt := self._keeper.attempt(sentence)).tokens:
            return _Job(attempt)
        return _Job(Attempt(sentence, Strictness.USUAL, []), [Alternative(sentence.read, 0.0)])

    def _batches(self, jobs: Iterable[_Job], beam: int) -> Iterator[list[_Job]]:
        """Sentences without literals are kept from the slower search that the others need."""
        sentences = sentences_at_once(self._device, beam)
        tokens = sentences * beam * _SOURCE_TOKENS_A_HYPOTHESIS
        ordered = sorted(jobs, key=lambda job: (job.attempt.constrained, len(job.attempt.tokens)))
        for _, alike in groupby(ordered, lambda job: job.attempt.constrained):
            batch: list[_Job] = []
            for job in alike:
                if len(batch) == sentences or len(batch) * len(job.attempt.tokens) >= tokens:
                    yield batch
                    batch = []
                batch.append(job)
            yield batch

    def _search_within_memory(self, jobs: list[_Job], order: _Order) -> None:
        # The retry is outside the handler, where the failed search's tensors are freed.
        with suppress(torch.OutOfMemoryError):
            return self._search(jobs, order)
        if len(jobs) == 1:
            raise UserError(
                "the GPU ran out of memory on one sentence; use a narrower beam, or --device cpu"
            )
        for half in (jobs[: len(jobs) // 2], jobs[len(jobs) // 2 :]):
            self._search_within_memory(half, order)
        return None

    def _search(self, jobs: list[_Job], order: _Order) -> None:
        attempts = [job.attempt for job in jobs]
        rows = [[*self._model.source.vocabulary.indices(each.tokens), EOS] for each in attempts]
        width = max(map(len, rows))
        source = torch.tensor([r + [PAD] * (width - len(r)) for r in rows], device=self._device)
        demands = None
        if attempts[0].constrained:
            phrases, unlooped = [each.phrases for each in attempts], None
            if attempts[0].strictness:
                unlooped = torch.tensor([not a.may_loop for a in attempts], device=self._device)
            demands = Demands(phrases, self._signs.banned(attempts), unlooped)
        table = order.wording.neighbours(rows, list(map(self._keeper.hints, attempts)))
        neighbours = None if table is None else torch.from_numpy(table).to(self._device)
        started = self._ensemble.start(source, order.options.beam, order.explained, neighbours)
        found = beam_search(self._ensemble, source, order.options, started, demands)
        spellings = found.tokens[..., :0] if found.spellings is None else found.spellings
        scores = found.log_probs.sum(2) / found.lengths
        columns = found.tokens, spellings, found.lengths, scores, found.scores
        tables = (part.cpu().numpy() for part in columns)
        best_ranks = []
        for job, *hypotheses in zip(jobs, *tables, strict=True):
            kept = self._kept(job.attempt, zip(*hypotheses, strict=True), order.nbest)
            job.found = [each.alternative for each in kept]
            job.warnings = kept[0].faults if kept else []
            best_ranks.append(kept[0].rank if kept else 0)
        if order.explained:
            best = range(len(jobs)), best_ranks
            searched = list(map(self._searched, attempts, spellings[best].tolist()))
            parts = explain(self._model, searched, started[0], found.tokens[best])
            matches = order.wording.matches([each.sentence.text for each in attempts], rows)
            for job, part, match in zip(jobs, parts, matches, strict=True):
                job.part, job.match = part, job.match or match

    def _kept(self, attempt: Attempt, rows: Iterable[Any], nbest: int) -> list[_Hypothesis]:
        """The best that have their literals right; none if a stricter search is to be tried."""
        sound, faulty = list[_Hypothesis](), list[_Hypothesis]()
        for rank, (words, spellings, length, score, merit) in enumerate(rows):
            if not length or len(sound) == nbest:
                break
            said = words[: length - 1].tolist()
            text = self._keeper.text(attempt, said, spellings.tolist())
            faults = self._keeper.faults(attempt, text)
            if not attempt.strictness and self._keeper.loops(attempt, said):
                faults.append("it repeats itself")
            found = _Hypothesis(
                rank, Alternative(text, float(score), float(merit), int(length)), faults
            )
            (faulty if faults else sound).append(found)
        if attempt.strictness == Strictness.BARE:
            return sound or faulty[:nbest]
        enough = len(sound) == nbest or not faulty or attempt.strictness
        return sound if enough else []

    def _searched(self, attempt: Attempt, spellings: list[int]) -> Searched:
        said = [attempt.forms[each].literal.text for each in spellings if each >= 0]
        return Searched(attempt, self._keeper.spans(attempt), said)


def _reused(wording: Wording, text: str) -> _Job | None:
    if not (found := wording.reused(text)):
        return None
    attempt = Attempt(Sentence(text, text), Strictness.USUAL, [])
    return _Job(attempt, [Alternative(found[0], 0.0)], match=found[1])


def _assemble(line: str, placed: list[tuple[int, _Job]]) -> Translation:
    """The line's n-th best is made of each part's n-th best, or of its last."""
    jobs = [job for _, job in placed]
    before, after = line[: len(line) - len(line.lstrip(_SPACES))], line[len(line.rstrip(_SPACES)) :]
    worded = any(job.attempt.tokens or job.match for job in jobs)
    nbest = []
    for rank in range(max((len(job.found) for job in jobs), default=0)):
        chosen = [job.found[: rank + 1][-1] for job in jobs]
        tokens = sum(each.length for each in chosen)
        score = sum(each.score * each.length for each in chosen) / max(tokens, 1)
        text = join_parts(each.text for each in chosen) if worded else line.strip()
        merit = sum(each.merit for each in chosen)
        nbest.append(Alternative(before + on_one_line(text) + after, score, merit, tokens))
    parts = [
        replace(job.part, source_spans=[(start + a, start + b) for a, b in job.part.source_spans])
        for start, job in placed
        if job.part
    ]
    warnings = [warning for job in jobs for warning in job.warnings]
    matches = [job.match for job in jobs if job.match]
    return Translation(line, nbest or [Alternative("", 0.0)], parts, None, warnings, matches)
