"""Training and decoding on a GPU, against the CPU. `pytest -m gpu` runs these alone."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from commands import PLUGIN, Result, refusal, write_lines
from conftest import TEST, TINY, TRAINING
from model.test_gpu_paths import BATCHES, SEARCHES, batch_for, by_the_equations, replayed, searched
from reference import CONFIGS, EOS, random_network
from serving import serving

from bow_fairseq import Translator
from bow_fairseq.model import hardware, search
from bow_fairseq.model.bag import Bags, bag_scores
from bow_fairseq.model.replayed_losses import ReplayedLosses

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
]

GPU = "cuda"
# By fairseq's flags: the weights' type, that of autocast, and the relative error allowed.
PRECISIONS = {
    "--float32": (torch.float32, None, 1e-4),
    "": (torch.float32, torch.bfloat16, 0.1),
    "--fp16": (torch.float16, None, 0.02),
    "--bf16": (torch.bfloat16, None, 0.1),
    "--amp": (torch.float32, torch.float16, 0.02),
}
TRAIN = [
    "--arch=bow_lstm_small", *TINY, "--bow-predictor", "--bow-prior=0.5", "--max-tokens=300",
    "--lr=0.02", "--sampled-words=0",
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


@pytest.fixture(autouse=True)
def true_float32(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.fixture(scope="module")
def on_cpu(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("on_cpu")
    return folder, train(data, folder, "--cpu", "--float32", "--max-epoch=4")


@pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("triton", [True, False])
def test_losses_and_gradients_equal_the_equations(config, precision, triton, monkeypatch):
    if not triton:
        monkeypatch.setattr(hardware, "_has_triton", lambda: False)
    dtype, mixed, error = PRECISIONS[precision]
    network = random_network(config).to(GPU, dtype)
    loss, found = replayed(network, BATCHES, lambda: torch.autocast(GPU, mixed, bool(mixed)))
    expected, wanted = by_the_equations(config, BATCHES)
    assert loss == pytest.approx(expected, rel=error)
    assert (found - wanted).norm() < error * wanted.norm()


def test_replayed_dropout_follows_the_seed_and_a_step_never_waits():
    network = random_network(replace(CONFIGS["every bag"], dropout=0.3)).to(GPU, torch.float32)
    losses, batch = ReplayedLosses(network.train(), 0.0), batch_for(network, *BATCHES[0])

    def step(seed):
        torch.manual_seed(seed)
        (loss := losses(*batch).total(1.0)).backward()
        return loss

    first = step(1)
    torch.cuda.set_sync_debug_mode("error")
    try:
        again, other = step(1), step(2)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert first == again != other


def test_bag_is_summed_in_float32_under_autocast():
    target = torch.tensor([[4] * 199 + [EOS]], device=GPU)
    features = torch.full((1, 200, 2), 500.0, device=GPU).half()
    weight, bias = -torch.ones(6, 2, device=GPU), torch.zeros(6, device=GPU)
    with torch.autocast(GPU, torch.float16):
        assert (bag_scores(features, weight, bias, target, Bags.of(target)) == -200_000).all()


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize("dropping", [False, True])
def test_search_equals_that_on_the_cpu(name, constrained, dropping, monkeypatch):
    if dropping:
        monkeypatch.setattr(search, "_WORTH_RECORDING_AGAIN", 1)
    expected, found = (searched(name, constrained, device) for device in ("cpu", GPU))
    torch.testing.assert_close(found, expected, check_device=False, atol=1e-3, rtol=0)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_run_learns_as_on_the_cpu_and_resumes(precision, data, on_cpu, tmp_path):
    flags = ["--max-epoch=4", *precision.split()]
    whole = train(data, tmp_path, *flags)
    assert "CUDA enviroments" in whole.out + whole.err  # as fairseq spells it
    assert last_loss(whole) == pytest.approx(last_loss(on_cpu[1]), abs=0.15)
    if precision in ("--fp16", "--amp"):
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
    literals = ["%(name)s", "https://example.org/a?b=1", "4711", "🙂"]
    found = translator.translate([f"{literal} {sources[0]}" for literal in literals])
    assert all(text.count(literal) == 1 for text, literal in zip(found, literals, strict=True))
    worded = Translator.load(
        model, memory=[(sources[0], "Stored.")], glossary=[("银行", "Sparkasse")]
    )
    banks = [source for source, _ in TEST if "银行" in source]
    assert worded.translate(sources[:1]) == ["Stored."]
    assert all("Sparkasse" in text for text in worded.translate(banks))
    with serving(model, tmp_path) as service:
        assert (
            service.client.post("/translate", json={"q": sources}).json()["translatedText"] == gpu
        )
        assert "/dev/nvidia-uvm" in Path(f"/proc/{service.process.pid}/maps").read_text()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(translator.translate, [sources] * 8)) == [gpu] * 8


def test_batch_beyond_the_memory_stops_training_with_a_message(data, tmp_path):
    share = 2**29 / torch.cuda.get_device_properties(0).total_memory
    limited = (
        f"import torch; torch.cuda.set_per_process_memory_fraction({share});"
        "from fairseq_cli.train import cli_main; cli_main()"
    )
    wide = ["--arch=bow_lstm", "--encoder-layers=12", "--batch-size=600", "--save-dir", tmp_path]
    failed = command(sys.executable, "-c", limited, data, *PLUGIN, *wide, check=False)
    assert "does not fit the GPU's memory" in refusal(failed)
