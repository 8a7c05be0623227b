"""What only a GPU runs, on a simulated one. `tests/test_gpu.py` repeats these on a real one."""

import os
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import pytest
import reference
import torch
from reference import CONFIGS, EOS, UNK, padded, random_network
from simulated_gpu import OneDevice, Waits, simulated_gpu
from torch.testing import assert_close

from bow_fairseq.model import replayed_losses, search, word_loss
from bow_fairseq.model.constraints import Constraints, Demands, Phrase
from bow_fairseq.model.ensemble import Decoding, Ensemble
from bow_fairseq.model.objective import network_losses
from bow_fairseq.model.replayed_losses import ReplayedLosses
from bow_fairseq.model.search import Beams, SearchOptions, beam_search

SOURCES = [[5, 6, 7, 8, 9, 10, 11, EOS], [10, EOS], [4, UNK, 4, EOS], [12, 11, 9, EOS]]
TARGETS = [[7, 7, UNK, 9, 7, EOS], [UNK, EOS], [22, EOS], [5, 6, EOS]]
# The first two share a shape, the third outgrows it, and the fourth is recorded anew.
BATCHES = [
    (SOURCES, TARGETS),
    (TARGETS, SOURCES),
    ([[6] * 8 + [EOS], *SOURCES * 4], [[4, EOS], *TARGETS * 4]),
    (SOURCES[:3], TARGETS[1:]),
]
SEARCHES = {
    "greedy": (["tied"], 0.0, SearchOptions(1)),
    "limits": (["paper"], 0.0, SearchOptions(4, 0.5, -2.0, min_length=3, length_limit=(1, 1))),
    "reward": (["every bag"], 1.0, SearchOptions(5)),
    "ensemble": (["prior", "every bag"], 1.0, SearchOptions(3)),
}
every_config = pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)


def tensors(sources, targets, device="cpu"):
    previous = [[EOS, *row[:-1]] for row in targets]
    return [padded(rows).to(device) for rows in (sources, previous, targets)]


def batch_for(network, sources, targets):
    voters = reference.neighbours(network, sources)
    return tensors(sources, targets, network.length_ratio.device) + [voters] * (voters is not None)


def gradient_of(network):
    return torch.cat([each.grad.to_dense().flatten().cpu() for each in network.parameters()])


def by_the_equations(config, batches):
    """The total loss and its gradient."""
    network = random_network(config)
    pairs = [pair for batch in batches for pair in zip(*batch, strict=True)]
    word, _, bag, predicted = map(
        sum, zip(*(reference.losses(network, *p, 0.1) for p in pairs), strict=True)
    )
    total = word + 0.3 * (bag + predicted)
    total.backward()
    return total.item(), gradient_of(network)


def replayed(network, batches, precision=nullcontext):
    losses, total = ReplayedLosses(network.train(), 0.1), 0
    for batch in batches:  # whose gradients add up, as with --update-freq
        with precision():
            loss = losses(*batch_for(network, *batch)).total(0.3)
        (4 * loss).backward()  # as with a loss scale
        total += loss.item()
    return total, gradient_of(network) / 4


def demands_on(device):
    phrases = [
        [Phrase([[20, 21], [19]], range(1)), Phrase([[18]], after=[0])],
        [],
        [Phrase([[21]])],
        [],
    ]
    banned = torch.zeros(4, 23, dtype=torch.bool).index_fill_(1, torch.arange(18, 22), True)
    return Demands(phrases, banned.to(device), torch.tensor([True, False, True, True]).to(device))


def ensemble_of(names, reward, device="cpu"):
    networks = [
        random_network(replace(CONFIGS[name], bow_reward=reward), seed=seed).to(
            device, torch.float32
        )
        for seed, name in enumerate(names)
    ]
    for network in networks:
        network.decoder.output_bias.data[EOS] += 2
    return Ensemble(networks, learning=True)


def searched(name, constrained, device="cpu"):
    names, reward, options = SEARCHES[name]
    source, demands = padded(SOURCES).to(device), demands_on(device) if constrained else None
    ensemble = ensemble_of(names, reward, device)
    voters = reference.neighbours(ensemble.networks[-1], SOURCES)
    with torch.no_grad():
        started = ensemble.start(source, options.beam, neighbours=voters)
    return beam_search(ensemble, source, options, started, demands)


