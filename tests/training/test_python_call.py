"""`bow_fairseq.train`, and what every run promises."""

import json
import logging
import os
import signal
import stat
import subprocess
import sys
import time
from argparse import Namespace
from dataclasses import replace

import pytest
import torch
from commands import bow, children_of, refusal, tsv, wait_for_the_end_of
from conftest import TEST, TINY, TRAINING

from bow_fairseq import Translator, train
from bow_fairseq.errors import UserError
from bow_fairseq.plugin.events import Stepped, Validated
from bow_fairseq.storage.checkpoints import read_checkpoint
from bow_fairseq.storage.model_folder import Model
from bow_fairseq.training.clock import Clock
from bow_fairseq.training.monitor import Monitor
from bow_fairseq.training.progress import Reporter


def callers_state():
    mask = os.umask(0)
    os.umask(mask)
    random = torch.get_rng_state().tolist()
    handlers = logging.root.handlers[:], logging.root.level, signal.getsignal(signal.SIGINT)
    return sys.argv[:], dict(os.environ), os.getcwd(), mask, random, handlers, sys.excepthook


def record(model):
    return json.loads((model / "config.json").read_text())["training"]


def test_call_learns_from_an_iterator_and_leaves_its_caller_as_it_was(tmp_path, capfd):
    before, events = callers_state(), []
    valid = [*TEST[:30], *((f" {source}", "Other.") for source, _ in TRAINING[:7])]
    translator = train(
        iter(TRAINING[:900]), tmp_path / "m", valid=valid, epochs=8, progress=events.append
    )
    assert callers_state() == before and capfd.readouterr() == ("", "")
    assert translator.translate([TEST[40][0]]) == [TEST[40][1]]
    said = " ".join(event.message for event in events if event.message)
    assert "Training on 893 pairs" in said and "also in the validation data: 7" in said
    shares = [event.done for event in events]
    assert shares == sorted(shares) and shares[-1] == 1 and len(set(shares)) > 9
    assert events[-1].valid_bleu > 50 and events[-1].nll_loss < 1

    states = map(read_checkpoint, (tmp_path / "m/training/checkpoints").glob("checkpoint.best*"))
    ranked = sorted(
        states,
        key=lambda s: (s["extra_state"]["val_loss"], s["optimizer_history"][-1]["num_updates"]),
    )
    kept = ranked[-record(tmp_path / "m")["averaged"] :]
    for name, weight in Model.load(tmp_path / "m").network.state_dict().items():
        mean = torch.stack([state["model"][f"network.{name}"] for state in kept]).mean(0)
        torch.testing.assert_close(weight, mean)

    with pytest.raises(UserError, match="differs in: training data"):
        train(TRAINING[:800], tmp_path / "m", valid=valid, epochs=8)
    with pytest.raises(UserError, match="--bow-prior needs --bow-predictor"):
        train(TEST, tmp_path / "n", fairseq_flags=["--arch=bow_lstm", "--bow-prior=1"])
    assert not [pid for pid in children_of(os.getpid()) if b"children" in command_of(pid)]


def command_of(pid):
    with open(f"/proc/{pid}/cmdline", "rb") as file:
        return file.read()


@pytest.mark.parametrize("wrong", [{"minutes": 0}, {"epochs": 1.5}, {"seed": -1}, {"threads": 0}])
def test_wrong_numbers_are_refused(wrong, tmp_path):
    with pytest.raises(UserError, match="must be a"):
        train(TEST, tmp_path / "m", **wrong)


def test_ctrl_c_in_python_c_leaves_no_child(tmp_path):
    tsv(tmp_path, TRAINING[:300])
    (tmp_path / "torch.py").write_text("raise SystemExit('the working folder was searched')")
    code = "import bow_fairseq as b; b.train('corpus.tsv', 'm', progress=lambda p: print(p, flush=True))"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) as process:
        assert b"Preparing 300 pairs" in process.stdout.readline()
        (child,) = children_of(process.pid)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read().count(b"Traceback") == 1
    wait_for_the_end_of(child)


def test_minutes_end_a_run_whatever_fairseq_logs_and_its_files_stay_private(tmp_path):
    corpora = [tsv(tmp_path, TRAINING[:300], "a.tsv"), tsv(tmp_path, TRAINING[300:500], "b.tsv")]
    corpora[1].chmod(0o600)
    flags = ["--train", corpora[0], "--train", corpora[1], "--out", out := tmp_path / "model"]
    done = bow("train", *flags, "--minutes=0.5", "--", "--log-format=simple")
    assert "Preparing 500 pairs" in done.err and " left" in done.err
    assert record(out)["ended_by"] == "minutes" and Translator.load(out)
    last = read_checkpoint(out / "training/checkpoints/checkpoint_last.pt")
    assert (
        last["last_optimizer_state"]["param_groups"][0]["lr"]
        < 0.05 * last["cfg"]["optimization"]["lr"][0]
    )
    for path in [out, *out.rglob("*")]:
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path
        content = path.read_bytes() if path.is_file() else b""
        assert not any(
            os.fsencode(place) in content for place in (tmp_path, sys.prefix, os.getcwd())
        ), path


def test_time_limit_leaves_room_for_validations_as_long_as_the_last(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clock, step = Clock(10, time.monotonic() - 100), Stepped(1, 0.1, 70, 0.1, {})
    limits, users = Namespace(stop_time_hours=0), Namespace(stop_time_hours=0.01)
    for each in (limits, users):
        monitor = Monitor(clock, each, Reporter(None))
        monitor(Validated(1, 40, {"bleu": 7}))
        monitor(replace(step, updates=2))
    assert limits.stop_time_hours * 3600 == pytest.approx(70 + 500 - 4 * 40, abs=10)
    assert users.stop_time_hours == 0.01


def test_fine_tuning_that_does_harm_keeps_the_starting_weights(model, tmp_path):
    wrong = [(source, TRAINING[i + 1][1]) for i, (source, _) in enumerate(TRAINING[:200])]
    said = []
    train(wrong, tmp_path / "m", valid=TEST, init=model, epochs=3, progress=said.append)
    weights = [(each / "weights.safetensors").read_bytes() for each in (model, tmp_path / "m")]
    assert weights[0] == weights[1]
    assert any("the starting weights are kept" in (event.message or "") for event in said)


def test_checkpoints_are_ranked_on_targets_of_two_words(tmp_path):
    items = [(source, " ".join(target.split()[:2])) for source, target in TRAINING[:600]]
    train(items, tmp_path / "m", epochs=6, fairseq_flags=TINY)
    best = read_checkpoint(tmp_path / "m/training/checkpoints/checkpoint_best.pt")
    assert best["extra_state"]["val_loss"] > 30 < record(tmp_path / "m")["validation_bleu"]


def test_a_variants_file_is_not_taken_for_its_name(tmp_path):
    files = [tsv(tmp_path, TEST, name).name for name in ("a.tsv", "b.tsv")]
    result = bow("variants", "compare", "--variant", *files, cwd=tmp_path, check=False)
    assert "takes a NAME first, and a.tsv is a file" in refusal(result)
