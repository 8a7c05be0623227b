"""The parts of the small networks' recipe: optimiser, sampled loss, first weights, subwords."""

import pytest
import torch
from commands import fairseq, refusal
from conftest import TINY, TRAINING
from reference import CONFIGS
from torch.testing import assert_close

from bow_fairseq.model.adam import WhitenedAdam
from bow_fairseq.model.network import Network
from bow_fairseq.model.sampling import WordSampler
from bow_fairseq.storage.checkpoints import read_checkpoint
from bow_fairseq.text.subwords import Subwords
from bow_fairseq.training.habits import learn_conventions
from bow_fairseq.training.plan import Effort, merges_for
from bow_fairseq.training.tokenizing import learn_tokenizers

SETTINGS = {"lr": 0.05, "betas": (0.9, 0.98), "eps": 1e-12, "weight_decay": 0.1}


def slow_whitened_adam(weight, gradients):
    """The mean is kept unrotated, and only the squares in the basis."""
    mean = square = torch.zeros_like(weight)
    for step, gradient in enumerate(gradients):
        if step == 0:
            covariance = gradient.T @ gradient
            basis = torch.linalg.svd(gradient).Vh.T
        elif step < 20 or step % 4 == 0:
            covariance = 0.9 * covariance + gradient.T @ gradient
        if step in (4, 8, 12, 16, 20, 40):
            basis = torch.linalg.qr(covariance @ basis).Q
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.98 * square + 0.02 * (gradient @ basis) ** 2
        change = mean @ basis / (1 - 0.9 ** (step + 1)) / (square / (1 - 0.98 ** (step + 1))).sqrt()
        weight = weight * (1 - 0.05 * 0.1) - 0.05 * change @ basis.T
    return weight


def test_whitened_adam_equals_its_equations_and_leaves_the_rest_to_adam():
    torch.manual_seed(0)
    start = [torch.randn(shape, dtype=torch.float64) for shape in ((12, 5), (50, 5), (7,))]
    gradients = [[torch.randn_like(each) for each in start] for _ in range(45)]
    ours, plain = ([torch.nn.Parameter(each.clone()) for each in start] for _ in range(2))
    groups = [{"params": plain[1:2]}, {"params": plain[2:], "weight_decay": 0.0}]
    for weights, optimizer in (
        (ours, WhitenedAdam(ours, SETTINGS)),
        (plain, torch.optim.AdamW(groups, **SETTINGS)),
    ):
        for step in gradients:
            for weight, gradient in zip(weights, step, strict=True):
                weight.grad = gradient
            optimizer.step()
    expected = slow_whitened_adam(start[0], [step[0] for step in gradients])
    assert_close(ours[0].data, expected, atol=1e-4, rtol=0)
    assert_close(ours[1:], plain[1:])


def test_whitened_adam_survives_a_layer_without_gradient():
    weight = torch.nn.Parameter(torch.ones(4, 4))
    optimizer = WhitenedAdam([weight], {**SETTINGS, "weight_decay": 0.0})
    for _ in range(6):
        weight.grad = torch.zeros(4, 4)
        optimizer.step()
    assert weight.eq(1).all()


def test_new_basis_never_throws_a_row_that_has_had_no_gradient_lately():
    torch.manual_seed(0)
    weight = torch.nn.Parameter(torch.zeros(30, 16))
    optimizer = WhitenedAdam([weight], {**SETTINGS, "weight_decay": 0.0})
    for step in range(25):
        weight.grad, before = torch.zeros(30, 16), weight.detach().clone()
        weight.grad[step] = torch.randn(16)
        optimizer.step()
        assert (weight - before).norm(dim=1).max() <= 8 * SETTINGS["lr"] * 16**0.5


