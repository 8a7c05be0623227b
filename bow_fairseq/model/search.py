"""Beam search with the results of fairseq's, and no Python work for each hypothesis."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor

from ..symbols import EOS, PAD, UNK
from . import graphs
from .constraints import Constraints, Demands
from .ensemble import Decoding, Ensemble, default_length_limit
from .hardware import keeps_shapes, runs_triton
from .hypotheses import History, Hypotheses
from .network import Started

WIDEST_BEAM = 1024
_BLOCK = {"cpu": 32, "other": 128}
_HYPOTHESES_AT_ONCE = {"cpu": 640, "other": 5120}
_STEPS_UNWATCHED = 4  # on a GPU, where asking which sentences go on makes the host wait
_WORTH_RECORDING_AGAIN = 1024  # hypotheses that need no longer be carried


@dataclass(frozen=True)
class SearchOptions:
    beam: int = 5
    length_penalty: float = 1.0  # a hypothesis's score is its log-probability / length**this
    unknown_penalty: float = 0.0
    min_length: int = 1
    length_limit: tuple[float, int] | None = None  # (a, b): at most a·source + b tokens


def sentences_at_once(device: torch.device, beam: int) -> int:
    """A good batch: beyond it the word scores outgrow the cache, and then the memory."""
    return max(1, _HYPOTHESES_AT_ONCE["cpu" if device.type == "cpu" else "other"] // beam)


def best_extensions(
    scores: Tensor, totals: Tensor, count: int, must_end: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Totals, beams and words of each sentence's `count` best extensions, best first.

    The best `count` words lie in the `count` blocks with the highest maxima, so the
    vocabulary is read once, by a vectorised maximum, and only those blocks are ranked.
    """
    sentences, beams, words = scores.shape
    size = _BLOCK["cpu" if scores.is_cpu else "other"]
    maxima = _block_maxima(scores, size)
    if must_end is not None:
        maxima[..., 1:].masked_fill_(must_end[:, None, None], -math.inf)
        maxima[..., 0] = torch.where(must_end[:, None], scores[..., EOS], maxima[..., 0])
    blocks = maxima.size(-1)
    maxima = (maxima + totals[..., None]).flatten(1)
    chosen = maxima.topk(min(count, beams * blocks), sorted=False).indices
    beam = chosen // blocks
    word = (chosen % blocks * size)[..., None] + torch.arange(size, device=totals.device)
    places = (beam[..., None] * words + word.clamp(max=words - 1)).flatten(1)
    extended = scores.flatten(1).gather(1, places).view_as(word) + totals.gather(1, beam)[..., None]
    barred = word >= words
    if must_end is not None:
        barred |= must_end[:, None, None] & (word != EOS)
    best, where = (
        extended.masked_fill_(barred, -math.inf).flatten(1).topk(min(count, places.size(1)))
    )
    places = places.gather(1, where)
    return best, places // words, places % words


def _block_maxima(scores: Tensor, size: int) -> Tensor:
    if runs_triton(scores):
        from . import kernels

        return kernels.block_maxima(scores, size)
    blocks, rest = divmod(scores.size(2), size)
    maxima = scores[..., : blocks * size].unflatten(2, (blocks, size)).amax(-1)
    return torch.cat([maxima, scores[..., -rest:].amax(-1, keepdim=True)], -1) if rest else maxima


