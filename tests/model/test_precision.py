"""Mixed precision on a CPU."""

from argparse import Namespace
from contextlib import nullcontext
from dataclasses import asdict

import bfloat16
import pytest
import torch
from commands import fairseq
from conftest import TINY
from fairseq.data import Dictionary
from reference import CONFIGS, EOS, padded

from bow_fairseq.model.precision import cpu_has_bfloat16
from bow_fairseq.plugin import model as adapter

INSTRUCTIONS = [
    bfloat16.simulated,
    pytest.param(
        nullcontext, marks=pytest.mark.skipif(not cpu_has_bfloat16(), reason="needs bfloat16")
    ),
]


def build(config, **flags):
    dictionary = Dictionary()
    for index in range(40):
        dictionary.add_symbol(f"w{index}")
    task = Namespace(
        cfg=Namespace(**flags), source_dictionary=dictionary, target_dictionary=dictionary
    )
    torch.manual_seed(0)
    return adapter.BowLstmModel.build_model({**asdict(config), "dropout": 0.0}, task)


def loss_and_gradient(model, sources):
    targets = [[7, 7, 9, 8, EOS], [22, EOS]]
    previous = padded([[EOS, *row[:-1]] for row in targets])
    loss = model(padded(sources), None, previous, padded(targets), 0.1).total(0.5)
    loss.backward()
    return loss, torch.cat([each.grad.to_dense().flatten() for each in model.parameters()])


@pytest.mark.parametrize("instructions", INSTRUCTIONS)
@pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)
@pytest.mark.parametrize("sources", [[[5, 6, EOS], [7, 8, EOS]], [[5, 6, 9, EOS], [7, EOS]]])
def test_bfloat16_is_the_default_and_close_to_float32(instructions, config, sources, monkeypatch):
    monkeypatch.setattr(adapter, "cpu_has_bfloat16", lambda: True)
    exact_loss, exact = loss_and_gradient(build(config, float32=True), sources)
    with instructions():
        loss, gradient = loss_and_gradient(build(config), sources)
    assert loss.dtype == gradient.dtype == torch.float32
    assert loss.item() == pytest.approx(exact_loss.item(), rel=0.01)
    assert 0 < (gradient - exact).norm() / exact.norm() < 0.1


def test_half_weights_are_not_mixed_with_bfloat16(monkeypatch):
    monkeypatch.setattr(adapter, "cpu_has_bfloat16", lambda: True)
    config, sources = next(iter(CONFIGS.values())), [[5, 6, EOS], [7, 8, EOS]]
    models = build(config).half(), build(config, float32=True).half()
    torch.testing.assert_close(
        *(loss_and_gradient(each, sources) for each in models), atol=0, rtol=0
    )


def test_bfloat16_is_never_emulated(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True)
    assert not cpu_has_bfloat16.__wrapped__()


def test_fairseqs_precision_flags_train_on_a_cpu_as_the_default_does(data):
    command = ["train", data, "--arch=bow_lstm_small", *TINY, "--max-update=3", "--cpu"]
    runs = [
        fairseq(*command, "--no-save", "--log-format=json", *flags).logged("valid")[0]
        for flags in ([], ["--bf16"], ["--amp"])
    ]
    assert len({run["valid_nll_loss"] for run in runs}) == 1