def test_sample_keeps_the_right_scores_and_estimates_the_softmaxs_sum():
    torch.manual_seed(0)
    weight, bias, features = torch.randn(400, 3), torch.randn(400), torch.randn(3) / 2
    target, scores = torch.tensor([399, 7, 7, 250]), weight @ features + bias
    sampler = WordSampler(10_000 // torch.arange(1, 401), 60)
    sums, sizes = [], []
    for _ in range(1500):
        sample = sampler.draw(target)
        (rows, raised), places = sample.narrow(weight, bias), sample.places_of(target)
        sampled = rows @ features + raised
        assert torch.allclose(sampled[places], scores[target], atol=1e-6)
        sums.append(sampled.exp().sum())
        sizes.append(len(rows))
    sums = torch.stack(sums)
    assert abs(sums.mean() - scores.exp().sum()) < 4 * sums.std() / 1500**0.5
    assert 60 < sum(sizes) / 1500 < 64


def test_sampled_training_learns_and_validation_scores_all_words(data, tmp_path):
    run = fairseq("train", data, "--arch=bow_lstm_small", *TINY, "--max-epoch=3", "--lr=0.02",
                  "--max-tokens=300", "--sampled-words=10", "--log-format=json",
                  "--save-dir", tmp_path)  # fmt: skip
    first, _, last = (float(log["valid_nll_loss"]) for log in run.logged("valid"))
    assert last < 0.85 * first
    (again,) = fairseq("validate", data, "--path", tmp_path / "checkpoint_last.pt",
                       "--log-format=json", "--model-overrides={'sampled_words': 0}").logged("valid")  # fmt: skip
    assert float(again["valid_nll_loss"]) == pytest.approx(last, abs=0.002)
    other = ["--arch=lstm", "--criterion=bow_cross_entropy", "--optimizer=adam", "--max-tokens=99"]
    refused = fairseq("train", data, *other, "--sampled-words=10", check=False)
    assert "needs one of the bow_lstm" in refusal(refused)


def test_informed_start_happens_once():
    network = Network(CONFIGS["lexical"], 9, 5)
    before = network.encoder.embedding.weight.clone()
    for counts in ([0, 0, 3, 1, 7], [5, 5, 5, 0, 0]):
        network.start_informed(torch.tensor(counts))
        assert_close(network.decoder.output_bias.softmax(0), torch.tensor([1, 1, 4, 2, 8]) / 16)
        assert_close(network.encoder.embedding.weight, 0.3 * before)
        assert_close(network.predictor.bias.exp(), torch.tensor([1, 1, 1, 1, 8]) / 4)


def test_run_of_another_recipe_resumes_without_its_flags(data, tmp_path):
    command = ["train", data, "--arch=bow_lstm_small", *TINY, "--save-dir", tmp_path]
    fairseq(*command, "--max-update=1", "--attention=scaled", "--optimizer=adam", "--lr=0.003")
    fairseq(*command, "--max-update=2")
    config = read_checkpoint(tmp_path / "checkpoint_last.pt")["cfg"]
    assert (config["model"]["attention"], config["optimizer"]["_name"]) == ("scaled", "adam")
    assert (config["optimization"]["max_update"], config["optimization"]["lr"]) == (2, [0.003])


def test_prior_needs_the_predictor_and_is_kept_by_a_resumed_run(data, tmp_path):
    command = ["train", data, "--arch=bow_lstm_small", *TINY, "--save-dir", tmp_path]
    assert "needs --bow-predictor" in refusal(fairseq(*command, "--bow-prior=0.7", check=False))
    fairseq(*command, "--max-update=1", "--bow-predictor", "--bow-prior=0.7")
    fairseq(*command, "--max-update=2", "--bow-predictor")
    assert read_checkpoint(tmp_path / "checkpoint_last.pt")["cfg"]["model"]["bow_prior"] == 0.7


def test_traditional_characters_are_folded_in_a_source_unless_the_target_is_chinese():
    def source_model(pairs):
        source, _ = learn_tokenizers(pairs, 200, Effort(None, None), learn_conventions(pairs, ""))
        return Subwords(source.subwords.model)  # as it is stored

    folding = source_model(TRAINING[:200])
    assert folding.split(" 銀行今天開門嗎？  Ａ") == folding.split("银行今天开门吗? A")
    keeping = source_model([(source, source) for source, _ in TRAINING[:200]])
    assert keeping.split("銀行") != keeping.split("银行")


def test_unspaced_text_keeps_to_characters_until_the_corpus_is_large():
    chinese, english = zip(*TRAINING[:200], strict=True)
    unlimited = Effort(None, None)
    assert 10 * merges_for(chinese, 50_000, unlimited) < merges_for(english, 50_000, unlimited)
    assert merges_for(chinese, 3_000_000, unlimited) > 10_000
    assert (
        merges_for(english, 10**8, unlimited)
        == 32_000
        > merges_for(english, 10**8, Effort(1e13, None))
    )
