"""The selector's statistics, each against an outside implementation or a slow one."""

import math
import random
from collections import defaultdict

import numpy as np
import pytest
import sacrebleu
import scikit_posthocs
from hypothesis import given
from hypothesis import strategies as st
from nltk.lm import KneserNeyInterpolated
from nltk.util import everygrams
from scipy import stats

from bow_fairseq.text.scripts import plain_words
from bow_fairseq.variants import fast_align
from bow_fairseq.variants.consensus import chrf_between
from bow_fairseq.variants.language_model import DISCOUNT, LanguageModels
from bow_fairseq.variants.rank_test import RankTest
from bow_fairseq.variants.sentences import Bitext, Sentences
from bow_fairseq.variants.variant import all_but_one_fold
from bow_fairseq.variants.weighting import Choices, fit_weights


def random_rows(seed, count, words=12, shortest=1):
    draw = random.Random(seed)
    lengths = [draw.randint(shortest, 7) for _ in range(count)]
    return [[2 + int(words * draw.random() ** 2) for _ in range(n)] for n in lengths]


@pytest.mark.filterwarnings("ignore:Ties are present")
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("groups", [2, 3, 4, 6])
def test_rank_test_agrees_with_scipy_and_scikit_posthocs(groups, tied):
    draw, outcomes = np.random.default_rng(groups), set()
    for spread in (0.2, 0.5, 1, 1, 2, 4):
        scores = draw.normal(size=(groups, 10)) + spread * draw.normal(size=(groups, 1))
        scores = scores.round() if tied else scores
        test = RankTest.of(scores)
        assert (test.statistic, test.p_value) == pytest.approx(tuple(stats.kruskal(*scores)))
        ranks = stats.rankdata(scores).reshape(scores.shape).mean(1)
        assert test.mean_ranks == pytest.approx(ranks)
        p = scikit_posthocs.posthoc_nemenyi(scores.tolist(), dist="tukey").to_numpy()
        assert test.leaders == np.flatnonzero(p[ranks.argmax()] >= 0.05).tolist()
        outcomes.add(len(test.leaders) == groups)
    assert outcomes == {True, False}


def test_equal_scores_differ_in_nothing():
    test = RankTest.of(np.ones((3, 10)))
    assert (test.statistic, test.p_value, test.leaders) == (0, 1, [0, 1, 2])


def test_language_models_agree_with_nltk():
    rows, unseen = random_rows(1, 200), random_rows(2, 30, shortest=0)
    subsets = all_but_one_fold(len(rows))
    ours = LanguageModels.train(Sentences.of(rows), subsets).log_probs(Sentences.of(unseen))

    def trigrams(row):
        return list(everygrams(["<s>", "<s>", *map(str, row), "</s>"], 3, 3))

    for fold in (0, 7):
        theirs = KneserNeyInterpolated(3, discount=DISCOUNT)
        kept = [trigrams(row) for row, used in zip(rows, subsets[fold], strict=True) if used]
        theirs.fit(
            [[gram[cut:] for gram in row for cut in range(3)] for row in kept],
            ["<s>", "</s>", *map(str, range(20))],
        )
        expected = [
            sum(math.log(theirs.score(word, (a, b))) for a, b, word in trigrams(row))
            for row in unseen
        ]
        assert ours[:, fold] == pytest.approx(expected, rel=1e-5)


def test_unseen_word_is_less_likely_than_any_seen_one_but_possible():
    models = LanguageModels.train(Sentences.of(random_rows(1, 200)), np.ones((1, 200), bool))
    scores = models.log_probs(Sentences.of([[word] for word in range(1, 14)]))[:, 0]
    assert -math.inf < scores[0] < scores[1:].min()


def slow_links(source, target, table):
    """For each source word: that word, and P(it, link) for each target word."""
    for j, word in enumerate(source, 1):
        near = [
            math.exp(-4 * abs(i / len(target) - j / len(source))) for i in range(1, len(target) + 1)
        ]
        priors = [0.08, *(0.92 * each / sum(near) for each in near)]
        yield word, [(e, p * table[e, word]) for e, p in zip([0, *target], priors, strict=True)]


def slow_step(pairs, table):
    counts, totals = defaultdict(float), defaultdict(float)
    for pair in pairs:
        for word, links in slow_links(*pair, table):
            for given_word, joint in links:
                share = joint / sum(p for _, p in links)
                counts[given_word, word] += share
                totals[given_word] += share
    return defaultdict(float, {key: count / totals[key[0]] for key, count in counts.items()})


def test_fast_aligners_agree_with_plain_loops(monkeypatch):
    monkeypatch.setattr(fast_align, "_LINKS_AT_ONCE", 300)
    monkeypatch.setattr(fast_align, "SMALLEST_KEPT", 0)
    pairs = list(zip(random_rows(1, 60), random_rows(2, 60), strict=True))
    asked = list(zip(random_rows(3, 40, 14, 0), random_rows(4, 40, 14, 0), strict=True))
    train, test = (Bitext(*map(Sentences.of, zip(*p, strict=True))) for p in (pairs, asked))
    ours = fast_align.FastAligners.train(train, all_but_one_fold(60)).log_probs(test)
    shared = defaultdict(lambda: 1.0)
    for _ in range(fast_align.ITERATIONS - 1):
        shared = slow_step(pairs, shared)
    for fold in (0, 9):
        own = [pair for row, pair in enumerate(pairs) if row % 10 != fold]
        table = slow_step(own, shared)
        ratio = (sum(len(s) for s, _ in own) + 1) / (sum(len(t) for _, t in own) + 1)
        expected = [
            stats.poisson.logpmf(len(source), 0.05 + ratio * len(target))
            + sum(
                math.log(1e-7 + sum(p for _, p in links))
                for _, links in slow_links(source, target, table)
            )
            for source, target in asked
        ]
        assert ours[:, fold] == pytest.approx(expected, rel=1e-4)


@given(st.lists(st.text("ab c你\U0001f600", max_size=14), min_size=6, max_size=6))
def test_consensus_is_sacrebleus_chrf(texts):
    metric, ours = sacrebleu.CHRF(), chrf_between(texts, 3)
    for sentence, row in enumerate((texts[:3], texts[3:])):
        expected = [[metric.sentence_score(a, [b]).score / 100 for b in row] for a in row]
        assert ours[sentence] == pytest.approx(np.array(expected), abs=1e-9)


def test_weights_find_the_feature_that_tells_quality():
    draw = np.random.default_rng(0)
    matches = draw.integers(1, 9, (300, 4))
    statistics = np.dstack([np.full((300, 4, 2), 10), *[matches] * 4, np.full((300, 4, 4), 10)])
    features = np.dstack([draw.normal(size=(300, 4)), -0.01 * matches, np.ones((300, 4))])
    choices = Choices(features, np.ones((300, 4), bool))
    chosen = choices.scores(fit_weights(choices, statistics)).argmax(1)
    assert (matches[range(300), chosen] == matches.max(1)).all()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ｔom’s  CAFE\u0301, 2nd", ["tom", "’", "s", "café", ",", "2nd"]),
        ("我爱Python。", ["我", "爱", "python", "。"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        (" \t\u3000\x1c", []),
    ],
)
def test_words(text, words):
    assert plain_words(text) == words
