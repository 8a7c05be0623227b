"""Every branch of hypothesis selection and variant selection. Engine 0 is the best one."""

import numpy as np
import pytest

from bow_fairseq.variants.paper_rule import Selection, select_hypothesis, select_variant

FOLDS = np.arange(10.0)


def scores_of(*offsets):
    """Groups that are 10 or more apart do not overlap."""
    return np.array([FOLDS + offset for offset in offsets])


@pytest.mark.parametrize(
    ("texts", "offsets", "paper", "akiba"),
    [
        ("a", [0], (0, "agreement"), (0, "agreement")),
        ("aaa", [0, 0, 0], (0, "agreement"), (0, "agreement")),
        ("ab", [0, 20], (1, "rank test"), (1, "rank test")),
        ("ab", [0, 0.5], (0, "best engine"), (0, "best engine")),
        ("abc", [0, 20, 40], (2, "rank test"), (2, "rank test")),
        ("abc", [0, 20, 20.5], (0, "best engine"), (1, "best engine")),
        # From four on, a clean ordering is not significant, unless equal texts are merged.
        ("abcd", [0, 20, 40, 60], (0, "best engine"), (2, "best engine")),
        ("aabb", [0, 0, 20, 20], (2, "rank test"), (2, "rank test")),
    ],
)
def test_hypothesis_selection(texts, offsets, paper, akiba):
    for variation, expected in ((False, paper), (True, akiba)):
        found = select_hypothesis(texts, scores_of(*offsets), range(len(texts)), akiba=variation)
        assert (found.engine, found.reason) == expected


FIRST, NEITHER, SECOND = [20, 0], [0, 0.5], [0, 20]


@pytest.mark.parametrize(
    ("texts", "verdicts", "expected"),
    [
        ("a", [[0]], (0, "rank test")),
        ("aa", [SECOND, NEITHER], (0, "agreement")),
        ("ab", [NEITHER, SECOND], (1, "cross-test")),
        ("ab", [SECOND, NEITHER], (1, "cross-test")),  # a variant may prefer the other's winner
        ("ab", [NEITHER, FIRST], (0, "cross-test")),
        ("ab", [FIRST, SECOND], (0, "best variant")),
        ("ab", [SECOND, SECOND], (0, "best variant")),  # as published, though they agree
        ("ab", [NEITHER, NEITHER], (0, "best variant")),
        ("abc", [[0, 0, 0], [0, 20, 20], [0, 0, 20]], (2, "cross-test")),
        ("abc", [[0, 0, 0], [0, 20, 20], [0, 0, 0]], (1, "cross-test")),
        ("abc", [[0, 0, 0], [0, 0, 0], [0, 0, 0]], (0, "best variant")),
    ],
)
def test_variant_selection(texts, verdicts, expected):
    winners = {each: Selection(each, "rank test", [[each]], None) for each in range(len(texts))}
    scores = np.array([scores_of(*offsets) for offsets in verdicts])
    assert select_variant(texts, scores, winners)[:2] == expected


def test_the_better_variant_leads_whatever_its_number():
    winners = {each: Selection(each, "agreement", [[each]], None) for each in (1, 0)}
    assert select_variant("ab", np.array([scores_of(*NEITHER)] * 2), winners)[0] == 1
