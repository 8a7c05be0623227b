"""Hypothesis selection and variant selection (Paul and Sumita 2006, sections 3.1 and 3.2).

Engines and variants are numbers here, and come in the order of their development scores.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .rank_test import RankTest


class Selection(NamedTuple):
    engine: int
    reason: str
    groups: list[list[int]]  # engines with the same text
    test: RankTest | None


def select_hypothesis(
    texts: Sequence[str], scores: np.ndarray, engines: Sequence[int], *, akiba: bool = False
) -> Selection:
    """Choose among `engines`, best first, by one variant's `scores` (all engines, n).

    Without a significant winner the paper takes the first engine, and Akiba et al. the
    first that is not significantly below the top.
    """
    by_text: dict[str, list[int]] = {}
    for engine in engines:
        by_text.setdefault(texts[engine], []).append(engine)
    groups = list(by_text.values())
    if len(groups) == 1:
        return Selection(engines[0], "agreement", groups, None)
    test = RankTest.of(scores[[group[0] for group in groups]])
    group = groups[test.leaders[0] if test.significant or akiba else 0]
    return Selection(group[0], "rank test" if test.significant else "best engine", groups, test)


class CrossTest(NamedTuple):
    variants: tuple[int, int]  # the one that held the lead, and its challenger
    tests: tuple[RankTest, RankTest]  # of their two winners, by each one's models


def select_variant(
    texts: Sequence[str], scores: np.ndarray, winners: dict[int, Selection]
) -> tuple[int, str, list[CrossTest]]:
    """The chosen variant and why, given `scores` (variants, engines, n) and each one's winner.

    Beyond two variants, each challenges the leader so far by the paper's rule for two.
    """
    leader, *challengers = winners
    reason = winners[leader].reason
    cross_tests: list[CrossTest] = []
    for challenger in challengers:
        pair = leader, challenger
        engines = [winners[variant].engine for variant in pair]
        if texts[engines[0]] == texts[engines[1]]:
            reason = reason if cross_tests else "agreement"
            continue
        tests = RankTest.of(scores[leader, engines]), RankTest.of(scores[challenger, engines])
        cross_tests.append(CrossTest(pair, tests))
        decisive = [test for test in tests if test.significant]
        if len(decisive) == 1:
            leader, reason = pair[decisive[0].leaders[0]], "cross-test"
        elif leader == next(iter(winners)):
            reason = "best variant"
    return leader, reason, cross_tests