@every_config
def test_replayed_losses_and_gradients_equal_the_equations(config, monkeypatch):
    monkeypatch.setattr(word_loss, "_FEWEST_ROWS", 50)
    monkeypatch.setitem(word_loss._CHUNK_SCORES, "cpu", 1)
    with simulated_gpu() as recorder:
        found = replayed(random_network(config), BATCHES)
    assert recorder.recorded == 2 * 3
    assert_close(found, by_the_equations(config, BATCHES), rtol=1e-8, atol=1e-9)


def test_shapes_beyond_the_limit_are_not_recorded(monkeypatch):
    monkeypatch.setattr(replayed_losses, "_MOST_SHAPES", 1)
    with simulated_gpu() as recorder:
        found = replayed(random_network(CONFIGS["copying"]), BATCHES[2:])
    assert recorder.recorded == 2
    assert_close(found, by_the_equations(CONFIGS["copying"], BATCHES[2:]), rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize("dropping", [False, True])
def test_replayed_search_equals_the_plain_one(name, constrained, dropping, monkeypatch):
    if dropping:
        monkeypatch.setattr(search, "_WORTH_RECORDING_AGAIN", 1)
        monkeypatch.setattr(search, "_STEPS_UNWATCHED", 1)
    with simulated_gpu() as recorder:
        found = searched(name, constrained)
    assert dropping or recorder.recorded == 1
    assert_close(found, searched(name, constrained), atol=1e-4, rtol=0)


def test_search_waits_once_in_four_steps():
    def waits(steps):
        ensemble = ensemble_of(["copying"], 1.0)
        ensemble.networks[0].decoder.output_bias.data[EOS] = -1e4
        with simulated_gpu(), Waits() as counted:
            beam_search(ensemble, padded(SOURCES), SearchOptions(length_limit=(0, steps)))
        return counted.count

    assert waits(48) - waits(8) == 10


@every_config
def test_a_training_step_stays_on_its_device_and_never_waits(config):
    network = random_network(replace(config, dropout=0.1)).to("meta", torch.float32).train()
    batch = batch_for(network, SOURCES, TARGETS)
    with OneDevice(), Waits() as counted:
        network_losses(network, *batch[:3], 0.1, None, *batch[3:]).total(0.3).backward()
    assert counted.count == 0
    assert all(each.grad.is_meta for each in network.parameters())


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_step_stays_on_its_device(name):
    names, reward, options = SEARCHES[name]
    ensemble, source = ensemble_of(names, reward, "meta"), padded(SOURCES).to("meta")
    limits = source.new_full((4,), 9)
    constraints = Constraints(demands_on("meta"), limits, source.size(1))
    voters = reference.neighbours(ensemble.networks[-1], SOURCES)
    with torch.no_grad(), OneDevice():
        with patch.object(torch.Tensor, "__int__", lambda _: 7):  # the largest predicted bag
            started = ensemble.start(source, options.beam, neighbours=voters)
            decoding = Decoding(ensemble, started, options.beam, constraints)
        beams = Beams(decoding, limits, options.beam, options)
        beams.reorder()
        beams.extend()
    assert beams.entry.is_meta and beams.words.shape == (4, options.beam)


KERNELS = """
import torch
from bow_fairseq.model import kernels
from torch.nn import functional as F

kernels._LONGEST_BLOCK = 32
torch.manual_seed(0)
scores = (9 * torch.randn(5, 75)).half()
target = torch.tensor([74, 1, 0, 40, 2])
exact = scores.double().requires_grad_()
torch.testing.assert_close(kernels.normalisers(scores), exact.logsumexp(1).float())
assert torch.equal(kernels.block_maxima(scores, 16), torch.stack([s.amax(1) for s in scores.split(16, 1)], 1))
losses = [F.cross_entropy(exact, target, ignore_index=1, label_smoothing=s, reduction="sum") for s in (0.1, 0.0)]
losses[0].backward()
found = kernels.turn_into_errors(scores, target, 0.1 / 75, 0.9)
torch.testing.assert_close(found, torch.stack(losses).float())
torch.testing.assert_close(scores, exact.grad.half())
"""


def test_kernels_equal_torchs_operations_in_tritons_interpreter(tmp_path):
    pytest.importorskip("triton")
    environment = {**os.environ, "TRITON_INTERPRET": "1"}
    done = subprocess.run(
        [sys.executable, "-c", KERNELS], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
