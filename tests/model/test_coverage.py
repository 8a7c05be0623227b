"""The reward for covering the predicted bag, against a search that takes one word at a time."""

import math
from dataclasses import replace

import pytest
import reference
import torch
from reference import CONFIGS, EOS, PAD, padded, random_network

from bow_fairseq.model import ensemble
from bow_fairseq.model.ensemble import Ensemble
from bow_fairseq.model.search import SearchOptions, beam_search
from bow_fairseq.translation.results import Alternative, Part, Translation

SOURCES = [[5, 6, 7, 8, 9, 10, 11, EOS], [10, EOS], [4, 3, 4, EOS], [12, 11, 9, EOS]]
LIMIT = 7


def rewarded_network(reward, words=23, prior=0.0):
    network = random_network(replace(CONFIGS["lexical"], bow_reward=reward, bow_prior=prior), words)
    network.predictor.bias.data += 2.5
    network.decoder.output_bias.data[EOS] += 1.5
    return network.requires_grad_(False)


def slow_search(network, source, beam):
    """It shares no code with the product: its scores are the transcribed equations'."""
    chances, prior = reference.predicted_bag(network, source), reference.prior(network, source)
    worth = {w: p for w, p in enumerate(chances.tolist()) if w > 3 and p >= 0.02}

    def missing(tokens):
        return network.config.bow_reward * sum(p for w, p in worth.items() if w not in tokens)

    going, ended, room = [([], 0.0)], [], beam - 1
    while going and len(ended) < beam:
        extended = []
        for tokens, total in going:
            raw = reference.word_scores(network, source, [*tokens, EOS])[-1]
            scores = (raw + prior).log_softmax(-1).tolist()
            allowed = [EOS] if len(tokens) == LIMIT else range(len(scores))
            banned = {PAD} if tokens else {PAD, EOS}
            extended += [([*tokens, w], total + scores[w]) for w in allowed if w not in banned]
        extended.sort(key=lambda each: missing(each[0]) - each[1])
        room = beam if extended[0][0][-1] == EOS else room
        ended = [*ended, *(each for each in extended[:beam] if each[0][-1] == EOS)][:room]
        going = [each for each in extended if each[0][-1] != EOS][:beam]
    scored = [((p - 2 * missing(t)) / len(t) ** 0.4, t, p) for t, p in ended]
    return sorted(scored, reverse=True)


def listed(found, row):
    lengths = found.lengths[row].tolist()
    return [tokens[:n] for tokens, n in zip(found.tokens[row].tolist(), lengths, strict=True)]


def search(network, beam, fast=False):
    options = SearchOptions(beam, length_limit=(0, LIMIT))
    return beam_search(Ensemble([network], fast), padded(SOURCES), options)


@pytest.mark.parametrize(("reward", "prior", "beam"), [(1.0, 0.0, 2), (1.0, 0.5, 5), (3.0, 1.0, 4)])
def test_rewarded_search_equals_the_slow_one(reward, prior, beam):
    network = rewarded_network(reward, prior=prior)
    found = search(network, beam)
    for row, source in enumerate(SOURCES):
        scores, tokens, log_probs = map(list, zip(*slow_search(network, source, beam), strict=True))
        assert listed(found, row) == tokens
        assert found.scores[row].tolist() == pytest.approx(scores, abs=1e-4)
        assert found.log_probs[row].sum(1).tolist() == pytest.approx(log_probs, abs=1e-4)
    assert not torch.equal(found.tokens, search(rewarded_network(0, prior=prior), beam).tokens)


def test_hypotheses_that_end_early_do_not_crowd_out_the_right_one(monkeypatch):
    right = [5, 6, 7, 8, 9, 10, EOS]
    table = torch.full((23, 23), -30.0, dtype=torch.float64)
    table[:, EOS] = -3.0
    table[[EOS, *right[:-1]], right] = -0.1
    monkeypatch.setattr(ensemble.Decoding, "scores", lambda _, previous: (table[previous], None))
    assert len(listed(search(rewarded_network(0), 2), 0)[0]) < len(right)  # as in fairseq
    assert listed(search(rewarded_network(1e-9), 2), 0)[0] == right


def test_reward_follows_the_words_into_a_shortlist(monkeypatch):
    monkeypatch.setattr(ensemble, "SMALLEST_VOCABULARY", 0)
    network = rewarded_network(2.0)  # its shortlists hold every word, in another order
    assert torch.equal(search(network, 4, fast=True).tokens, search(network, 4).tokens)


def test_omitted_words_and_confidence():
    predicted = {
        "▁dog": 0.9,
        "▁the": 0.8,
        "▁red": 0.6,
        ",": 0.6,
        "▁ran": 0.7,
        "▁cat": 0.2,
        "▁The": 0.2,
    }
    part = Part(["x"], ["The", "dog"], [[1.0], [1.0]], {"▁The": 1.0, "▁dog": 1.0}, predicted)
    result = Translation("x", [Alternative("The dog", math.log(0.5))], [part])
    assert result.omitted == ["ran", "red"]
    assert result.confidence == pytest.approx(0.5 * math.sqrt(1.1 / 4), abs=1e-4)
    bare = replace(result, parts=[replace(part, predicted_bag=None)])
    assert (bare.omitted, bare.confidence) == (None, None)
