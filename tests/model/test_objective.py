from unittest.mock import patch

import pytest
import reference
import torch
from reference import CONFIGS, EOS, UNK, padded, random_network
from torch.testing import assert_close

from bow_fairseq.model import predictor, products, word_loss
from bow_fairseq.model.bag import Bags, bag_scores
from bow_fairseq.model.layers import Dropout
from bow_fairseq.model.objective import WeightSchedule, losses_from_scores, network_losses
from bow_fairseq.model.sampling import Sample, WordSampler

SOURCES = [[5, 6, 7, 8, 9, EOS], [10, EOS], [4, UNK, 4, EOS]]
BATCHES = {
    "padding, repeats and an empty bag": (SOURCES, [[7, 7, UNK, 9, 7, EOS], [UNK, EOS], [22, EOS]]),
    "no padding": ([[5, 6, EOS], [7, 8, EOS]], [[4, 5, EOS], [5, 5, EOS]]),
    "only empty bags": (SOURCES[:2], [[EOS], [UNK, UNK, EOS]]),
}
every_config = pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)


def tensors(sources, targets):
    return padded(sources), padded([[EOS, *row[:-1]] for row in targets]), padded(targets)


def gradients(loss, network):
    return torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)


@every_config
@pytest.mark.parametrize("batch", BATCHES.values(), ids=BATCHES)
@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("path", ["chunked", "plain"])
def test_losses_and_gradients_equal_the_equations(config, batch, smoothing, path, monkeypatch):
    monkeypatch.setattr(word_loss, "_FEWEST_ROWS", 3)
    monkeypatch.setitem(word_loss._CHUNK_SCORES, "cpu", 1)
    network = random_network(config)
    source, previous, target = tensors(*batch)
    each = [reference.losses(network, *pair, smoothing) for pair in zip(*batch, strict=True)]
    word, l1, l2, predicted = map(sum, zip(*each, strict=True))
    if path == "chunked":
        voters = reference.neighbours(network, batch[0])
        found = network_losses(network, source, previous, target, smoothing, None, voters)
    else:
        if config.bow_prior or config.bow_memory:
            pytest.skip("the plain path is for other architectures, which have no votes")
        scores = network.decoder.word_scores(network(source, previous)[0])
        found, predicted = losses_from_scores(scores, target, smoothing), 0
    expected = word + 0.3 * (l2 + predicted)  # eq. 13
    assert_close(found.nll, l1, rtol=1e-10, atol=0)
    assert found.bag.item() == pytest.approx(torch.as_tensor(l2).item(), rel=1e-10)
    assert_close(found.total(0.3), expected, rtol=1e-10, atol=0)
    assert_close(
        gradients(found.total(0.3), network), gradients(expected, network), rtol=1e-8, atol=1e-10
    )


@every_config
def test_incremental_decoding_equals_the_full_pass(config):
    network = random_network(config)
    source, previous, _ = tensors(*BATCHES["padding, repeats and an empty bag"])
    features, attention = network(source, previous)
    memory, state, _ = network.start(source)
    for position in range(previous.size(1)):
        *step, state = network.decoder.step(previous[:, [position]], memory, state)
        assert_close(step, [features[:, [position]], attention[:, [position]]])


@every_config
def test_fused_encoder_on_a_padded_batch_equals_each_sentence_alone(config):
    network = random_network(config)
    alone = [network.encoder(padded([source])) for source in SOURCES]  # in float64, unfused
    together = network.float().encoder(padded(SOURCES))
    for index, expected in enumerate(alone):
        length = len(SOURCES[index])
        assert_close(together.states[index, :length], expected.states[0].float())
        assert_close(together.final_hidden[:, index], expected.final_hidden[:, 0].float())
        assert_close(together.final_cell[:, index], expected.final_cell[:, 0].float())


@pytest.mark.parametrize("name", ["tied", "prior"])
def test_sampled_predictor_loss_is_unbiased(name, monkeypatch):
    monkeypatch.setattr(predictor, "SAMPLED_WORDS", 5)
    network = random_network(CONFIGS[name]).requires_grad_(False)
    network.predictor.bias += 5  # so that absent words carry most of the loss
    batch = tensors(*BATCHES["padding, repeats and an empty bag"])
    exact = network_losses(network, *batch, 0.0).predictor
    sampler = WordSampler(torch.arange(23), 8)
    samples = torch.stack(
        [network_losses(network.train(), *batch, 0.0, sampler).predictor for _ in range(300)]
    )
    assert samples.std() > 0
    assert abs(samples.mean() - exact) < 4 * samples.std() / 300**0.5


@pytest.mark.parametrize("name", ["prior", "copying"])
def test_sampled_word_loss_gives_each_word_its_own_votes(name):
    network = random_network(CONFIGS[name])
    batch = BATCHES["padding, repeats and an empty bag"]
    sampler = WordSampler(torch.ones(23), 1)
    sampler.chances = torch.zeros(23).double().index_fill(0, torch.tensor(15), 1)
    drawn = []
    with patch.object(Sample, "narrow", lambda s, *a, n=Sample.narrow: drawn.append(s) or n(s, *a)):
        found = network_losses(network, *tensors(*batch), 0.0, sampler)
    words = drawn[0].words.tolist()
    assert words == ([0] * (name == "copying") + [2, 3, 7, 9, 15, 22])
    expected = 0
    for source, target in zip(*batch, strict=True):
        voted, plain = (
            f(network, source, target) for f in (reference.voted_scores, reference.word_scores)
        )
        for scores, own, right in zip(voted, plain, target, strict=True):
            copied = scores.exp() - (own + reference.prior(network, source)).exp()
            others = copied.sum() - copied[words].sum()
            expected -= scores[right] - (scores[words].exp().sum() + others).log()
    assert_close(found.word, expected)


def test_predicted_bag_does_not_depend_on_padding_or_slicing(monkeypatch):
    monkeypatch.setattr(products, "_BLOCK", 7)
    network = random_network(CONFIGS["tied"]).requires_grad_(False)
    encoding = network.encoder(padded(SOURCES))
    found = network.predictor.all_words(encoding, network.decoder.output_weight).sigmoid()
    assert_close(found, torch.stack([reference.predicted_bag(network, row) for row in SOURCES]))


def test_half_precision_bag_scores_are_summed_in_float32():
    target = torch.tensor([[4] * 199 + [EOS]])
    features, weight = torch.full((1, 200, 2), 500.0).half(), -torch.ones(6, 2).half()
    scores = bag_scores(features, weight, torch.zeros(6).half(), target, Bags.of(target))
    assert (scores == -200_000).all()
    assert losses_from_scores(features @ weight.T, target, 0.0).bag == 200_000


@pytest.mark.parametrize(("finished", "weight"), [(0, 0.1), (1, 0.2), (8, 0.9), (9, 1), (50, 1)])
def test_weight_rises_by_a_tenth_an_epoch_to_its_cap(finished, weight):
    assert WeightSchedule().at(finished) == pytest.approx(weight)


@pytest.mark.parametrize("rate", [0.1, 0.35])
def test_dropout_drops_at_its_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    ones = torch.ones(401, 999)
    dropped = Dropout(rate)(ones)
    assert (dropped == 0).float().mean() == pytest.approx(rate, abs=0.003)
    assert dropped.mean() == pytest.approx(1, abs=0.005)
    assert Dropout(rate).eval()(ones) is ones
