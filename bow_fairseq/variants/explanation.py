"""A decision's workings, as plain data."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from .evidence import Evidence, feature_names
from .paper_rule import CrossTest, Selection, select_hypothesis
from .rank_test import RankTest
from .tuning import Tuning


def _rounded(values: Any) -> Any:
    return np.round(values, 4).tolist()


def _test(test: RankTest | None) -> dict[str, Any] | None:
    if test is None:
        return None
    figures = {name: _rounded(value) for name, value in vars(test).items()}
    return {**figures, "p_value": test.p_value, "significant": test.significant}


def explain(
    tuning: Tuning,
    evidence: Evidence,
    sentence: int,
    winners: dict[int, Selection] | None = None,
    crossed: Sequence[CrossTest] = (),
    present: np.ndarray | None = None,
    scores: np.ndarray | None = None,
    routes: np.ndarray | None = None,
    parts: np.ndarray | None = None,
) -> dict[str, Any]:
    """A rule that scores gives the last four; the rank tests are then for information."""
    names, texts = [engine.name for engine in tuning.engines], evidence.texts[sentence]
    totals = evidence.totals[:, sentence]
    details: dict[str, Any] = {}
    if winners is None:
        assert present is not None and scores is not None and routes is not None
        details["routes"] = dict(zip(tuning.variants, _rounded(routes), strict=True))
        details["candidates"] = [
            {
                "engine": names[engine],
                "text": texts[engine],
                "rank": rank,
                "score": _rounded(scores[engine]) if scores[engine] > -np.inf else None,
                "terms": None if parts is None else _terms(parts[engine], len(names)),
            }
            for rank, engine in enumerate(np.argsort(-scores.round(9), kind="stable"), 1)
            if present[engine]
        ]
        winners = {
            variant: select_hypothesis(texts, totals[variant], engines)
            for variant in tuning.variant_order
            if (engines := np.flatnonzero(present & (tuning.variant_of == variant)).tolist())
        }
    details["variants"] = {
        tuning.variants[variant]: {
            "hypotheses": [
                {
                    "engines": [names[engine] for engine in group],
                    "text": texts[group[0]],
                    "scores": _rounded(totals[variant, group[0]]),
                }
                for group in selection.groups
            ],
            "test": _test(selection.test),
            "winner": names[selection.engine],
            "reason": selection.reason,
        }
        for variant, selection in winners.items()
    }
    details["cross_tests"] = [
        {
            "winners": [names[winners[variant].engine] for variant in pair],
            "tests": {tuning.variants[v]: _test(test) for v, test in zip(pair, tests, strict=True)},
        }
        for pair, tests in crossed
    ]
    return details


def _terms(parts: np.ndarray, engines: int) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for name, value in zip(feature_names(engines), parts.tolist(), strict=True):
        sums[name] += value
    return {name: round(value, 4) for name, value in sums.items()}
