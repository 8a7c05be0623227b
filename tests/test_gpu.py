"""Training and decoding on a GPU, against the CPU. `pytest -m gpu` runs these alone."""

import shutil
import subprocess
import sys
from contextlib import nullcontext

import pytest
import reference
import torch
from commands import PLUGIN, Result, refusal, write_lines
from conftest import TEST, TINY, TRAINING
from model.test_coverage import LIMIT, SOURCES, rewarded_network
from reference import CONFIGS, EOS, UNK, padded, random_network

from bow_fairseq import Translator
from bow_fairseq.model.bag import Bags, bag_scores
from bow_fairseq.model.ensemble import Ensemble
from bow_fairseq.model.objective import network_losses
from bow_fairseq.model.search import SearchOptions, beam_search

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
]

GPU = "cuda"
TARGETS = [[7, 7, UNK, 9, 7, EOS], [UNK, EOS], [22, EOS], [5, 6, EOS]]
# The weights' type, whether to autocast, and the relative error allowed.
PRECISIONS = {
    "float32": (torch.float32, False, 1e-4),
    "fp16": (torch.float16, False, 0.02),
    "bf16": (torch.bfloat16, False, 0.1),
    "amp": (torch.float32, True, 0.02),
}
TRAIN = [
    "--arch=bow_lstm_small", *TINY, "--bow-predictor", "--bow-prior=0.5", "--max-tokens=300",
    "--lr=0.02", "--sampled-words=60",
    "--warmup-updates=20", "--dropout=0", "--log-format=json", "--num-workers=0", "--eval-bleu",
]  # fmt: skip


