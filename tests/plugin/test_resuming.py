"""Stopping and carrying on, and what must never replace a good checkpoint."""

import shutil
import subprocess
import sys

import pytest
import torch
from commands import PLUGIN, Result, fairseq, refusal
from conftest import TINY

from bow_fairseq.files.writing import locked
from bow_fairseq.storage.checkpoints import read_checkpoint

SMALL = ["--arch=bow_lstm_small", *TINY, "--log-format=json", "--max-tokens=900"]


def weights(folder, name="checkpoint_last.pt"):
    return read_checkpoint(folder / name)["model"]


def identical(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


def test_resumed_run_is_bit_identical_and_a_finished_one_takes_no_step(data, tmp_path):
    run = [
        "train",
        data,
        *SMALL,
        "--bow-predictor",
        "--max-update=30",
        "--save-interval-updates=11",
    ]
    fairseq(*run, "--save-dir", tmp_path / "whole")
    (within,) = tmp_path.glob("whole/checkpoint_*_22.pt")
    for start in (
        within,
        tmp_path / "whole" / "checkpoint2.pt",
        tmp_path / "whole/checkpoint_last.pt",
    ):
        (folder := tmp_path / start.stem).mkdir()
        shutil.copy(start, folder / "checkpoint_last.pt")
        fairseq(*run, "--save-dir", folder)
        assert identical(weights(folder), weights(tmp_path / "whole")), start.name


def test_run_with_one_of_fairseqs_older_optimisers_resumes(data, tmp_path):
    run = ["train", data, *SMALL, "--optimizer=sgd", "--save-dir", tmp_path]
    fairseq(*run, "--max-update=1")
    assert fairseq(*run, "--max-update=2").logged("valid")[0]["valid_num_updates"] == "2"


def test_count_of_bad_validations_survives_a_resume(data, tmp_path):
    run = [
        "train",
        data,
        *SMALL,
        "--lr=1e-20",
        "--patience=3",
        "--max-epoch=9",
        "--save-dir",
        tmp_path,
    ]
    assert len(fairseq(*run).logged("valid")) == 4
    assert not fairseq(*run).logged("valid")
    shutil.copy(tmp_path / "checkpoint3.pt", tmp_path / "checkpoint_last.pt")
    assert [record["epoch"] for record in fairseq(*run).logged("valid")] == [4]


@pytest.mark.parametrize("rate", ["1e38", "300"])
def test_diverged_model_replaces_nothing(rate, data, checkpoint, tmp_path):
    for name in ("checkpoint_last.pt", "checkpoint_best.pt"):
        shutil.copy(checkpoint, tmp_path / name)
    flags = ["--bow-predictor", "--reset-optimizer", "--lr", rate, "--max-update=1"]
    failed = fairseq(
        "train", data, *SMALL, *flags, "--weight-decay=0", "--save-dir", tmp_path, check=False
    )
    assert failed.status and "the earlier checkpoints are kept" in failed.err
    for name in ("checkpoint_last.pt", "checkpoint_best.pt"):
        assert (tmp_path / name).read_bytes() == checkpoint.read_bytes()


def test_wrong_starts_are_refused_by_name(data, checkpoint, tmp_path):
    def refused(folder, *flags):
        more = ["--bow-predictor", "--save-dir", tmp_path / "out"]
        return refusal(fairseq("train", folder, *SMALL, *more, *flags, check=False))

    assert "--restore-file bset.pt: no such" in refused(data, "--restore-file=bset.pt")
    (tmp_path / "cut.pt").write_bytes(checkpoint.read_bytes()[:-500])
    assert "cut.pt is cut off" in refused(data, "--restore-file", tmp_path / "cut.pt")
    other = shutil.copytree(data, tmp_path / "other")
    lines = (other / "dict.en.txt").read_text().splitlines(keepends=True)
    (other / "dict.en.txt").write_text("".join(reversed(lines)))
    assert "the target dictionary" in refused(other, "--finetune-from-model", checkpoint)
    with locked(tmp_path / "out" / ".lock", "taken"):
        assert "another run is training" in refused(data)


def test_full_disk_keeps_the_last_checkpoint_and_says_so(data, checkpoint, tmp_path):
    shutil.copy(checkpoint, tmp_path / "checkpoint_last.pt")
    limited = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99_999, 99_999));"
        "from fairseq_cli.train import cli_main; cli_main()"
    )
    flags = ["--bow-predictor", "--reset-optimizer", "--max-update=1", "--save-dir", tmp_path]
    command = [sys.executable, "-c", limited, data, *PLUGIN, *SMALL, *flags]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode and "the same command carries on" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"checkpoint_last.pt", ".lock"}
    assert (tmp_path / "checkpoint_last.pt").read_bytes() == checkpoint.read_bytes()


def test_batch_that_runs_out_of_memory_is_not_skipped(data, tmp_path):
    starved = (
        "import torch\n"
        "def fail(*args, **kwargs): raise torch.OutOfMemoryError('CUDA out of memory')\n"
        "torch.Tensor.backward = fail\n"
        "from fairseq_cli.train import cli_main; cli_main()"
    )
    command = [sys.executable, "-c", starved, data, *PLUGIN, *SMALL, "--save-dir", tmp_path]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert "smaller --max-tokens" in refusal(Result(failed.returncode, "", failed.stderr))


def test_two_ranks_make_the_update_of_one_with_twice_the_batch(data, tmp_path):
    run = [
        "train", data, "--arch=bow_lstm", *TINY, "--dropout=0", "--optimizer=sgd", "--lr=0.5",
        "--max-epoch=3", "--log-format=json", "--required-batch-size-multiple=1", "--float32",
    ]  # fmt: skip
    one = fairseq(*run, "--batch-size=604", "--save-dir", tmp_path / "one")
    ranks = ["--batch-size=302", "--distributed-world-size=2", "--save-dir", tmp_path / "two"]
    done = subprocess.run(
        ["fairseq-train", *run[1:], *PLUGIN, *ranks], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    two = Result(0, done.stdout, done.stderr)
    for key in ("num_updates", "bow_weight", "wpb"):
        logged = [
            [record[f"train_{key}"] for record in each.logged("train")] for each in (one, two)
        ]
        assert logged[0] == logged[1] and len(logged[0]) == 3
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"))
    assert not identical(weights(tmp_path / "two"), weights(tmp_path / "two", "checkpoint2.pt"))
