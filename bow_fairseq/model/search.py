"""Beam search with the results of fairseq's, and no Python work for each hypothesis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ..symbols import EOS, PAD, UNK
from .constraints import Constraints, Demands
from .ensemble import Decoding, Ensemble, default_length_limit
from .network import Started

WIDEST_BEAM = 1024
_BLOCK = 32
_HYPOTHESES_AT_ONCE = {"cpu": 640, "other": 5120}


@dataclass(frozen=True)
class SearchOptions:
    beam: int = 5
    length_penalty: float = 1.0  # a hypothesis's score is its log-probability / length**this
    unknown_penalty: float = 0.0
    min_length: int = 1
    length_limit: tuple[float, int] | None = None  # (a, b): at most a·source + b tokens


class Hypotheses(NamedTuple):
    """Each sentence's finished hypotheses, best first. A length of 0 marks an unused place."""

    tokens: Tensor  # (batch, beam, longest), end-of-sentence included, then padding
    log_probs: Tensor  # (batch, beam, longest)
    lengths: Tensor  # (batch, beam)
    scores: Tensor  # (batch, beam), by which they are ranked
    spellings: Tensor | None = None  # like `tokens`: the demanded one that begins there, or -1


def sentences_at_once(device: torch.device, beam: int) -> int:
    """A good batch: beyond it the word scores outgrow the cache, and then the memory."""
    return max(1, _HYPOTHESES_AT_ONCE["cpu" if device.type == "cpu" else "other"] // beam)


def best_extensions(log_probs: Tensor, totals: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Totals, beams and words of each sentence's `count` best extensions, best first.

    The best `count` words lie in the `count` blocks with the highest maxima, so the
    vocabulary is read once, by a vectorised maximum, and only those blocks are ranked.
    """
    sentences, beams, words = log_probs.shape
    whole = words - words % _BLOCK
    maxima = log_probs[..., :whole].view(sentences, beams, whole // _BLOCK, _BLOCK).amax(-1)
    if whole < words:
        maxima = torch.cat([maxima, log_probs[..., whole:].amax(-1, keepdim=True)], -1)
    blocks = maxima.size(-1)
    maxima = maxima.add_(totals[..., None]).flatten(1)
    chosen = maxima.topk(min(count, beams * blocks), sorted=False).indices
    beam = chosen // blocks
    word = (chosen % blocks * _BLOCK)[..., None] + torch.arange(_BLOCK, device=totals.device)
    places = (beam[..., None] * words + word.clamp(max=words - 1)).flatten(1)
    extended = log_probs.flatten(1).gather(1, places).view_as(word)
    extended = extended.add_(totals.gather(1, beam)[..., None]).masked_fill_(
        word >= words, -math.inf
    )
    best, where = extended.flatten(1).topk(min(count, places.size(1)))
    places = places.gather(1, where)
    return best, places // words, places % words


class _Finished:
    """Collects hypotheses as they end, `beam` for each sentence at most."""

    def __init__(self, sentences: int, beam: int, longest: int, device: torch.device) -> None:
        self.tokens = torch.full((sentences, beam, longest), PAD, device=device)
        self.totals = torch.zeros(sentences, beam, longest, dtype=torch.float32, device=device)
        self.lengths = torch.zeros(sentences, beam, dtype=torch.long, device=device)

    def add(self, sentences: Tensor, places: Tensor, tokens: Tensor, totals: Tensor) -> None:
        length = tokens.size(1)
        self.tokens[sentences, places, :length] = tokens
        self.totals[sentences, places, :length] = totals.float()
        self.lengths[sentences, places] = length

    def ranked(self, length_penalty: float, decoding: Decoding) -> Hypotheses:
        longest = int(self.lengths.max())
        tokens, totals, spellings = self.tokens[..., :longest], self.totals[..., :longest], None
        log_probs = totals.diff(prepend=torch.zeros_like(totals[..., :1]))
        log_probs.masked_fill_(tokens == PAD, 0)
        final = totals.gather(2, (self.lengths - 1).clamp(min=0)[..., None])[..., 0]
        if decoding.constraints:
            tokens, log_probs, spellings = decoding.constraints.settle(tokens, log_probs)
            final = log_probs.sum(2)
        if decoding.coverage:
            log_probs, costs, power = decoding.coverage.settle(tokens, log_probs)
            final, length_penalty = log_probs.sum(2) - costs, power * length_penalty
        scores = (final / self.lengths.float() ** length_penalty).masked_fill(
            self.lengths == 0, -math.inf
        )
        scores, order = scores.sort(descending=True, stable=True)
        rows = torch.arange(len(order), device=order.device)[:, None]
        tokens, log_probs, lengths = (x[rows, order] for x in (tokens, log_probs, self.lengths))
        spellings = None if spellings is None else spellings[rows, order]
        return Hypotheses(tokens, log_probs, lengths, scores, spellings)


@torch.no_grad()
def beam_search(
    ensemble: Ensemble,
    source: Tensor,
    options: SearchOptions,
    started: Sequence[Started] = (),
    demands: Demands | None = None,
) -> Hypotheses:
    """Translate `source` (batch, source). A sentence leaves once `beam` hypotheses have ended.

    A caller with a use of its own for `ensemble.start` passes its result as `started`.
    """
    device, batch = source.device, len(source)
    beam = min(options.beam, len(ensemble.networks[0].decoder.output_bias) - 1)
    slope, offset = options.length_limit or default_length_limit(ensemble.networks)
    limits = ((source != PAD).sum(1).double() * slope + offset).long().clamp(min=options.min_length)
    constraints = Constraints(demands, limits, source.size(1)) if demands else None
    limits = limits + constraints.longest if constraints else limits
    shortest_limit, longest_limit = int(limits.min()), int(limits.max())
    decoding = Decoding(ensemble, started or ensemble.start(source, beam), beam, constraints)
    finished = _Finished(batch, beam, longest_limit + 1, device)

    sentences = torch.arange(batch, device=device)
    counts = torch.zeros_like(sentences)
    # fairseq stops even if the leading hypothesis is unfinished, so ones that omit words can
    # crowd it out. A rewarded search keeps the last place free until a leader has ended.
    room = torch.full_like(sentences, beam - 1 if decoding.coverage else beam)
    tokens = torch.full((batch, 1, 1), EOS, device=device)  # (sentences, beams, 1 + steps)
    totals = torch.zeros_like(tokens, dtype=torch.float32)  # running log-probabilities, likewise
    for step in range(longest_limit + 1):
        log_probs = decoding.log_probs(tokens[..., -1])
        log_probs[..., PAD] = -math.inf
        if options.unknown_penalty:
            log_probs[..., UNK] -= options.unknown_penalty
        if step < options.min_length:
            log_probs[..., EOS] = -math.inf
        if step >= shortest_limit:
            must_end = (limits == step).nonzero()[:, 0]
            log_probs[must_end, :, :EOS] = -math.inf
            log_probs[must_end, :, EOS + 1 :] = -math.inf

        # Each beam can end once, so twice the beam leaves enough that go on.
        best, parents, choices = best_extensions(log_probs, totals[..., -1], 2 * beam)
        words = decoding.words(choices)
        width = tokens.size(1)
        parents += torch.arange(len(sentences), device=device)[:, None] * width
        tokens, totals = tokens.flatten(0, 1), totals.flatten(0, 1)

        ends = words == EOS
        ending = ends[:, :beam] & (best[:, :beam] != -math.inf)
        places = counts[:, None] + ending.cumsum(1) - 1
        room.masked_fill_(ending[:, 0], beam)
        row, rank = (ending & (places < room[:, None])).nonzero(as_tuple=True)
        if len(row):
            finished.add(
                sentences[row],
                places[row, rank],
                _extended(tokens, parents[row, rank], words[row, rank])[:, 1:],
                _extended(totals, parents[row, rank], best[row, rank])[:, 1:],
            )
            counts = torch.minimum(places[:, -1] + 1, room)

        best, order = best.masked_fill(ends, -math.inf).topk(min(beam, best.size(1)))
        parents, words = parents.gather(1, order), words.gather(1, order)
        going = ((counts < beam) & (limits > step)).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(sentences):
            decoding.keep_sentences(going)
            sentences, limits = sentences[going], limits[going]
            counts, room = counts[going], room[going]
            best, parents, words = best[going], parents[going], words[going]
        decoding.keep_rows(parents.flatten())
        tokens, totals = _extended(tokens, parents, words), _extended(totals, parents, best)
    return finished.ranked(options.length_penalty, decoding)


def _extended(history: Tensor, rows: Tensor, latest: Tensor) -> Tensor:
    return torch.cat([history[rows], latest[..., None]], -1)
