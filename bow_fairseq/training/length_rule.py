"""Fitting how a search weighs length and the predicted bag, on the validation pairs."""

import time
from dataclasses import replace
from typing import NamedTuple

from ..evaluation.metrics import Counts
from ..model.coverage import length_exponent
from ..model.network import Network
from ..model.search import SearchOptions
from ..storage.model_folder import Model
from ..translation.results import Alternative
from .choosing import Judge
from .clock import Clock

_PENALTIES = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0)
_OTHER_REWARDS = (2.0, 0.5)  # times the usual one
_SEARCH_COST = 4  # greedy searches
_ENOUGH = 0.7  # of the largest gain, part of which is luck: the mildest rule with so much is taken
_FEWEST = 50  # sentences


class _Outcome(NamedTuple):
    model: Model
    counts: list[Counts]


def with_length_rule(model: Model, judge: Judge, clock: Clock) -> Model:
    """On as many pairs as there is time for. The usual rule stays unless it is clearly beaten."""
    share = min(1, clock.spare() / (_SEARCH_COST * max(judge.seconds, 1e-3)))
    rows = list(range(len(judge.sources)))[:: max(1, round(1 / share + 0.49))] if share > 0 else []
    if len(rows) < _FEWEST:
        return model
    began = time.monotonic()
    outcomes = _outcomes(model, judge, rows)
    usual, seconds = (
        outcomes[_PENALTIES.index(SearchOptions.length_penalty)],
        time.monotonic() - began,
    )
    for factor in _OTHER_REWARDS if model.network.config.bow_reward else ():
        if clock.spare() > seconds:
            outcomes += _outcomes(_rewarded(model, factor), judge, rows)
    gains = [
        judge.metric.from_counts(each.counts) - judge.metric.from_counts(usual.counts)
        for each in outcomes
    ]
    good = [
        each for each, gain in zip(outcomes, gains, strict=True) if gain >= _ENOUGH * max(gains)
    ]
    best = min(
        good,
        key=lambda each: (
            each.model.network is not model.network,
            abs(each.model.length_penalty - 1),
        ),
    )
    return (best if judge.clearly_prefers(best.counts, usual.counts) else usual).model


def _outcomes(model: Model, judge: Judge, rows: list[int]) -> list[_Outcome]:
    """The penalty only ranks finished hypotheses, so one search serves all of its values."""
    sources = [judge.sources[row] for row in rows]
    results = judge.translator(model).analyse(
        sources, lenpen=0, nbest=SearchOptions.beam, explained=False
    )
    exponent = length_exponent(model.network.config.bow_reward)
    counted: dict[tuple[int, str], Counts] = {}

    def counts_of(row: int, nbest: list[Alternative], penalty: float) -> Counts:
        best = max(nbest, key=lambda each: each.merit / max(each.length, 1) ** (exponent * penalty))
        if (row, best.text) not in counted:
            counted[row, best.text] = judge.metric.counts_at(row, best.text)
        return counted[row, best.text]

    return [
        _Outcome(
            replace(model, length_penalty=penalty),
            [counts_of(row, each.nbest, penalty) for row, each in zip(rows, results, strict=True)],
        )
        for penalty in _PENALTIES
    ]


def _rewarded(model: Model, factor: float) -> Model:
    config = replace(model.network.config, bow_reward=factor * model.network.config.bow_reward)
    sizes = len(model.source.vocabulary), len(model.target.vocabulary)
    first, *others = (
        Network.with_weights(config, *sizes, each.state_dict()) for each in model.networks
    )
    return replace(model, network=first, companions=others)
