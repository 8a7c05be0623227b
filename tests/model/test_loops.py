import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from bow_fairseq.model.loops import Loops, has_loop
from bow_fairseq.symbols import EOS


def by_definition(tokens):
    """Some stretch, of four tokens and a whole period, equals the one a period before it."""
    return any(
        tokens[at : at + size] == tokens[at - period : at - period + size]
        for period in range(1, 17)
        for size in [max(4, period)]
        for at in range(period, len(tokens) - size + 1)
    )


@pytest.mark.parametrize(
    ("text", "loops"),
    [
        ("aaaa", False),
        ("aaaaa", True),
        ("abcabc", False),
        ("xabcdabcd", True),
        ("abcdxabcd", False),
    ],
)
def test_what_a_loop_is(text, loops):
    assert has_loop(text) == loops


@given(st.lists(st.integers(4, 5), min_size=8, max_size=30))
def test_just_the_tokens_that_would_make_a_loop_are_barred(tokens):
    assert has_loop(tokens) == by_definition(tokens)
    loops, said = Loops(torch.tensor([True, False])), []
    for token in [EOS, *tokens]:
        said += [token] * (token != EOS)
        if by_definition(said):
            break
        loops.bar(scores := torch.zeros(2, 1, 6), torch.full((2, 1), token))
        assert (scores[0, 0] == -math.inf).tolist() == [by_definition([*said, w]) for w in range(6)]
        assert not scores[1].any()
