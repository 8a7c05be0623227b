"""Every user of the bags' votes, against one dense reference."""

import pytest
import reference
import torch
from fairseq.data import Dictionary
from reference import CONFIGS, EOS, neighbours, padded, random_network
from torch.testing import assert_close

from bow_fairseq.model import ensemble, shortlist
from bow_fairseq.model.config import NetworkConfig
from bow_fairseq.model.ensemble import Decoding, Ensemble
from bow_fairseq.model.objective import network_losses
from bow_fairseq.plugin.model import BowLstmModel
from bow_fairseq.storage.model_folder import Model
from bow_fairseq.text.tokenizer import Tokenizer
from bow_fairseq.text.vocabulary import Vocabulary
from bow_fairseq.translation.translator import Translator
from bow_fairseq.translation.wording import Wording

SOURCES, TARGETS = [[5, 6, 5, EOS], [20, EOS]], [[7, 7, 3, 9, 7, 5, EOS], [20, 4, 20, 8, 5, 4, EOS]]
PREVIOUS = padded([[EOS, *row[:-1]] for row in TARGETS])


@pytest.fixture(params=["prior", "shared", "copying", "lexical", "every bag"])
def network(request):
    return random_network(CONFIGS[request.param]).requires_grad_(False)


def dense(network, sources=SOURCES, targets=TARGETS):
    """Log-probabilities (batch, target, words)."""
    scores = [
        torch.stack(reference.voted_scores(network, *pair))
        for pair in zip(sources, targets, strict=True)
    ]
    return torch.stack(scores).log_softmax(-1)


def test_training(network):
    found = network_losses(
        network, padded(SOURCES), PREVIOUS, padded(TARGETS), 0.0, None, neighbours(network, SOURCES)
    ).nll
    assert_close(found, -dense(network).gather(2, padded(TARGETS)[..., None]).sum())


def test_search(network):
    exact = Ensemble([network])
    decoding = Decoding(
        exact, exact.start(padded(SOURCES), 1, False, neighbours(network, SOURCES)), 1
    )
    steps = [decoding.scores(words[:, None])[0].clone() for words in PREVIOUS.T]
    assert_close(torch.cat(steps, 1), dense(network))


def test_search_over_a_shortlist(network, monkeypatch):
    monkeypatch.setattr(ensemble, "SMALLEST_VOCABULARY", 0)
    monkeypatch.setattr(shortlist, "WORDS_A_SENTENCE", 5)
    monkeypatch.setattr(shortlist, "WORDS_A_SOURCE_TOKEN", 1)
    fast = Ensemble([network], fast=True)
    decoding = Decoding(
        fast, fast.start(padded(SOURCES), 3, False, neighbours(network, SOURCES)), 3
    )
    (found, _), words = decoding.scores(PREVIOUS[:, :1])[0], decoding.shortlists[0]
    assert_close(found[0], dense(network)[0, 0, words].log_softmax(-1))
    assert not network.config.bow_copy or set(SOURCES[0]) <= set(words.tolist())


def test_fairseqs_model(network):
    model = BowLstmModel(network, Dictionary(), Dictionary()).eval()
    started = model.encoder.reorder_encoder_out(
        model.encoder(padded(SOURCES), None, neighbours(network, SOURCES)), torch.tensor([1, 0])
    )
    assert_close(
        model.decoder(PREVIOUS.flip(0), started)[0].log_softmax(-1), dense(network).flip(0)
    )


def test_explanations(network, monkeypatch):
    given = neighbours(network, SOURCES[:1])
    monkeypatch.setattr(Wording, "neighbours", lambda *_: None if given is None else given.numpy())
    words = Tokenizer(Vocabulary("abcdefghijklmnopqrs"), None)
    (found,) = Translator(Model(network, words, words), "cpu").analyse(["b c b"], beam=2)
    chances = reference.predicted_bag(network, SOURCES[0])
    index = words.vocabulary.symbols.index
    assert found.predicted_bag
    for word, chance in found.predicted_bag.items():
        assert chance == pytest.approx(chances[index(word)].item(), abs=1e-4)
    target = [*map(index, found.text.split()), EOS]
    expected = dense(network, SOURCES[:1], [target])[0, range(len(target)), target].mean()
    assert found.score == pytest.approx(expected.item(), abs=1e-4)


def test_without_a_predictor_the_bag_is_off_everywhere():
    config = NetworkConfig(bow_predictor=True, bow_prior=0.5, bow_reward=1.0)
    assert config.with_bag(False) == NetworkConfig() != config.with_bag(True)
