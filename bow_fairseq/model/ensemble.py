"""One or more networks as search sees them: next-word probabilities, exact or fast."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .constraints import Constraints
from .coverage import NARROWEST_REWARDED_BEAM, Coverage
from .hardware import runs_triton
from .loops import Loops
from .neighbours import Echoes
from .network import Network, Started
from .precision import at_least_float32
from .products import PLAIN, Int8Products, PackedProducts, can_pack
from .shortlist import NARROWEST_BEAM, SMALLEST_VOCABULARY, ShortOutput, choose_words, places_in
from .votes import Moment

_LARGEST_LENGTH_RATIO = 20  # a stored figure must not decide how much memory is taken


def default_length_limit(networks: Sequence[Network]) -> tuple[float, int]:
    """Twice the length to expect, and some: a fixed limit would cut long translations."""
    return 2 * min(_LARGEST_LENGTH_RATIO, max(float(each.length_ratio) for each in networks)), 20


class Ensemble:
    """Networks whose probabilities are averaged. Holds nothing of any one search.

    `fast` multiplies in int8 where that is quicker, and scores only a shortlist of a large
    vocabulary if every network has a bag predictor. Unless the networks are `learning`,
    their weights must not change from here on.
    """

    def __init__(
        self, networks: Sequence[Network], fast: bool = False, *, learning: bool = False
    ) -> None:
        self.networks = networks
        self.linear = PLAIN
        example = networks[0].decoder.output_weight
        large = len(example) >= SMALLEST_VOCABULARY
        self.shortlisted = fast and large and all(network.predictor for network in networks)
        self.reward = min(each.config.bow_reward for each in networks)
        if can_pack(example) and not learning:
            products = Int8Products if fast else PackedProducts
            self.linear = products(w for n in networks for w in n.decoder.step_weights())

    def shortlists_at(self, beam: int) -> bool:
        return self.shortlisted and beam >= NARROWEST_BEAM

    def rewards_at(self, beam: int) -> bool:
        return self.reward > 0 and beam >= NARROWEST_REWARDED_BEAM

    def start(
        self, source: Tensor, beam: int, predicting: bool = False, neighbours: Tensor | None = None
    ) -> list[Started]:
        predicting = predicting or self.shortlists_at(beam) or self.rewards_at(beam)
        return [each.start(source, self.linear, predicting, neighbours) for each in self.networks]


class Decoding:
    """An ensemble's state while it translates one batch."""

    def __init__(
        self,
        ensemble: Ensemble,
        started: Sequence[Started],
        beam: int,
        constraints: Constraints | None = None,
    ) -> None:
        self.linear, self.constraints = ensemble.linear, constraints
        self.loops = constraints.loops if constraints else None
        self.votes = [each.votes._replace(predicted=None, bias=None) for each in started]
        self.voted_places: list[Tensor | None] = [None] * len(started)
        neighbours = next((each.neighbours for each in self.votes if each.neighbours), None)
        self.echoes = Echoes(neighbours.tokens) if neighbours else None
        shortlisted = ensemble.shortlists_at(beam) and not constraints
        self.decoders = [network.decoder for network in ensemble.networks]
        self.attended = [each.attended for each in started]
        self.states = [each.state for each in started]
        self.shortlists: Tensor | None = None
        self.outputs: list[ShortOutput] = []
        self.coverage: Coverage | None = None
        padding = self.attended[0].padding
        biases = [
            each.votes.with_output_bias(decoder.output_bias)
            for each, decoder in zip(started, self.decoders, strict=True)
        ]
        if shortlisted or ensemble.rewards_at(beam):
            bags = [each.votes.predicted for each in started if each.votes.predicted is not None]
            logits = bags[0] if len(bags) == 1 else torch.stack(bags).mean(0)
        if shortlisted:
            voted = [each.words for each in self.votes]
            needed = [each for each in voted if each is not None]
            self.shortlists, counted = choose_words(
                logits, (~padding).sum(1), torch.cat(needed, 1) if needed else None
            )
            self.voted_places = [w if w is None else places_in(self.shortlists, w) for w in voted]
            self.outputs = [
                ShortOutput.of(decoder.output_weight, bias, self.shortlists, counted)
                for decoder, bias in zip(self.decoders, biases, strict=True)
            ]
        else:  # for every step's scores: fresh memory of this size costs a page fault a page
            own = [decoder.output_bias for decoder in self.decoders]
            self.buffers = [bias.new_empty(len(padding) * beam, len(bias)) for bias in own]
        self.biases = [] if self.outputs else biases
        if ensemble.rewards_at(beam):
            self.coverage = Coverage(logits, ensemble.reward, self.shortlists)

    def scores(self, previous: Tensor) -> tuple[Tensor, Tensor | None]:
        """Rewarded log-probabilities (sentences, beams, choices) after the words `previous`
        (sentences, beams), and what is still to be taken from each beam's, if anything."""
        previous = self.constraints.follow(previous) if self.constraints else previous
        echoes, normalisers = self.echoes.after(previous) if self.echoes else None, None
        each = []
        for i, decoder in enumerate(self.decoders):
            features, attention, self.states[i] = decoder.step(
                previous, self.attended[i], self.states[i], self.linear
            )
            moment = Moment(features, attention, echoes)
            if self.outputs:
                scores = self.outputs[i].scores(features)
            else:
                out = self.buffers[i][: previous.numel()]
                scores = decoder.word_scores(features, self.biases[i], self.linear, out)
            if len(self.decoders) == 1 and not self.constraints and runs_triton(scores):
                from . import kernels

                each.append(self.votes[i].cast(scores, moment, self.voted_places[i]))
                normalisers = kernels.normalisers(scores)
            else:
                scores = self.votes[i].cast(at_least_float32(scores), moment, self.voted_places[i])
                each.append(torch.log_softmax(scores, -1, out=scores))
        mean = each[0] if len(each) == 1 else torch.stack(each).logsumexp(0) - math.log(len(each))
        if self.loops:
            self.loops.bar(mean, previous)
        if self.constraints:
            self.constraints.force(mean)
        if self.coverage:
            self.coverage.reward(mean, previous)
        return self.constraints.offer(mean, attention) if self.constraints else mean, normalisers

    def words(self, choices: Tensor) -> Tensor:
        """The words that `choices` (sentences, n), places in `scores`, stand for."""
        return choices if self.shortlists is None else self.shortlists.gather(1, choices)

    def keep_sentences(self, sentences: Tensor) -> None:
        self.attended = [each.select(sentences) for each in self.attended]
        self.biases = [b if b.dim() == 1 else b.index_select(0, sentences) for b in self.biases]
        self.outputs = [output.select(sentences) for output in self.outputs]
        self.votes = [each.select(sentences) for each in self.votes]
        self.voted_places = [p if p is None else p[sentences] for p in self.voted_places]
        if self.shortlists is not None:
            self.shortlists = self.shortlists[sentences]
        for follower in self.followers:
            follower.keep_sentences(sentences)

    def keep_rows(self, rows: Tensor) -> None:
        self.states = [state.select(rows) for state in self.states]
        for follower in self.followers:
            follower.keep_rows(rows)

    @property
    def followers(self) -> list[Coverage | Constraints | Echoes | Loops]:
        return [each for each in (self.coverage, self.constraints, self.echoes, self.loops) if each]
