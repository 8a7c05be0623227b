"""Packed and int8 products, and the predictor's shortlist."""

import json
from collections import Counter
from pathlib import Path

import pytest
import reference
import torch
from commands import bow, fairseq, refusal
from conftest import TEST
from reference import CONFIGS, EOS, padded, random_network
from torch.testing import assert_close

from bow_fairseq import Translator
from bow_fairseq.model import ensemble, products, shortlist
from bow_fairseq.model.adam import WhitenedAdam
from bow_fairseq.model.ensemble import Ensemble
from bow_fairseq.model.objective import network_losses
from bow_fairseq.model.precision import cpu_has_bfloat16
from bow_fairseq.model.products import Int8Products, PackedProducts, can_pack
from bow_fairseq.model.search import SearchOptions, beam_search

needs_int8 = pytest.mark.skipif(not can_pack(torch.zeros(1)), reason="needs x86")


@needs_int8
def test_int8_product_is_close_and_rows_do_not_affect_each_other():
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(70, 96), torch.randn(70), torch.randn(3, 5, 96)
    inputs[0, 0] *= 1000
    inputs[0, 1] = 0
    linear = Int8Products([weight])
    found, exact = linear(inputs, weight, bias), inputs @ weight.T + bias
    assert 0 < ((found - exact).norm(dim=-1) / exact.norm(dim=-1)).max() < 0.03
    assert_close(linear(inputs[1, 2:3], weight, bias), found[1, 2:3])


@needs_int8
def test_int8_product_does_not_saturate_at_the_extremes():
    weight = torch.tensor([[1.0], [-1.0]]).repeat(8, 512)
    found = Int8Products([weight])(torch.ones(4, 512), weight, torch.zeros(16))
    assert_close(found, weight.sum(1).expand(4, -1))


@needs_int8
@pytest.mark.parametrize(("kind", "tolerance"), [(PackedProducts, 1e-4), (Int8Products, 0.6)])
@pytest.mark.parametrize("out", [None, torch.empty(21, 70)])
def test_products_in_blocks_equal_plain_ones(kind, tolerance, out, monkeypatch):
    monkeypatch.setattr(products, "_BLOCK", 32)
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(70, 96), torch.randn(70), torch.randn(3, 7, 96)
    found = kind([weight])(inputs, weight, bias, out)
    assert_close(found, inputs @ weight.T + bias, atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", ["tied", "prior"])
def test_shortlisted_search_scores_the_predictors_top_words_whatever_the_batch(name, monkeypatch):
    monkeypatch.setattr(ensemble, "SMALLEST_VOCABULARY", 0)
    monkeypatch.setattr(shortlist, "WORDS_A_SENTENCE", 6)
    monkeypatch.setattr(shortlist, "WORDS_A_SOURCE_TOKEN", 2)
    network = random_network(CONFIGS[name], 75)  # in float64, which int8 leaves alone
    sources = [[5, 6, 7, 8, 9, 10, EOS], [10, EOS], [4, 30, 4, EOS]]
    options = SearchOptions(beam=3, length_limit=(1, 2))
    found = beam_search(Ensemble([network], fast=True), padded(sources), options)
    for index, source in enumerate(sources):
        likely = reference.predicted_bag(network, source)[4:].argsort(descending=True) + 4
        allowed = [0, 1, 2, 3, *likely[: 2 + 2 * len(source)].tolist()]
        target = found.tokens[index, 0, : found.lengths[index, 0]].tolist()
        scores = torch.stack(reference.word_scores(network, source, target))
        scores = (scores + reference.prior(network, source))[:, allowed]
        expected = scores.log_softmax(1)[range(len(target)), list(map(allowed.index, target))]
        assert found.scores[index, 0].item() == pytest.approx(expected.mean().item(), abs=1e-5)


@needs_int8
def test_fast_is_another_arithmetic_with_nearly_the_same_result(model):
    sources = [source[:-2] for source, _ in TEST]  # cut off, so that the model is unsure
    printed = bow("translate", model, "--fast", "--json", stdin="\n".join(sources)).out
    fast = [json.loads(line) for line in printed.splitlines()]
    exact = Translator.load(model).analyse(sources)
    same = [(a, b) for a, b in zip(fast, exact, strict=True) if a["translation"] == b.text]
    assert len(same) >= 190
    assert 1e-4 < max(abs(a["score"] - b.score) for a, b in same) < 0.1


@needs_int8
@pytest.mark.parametrize(
    ("fast", "kernel"), [(False, "mkldnn::_linear_pointwise"), (True, "onednn::qlinear_pointwise")]
)
def test_search_runs_on_the_kernels_that_make_it_quick(fast, kernel):
    network = random_network(CONFIGS["prior"]).float().requires_grad_(False)
    with torch.profiler.profile() as profile:
        beam_search(Ensemble([network], fast), padded([[5, 6, EOS], [7, EOS]]), SearchOptions())
    assert {kernel, "aten::mkldnn_rnn_layer"} <= {event.name for event in profile.events()}


@needs_int8
def test_training_runs_on_the_fused_lstm_and_the_fused_adam():
    network = random_network(CONFIGS["prior"]).float().train()
    rows = padded([[5, 6, EOS], [7, EOS]])
    settings = {"lr": 0.1, "betas": (0.9, 0.9), "eps": 1e-8, "weight_decay": 0.0}
    with torch.profiler.profile() as profile:
        network_losses(network, rows, rows, rows, 0.0).total(1.0).backward()
        WhitenedAdam(network.parameters(), settings).step()
    used = Counter(event.name for event in profile.events())
    assert used["aten::mkldnn_rnn_layer_backward"] == 3 and used["aten::_fused_adamw_"]


def test_bfloat16_is_used_wherever_the_processor_has_it():
    if not Path("/proc/cpuinfo").exists():
        pytest.skip("needs Linux")
    assert cpu_has_bfloat16() == ("avx512_bf16" in Path("/proc/cpuinfo").read_text())


@needs_int8
def test_fairseq_generate_is_fast_in_the_same_way_or_refuses(data, checkpoint, tmp_path):
    command = ["generate", data, "--path", checkpoint]
    fast = fairseq(*command, "--fast")
    assert fast.fields("P") != fairseq(*command).fields("P")
    bow("export", checkpoint, "--data", data, "--out", tmp_path / "model")
    sources = (data.parent / "test.zh").read_text("utf-8").splitlines()
    found = Translator.load(tmp_path / "model", fast=True).translate(sources)
    assert [[line] for line in found] == fast.fields("H")
    assert "plain beam search" in refusal(
        fairseq(*command, "--fast", "--prefix-size=1", check=False)
    )