def command(*words, stdin="", check=True):
    """In a fresh process, since CUDA does not survive a fork."""
    done = subprocess.run(list(map(str, words)), input=stdin, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return Result(done.returncode, done.stdout, done.stderr)


def train(data, folder, *flags):
    return command("fairseq-train", data, *PLUGIN, *TRAIN, "--save-dir", folder, *flags)


def last_loss(run):
    return float(run.logged("valid")[-1]["valid_nll_loss"])


def gradient(loss, network):
    loss.backward()
    return torch.cat([each.grad.to_dense().flatten().cpu() for each in network.parameters()])


@pytest.fixture(autouse=True)
def true_float32(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.fixture(scope="module")
def on_cpu(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("on_cpu")
    return folder, train(data, folder, "--cpu", "--float32", "--max-epoch=4")


@pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)
@pytest.mark.parametrize("precision", PRECISIONS)
def test_losses_and_gradients_equal_the_equations(config, precision):
    dtype, autocast, error = PRECISIONS[precision]
    exact = random_network(config)
    each = [reference.losses(exact, *pair, 0.1) for pair in zip(SOURCES, TARGETS, strict=True)]
    word, _, l2, predicted = map(sum, zip(*each, strict=True))
    expected = word + 0.3 * (l2 + predicted)

    network = random_network(config).to(GPU, dtype).train()  # cuDNN differentiates only so
    previous = [[EOS, *row[:-1]] for row in TARGETS]
    batch = [padded(rows).to(GPU) for rows in (SOURCES, previous, TARGETS)]
    with torch.autocast(GPU, torch.float16) if autocast else nullcontext():
        losses = network_losses(network, *batch, 0.1)
    assert losses.bag.dtype == losses.word.dtype == torch.float32
    assert losses.total(0.3).item() == pytest.approx(expected.item(), rel=error)
    wanted, found = gradient(expected, exact), gradient(losses.total(0.3), network)
    assert (found - wanted).norm() < error * wanted.norm()


def test_bag_is_summed_in_float32_under_autocast():
    target = torch.tensor([[4] * 199 + [EOS]], device=GPU)
    features = torch.full((1, 200, 2), 500.0, device=GPU).half()
    weight, bias = -torch.ones(6, 2, device=GPU), torch.zeros(6, device=GPU)
    with torch.autocast(GPU, torch.float16):
        assert bag_scores(features, weight, bias, target, Bags.of(target)) == -200_000


@pytest.mark.parametrize(("reward", "beam"), [(0.0, 1), (0.0, 5), (1.0, 5)])
def test_search_equals_that_on_the_cpu(reward, beam):
    options = SearchOptions(beam, length_limit=(0, LIMIT))
    expected, found = (
        beam_search(
            Ensemble([rewarded_network(reward).to(device, torch.float32)]),
            padded(SOURCES).to(device),
            options,
        )
        for device in ("cpu", GPU)
    )
    torch.testing.assert_close(found, expected, check_device=False, atol=1e-3, rtol=0)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_run_learns_as_on_the_cpu_and_resumes(precision, data, on_cpu, tmp_path):
    flags = ["--max-epoch=4", *([] if precision == "float32" else [f"--{precision}"])]
    whole = train(data, tmp_path, *flags)
    assert "CUDA enviroments" in whole.out + whole.err  # as fairseq spells it
    assert last_loss(whole) == pytest.approx(last_loss(on_cpu[1]), abs=0.15)
    if precision in ("fp16", "amp"):
        assert float(whole.logged("train")[-1]["train_loss_scale"]) >= 8
    shutil.copy(tmp_path / "checkpoint2.pt", tmp_path / "checkpoint_last.pt")
    resumed = train(data, tmp_path, *flags)
    assert [record["epoch"] for record in resumed.logged("valid")] == [3, 4]
    assert last_loss(resumed) == pytest.approx(last_loss(whole), abs=0.1)


def test_checkpoint_moves_to_the_gpu_and_back(data, on_cpu, tmp_path):
    shutil.copy(on_cpu[0] / "checkpoint2.pt", tmp_path / "checkpoint_last.pt")
    train(data, tmp_path, "--max-epoch=4")
    shutil.copy(tmp_path / "checkpoint3.pt", tmp_path / "checkpoint_last.pt")
    back = train(data, tmp_path, "--max-epoch=4", "--cpu", "--float32")
    assert last_loss(back) == pytest.approx(last_loss(on_cpu[1]), abs=0.1)
    generate = ["fairseq-generate", data, *PLUGIN, "--path", tmp_path / "checkpoint_last.pt"]
    cpu, gpu = (command(*generate, *flags).fields("H") for flags in (["--cpu"], []))
    assert sum(one != other for one, other in zip(cpu, gpu, strict=True)) <= 1  # a near tie


def test_commands_use_the_gpu_unasked(tmp_path):
    corpus = write_lines(tmp_path / "train.tsv", map("\t".join, TRAINING[:1000]))
    model = tmp_path / "model"
    trained = command("bow-fairseq", "train", "--train", corpus, "--out", model, "--epochs=4")
    assert f"on {GPU}" in trained.err
    sources = [source for source, _ in TEST[:50]]
    before = torch.cuda.memory_allocated()
    translator = Translator.load(model)
    assert torch.cuda.memory_allocated() > before
    assert all(result.confidence for result in translator.analyse(sources))
    gpu = command("bow-fairseq", "translate", model, stdin="\n".join(sources)).out.splitlines()
    cpu = Translator.load(model, "cpu").translate(sources)
    assert sum(one != other for one, other in zip(cpu, gpu, strict=True)) <= 1


def test_batch_beyond_the_memory_stops_training_with_a_message(data, tmp_path):
    share = 2**29 / torch.cuda.get_device_properties(0).total_memory
    limited = (
        f"import torch; torch.cuda.set_per_process_memory_fraction({share});"
        "from fairseq_cli.train import cli_main; cli_main()"
    )
    wide = ["--arch=bow_lstm", "--encoder-layers=12", "--batch-size=600", "--save-dir", tmp_path]
    failed = command(sys.executable, "-c", limited, data, *PLUGIN, *wide, check=False)
    assert "does not fit the GPU's memory" in refusal(failed)
