import json
import os
import signal
import sys
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # tiny models gain nothing from more, and forks are safe
os.environ["OMP_WAIT_POLICY"] = "passive"  # where a test asks for more, they share busy cores
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

import pytest
from commands import Result, bow, fairseq, write_lines
from filelock import FileLock
from hypothesis import settings

from bow_fairseq.training.travel_phrases import travel_phrases

# A shell's background job ignores Ctrl-C, and the commands that we interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

TINY = [
    f"--{side}-{size}=48"
    for side in ("encoder", "decoder")
    for size in ("embed-dim", "hidden-size")
]
TRAINING, TEST = travel_phrases()


@pytest.fixture(scope="session")
def corpora_folder():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real corpora")
    return folder


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Binarised characters and words. No split's size is a multiple of 8."""
    folder = tmp_path_factory.mktemp("data")
    for split, pairs in (("train", TRAINING[:603]), ("valid", TEST[:20]), ("test", TEST[20:62])):
        write_lines(folder / f"{split}.zh", [" ".join(source) for source, _ in pairs])
        write_lines(folder / f"{split}.en", [target for _, target in pairs])
    prefixes = [f"--{split}pref={folder / split}" for split in ("train", "valid", "test")]
    fairseq("preprocess", "-s", "zh", "-t", "en", *prefixes, "--destdir", folder / "bin")
    return folder / "bin"


@pytest.fixture(scope="session")
def trained(data):
    """The log of a run, by fairseq's own command, whose checkpoints are in `data/../ckpt`."""
    return fairseq(
        "train", data, "--arch=bow_lstm_small", "--criterion=bow_cross_entropy", *TINY,
        "--max-epoch=7", "--max-tokens=300", "--lr=0.02", "--warmup-updates=20", "--dropout=0.05",
        "--bow-predictor", "--eval-bleu", "--log-format=json", "--save-dir", data.parent / "ckpt",
        "--tensorboard-logdir", data.parent / "board",
    )  # fmt: skip


@pytest.fixture(scope="session")
def checkpoint(data, trained):
    return data.parent / "ckpt" / "checkpoint_best.pt"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder and what it printed."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base  # so that they share it
    with FileLock(base / "demo.lock"):
        if not (base / "demo.json").exists():
            (base / "demo.json").write_text(json.dumps(vars(bow("demo", "--out", base / "demo"))))
    return base / "demo", Result(**json.loads((base / "demo.json").read_text()))


@pytest.fixture(scope="session")
def model(demo):
    return demo[0] / "model"