class Beams:
    """A batch's unfinished hypotheses. A step asks for no value, so a GPU can replay it."""

    def __init__(
        self, decoding: Decoding, limits: Tensor, beam: int, options: SearchOptions
    ) -> None:
        self.decoding, self.beam, self.options = decoding, beam, options
        self.limits, self.step = limits, limits.new_zeros(())
        self.too_short = self.at_a_limit = True  # may be so for some sentence
        self.counts = torch.zeros_like(limits)  # of finished hypotheses
        # fairseq stops even if the leading hypothesis is unfinished, so ones that omit words can
        # crowd it out. A rewarded search keeps the last place free until a leader has ended.
        self.room = torch.full_like(limits, beam - 1 if decoding.coverage else beam)
        self.rows = torch.arange(len(limits), device=limits.device)[:, None]
        self.parents = self.rows.repeat(1, beam if keeps_shapes(limits) else 1)  # in `decoding`
        self.words = torch.full_like(self.parents, EOS)
        self.totals = torch.full_like(self.words, -math.inf, dtype=torch.float32)
        self.totals[:, 0].zero_()
        self.entry = self.totals.new_empty(len(limits), History.COLUMNS, beam)

    def reorder(self) -> None:
        """Give each hypothesis its parent's state."""
        self.decoding.keep_rows(self.parents.flatten())

    def extend(self) -> None:
        beam, options = self.beam, self.options
        scores, normalisers = self.decoding.scores(self.words)
        scores[..., PAD].fill_(-math.inf)
        if options.unknown_penalty:
            scores[..., UNK] -= options.unknown_penalty
        if self.too_short:
            scores[..., EOS].masked_fill_(self.step < options.min_length, -math.inf)
        totals = self.totals if normalisers is None else self.totals - normalisers
        must_end = self.limits == self.step if self.at_a_limit else None
        # Each beam can end once, so twice the beam leaves enough that go on.
        best, parents, choices = best_extensions(scores, totals, 2 * beam, must_end)
        words = self.decoding.words(choices)

        ends = words == EOS
        ending = ends[:, :beam] & (best[:, :beam] != -math.inf)
        counts = self.counts[:, None] + ending.cumsum(1)
        self.room.masked_fill_(ending[:, 0], beam)
        ended = ending & (counts <= self.room[:, None]), parents[:, :beam], best[:, :beam]
        self.counts = torch.minimum(counts[:, -1], self.room)

        self.totals, order = best.masked_fill(ends, -math.inf).topk(min(beam, best.size(1)))
        parents, self.words = parents.gather(1, order), words.gather(1, order)
        self.entry = History.entry(*ended, parents, self.words, self.totals)
        self.parents = torch.add(parents, self.rows, alpha=scores.size(1))
        self.step += 1

    def going(self) -> Tensor:
        return ((self.counts < self.beam) & (self.limits >= self.step)).nonzero()[:, 0]

    def keep_sentences(self, kept: Tensor) -> None:
        self.decoding.keep_sentences(kept)
        for name in ("limits", "counts", "room", "parents", "words", "totals", "entry"):
            setattr(self, name, getattr(self, name)[kept])
        self.rows = self.rows[: len(kept)]


@torch.no_grad()
def beam_search(
    ensemble: Ensemble,
    source: Tensor,
    options: SearchOptions,
    started: Sequence[Started] = (),
    demands: Demands | None = None,
) -> Hypotheses:
    """Translate `source` (batch, source). A sentence is done once `beam` hypotheses have ended.

    A caller with a use of its own for `ensemble.start` passes its result as `started`.
    """
    beam = min(options.beam, len(ensemble.networks[0].decoder.output_bias) - 1)
    slope, offset = options.length_limit or default_length_limit(ensemble.networks)
    limits = ((source != PAD).sum(1).double() * slope + offset).long().clamp(min=options.min_length)
    constraints = Constraints(demands, limits, source.size(1)) if demands else None
    limits = limits + constraints.longest if constraints else limits
    lengths = limits.tolist()
    decoding = Decoding(ensemble, started or ensemble.start(source, beam), beam, constraints)
    beams, history = Beams(decoding, limits, beam, options), History(len(source), beam)
    replayed = keeps_shapes(source)
    with graphs.ONE_AT_A_TIME if replayed else nullcontext():
        (_replay if replayed else _run)(beams, history, range(min(lengths), max(lengths) + 1))
    return history.hypotheses(source.device).ranked(options.length_penalty, decoding)


def _run(beams: Beams, history: History, limits: range) -> None:
    """Sentences leave as soon as they are done."""
    for step in range(limits.stop):
        beams.too_short, beams.at_a_limit = step < beams.options.min_length, step in limits
        beams.extend()
        history.add(beams.entry)
        if not len(going := beams.going()):
            return
        if len(going) < len(beams.limits):
            beams.keep_sentences(going)
            history.keep_sentences(going)
        beams.reorder()


def _replay(beams: Beams, history: History, limits: range) -> None:
    """One step is recorded, and sentences that are done are carried along."""
    advance = None
    for step in range(1, limits.stop + 1):
        advance = advance or _recorded_step(beams)
        advance()
        history.add(beams.entry.clone())
        if step % _STEPS_UNWATCHED or step <= beams.options.min_length:
            continue
        if not len(going := beams.going()):
            return
        done = len(beams.limits) - len(going)
        if done >= len(going) and done * beams.beam >= _WORTH_RECORDING_AGAIN:
            beams.keep_sentences(going)
            history.keep_sentences(going)
            advance = None


def _recorded_step(beams: Beams) -> graphs.Work:
    def step() -> None:
        beams.reorder()
        beams.extend()

    beams.reorder()  # so that a step finds as many states as it leaves
    device = beams.parents.device
    beams.parents = torch.arange(beams.parents.numel(), device=device).view_as(beams.parents)
    return graphs.repeatable(step, [beams, beams.decoding, *beams.decoding.followers], device)
