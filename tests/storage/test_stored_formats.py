"""What a release wrote must open in every later version, with the same output."""

import json
import shutil
from pathlib import Path

import pytest
from commands import fairseq
from conftest import TRAINING

from bow_fairseq import Selector, Translator, train
from bow_fairseq.storage.export import export

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDERS = sorted(FIXTURES.glob("format-*"))
each_format = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def expected(folder):
    return json.loads((folder / "expected.json").read_text("utf-8"))


def subwords(folder):
    return [folder / "model" / f"{side}.spm" for side in ("source", "target")]


def assert_translates_as_it_did(translator, folder):
    for result in translator.analyse(list(expected(folder))):
        text, score = expected(folder)[result.source]
        assert (result.text, result.score) == (text, pytest.approx(score, abs=1e-4))


@each_format
def test_model_folder_opens(folder):
    assert_translates_as_it_did(Translator.load(folder / "model"), folder)


@each_format
def test_checkpoint_exports(folder, tmp_path):
    model = export([folder / "checkpoint.pt"], folder / "model", tmp_path / "m", subwords(folder))
    assert_translates_as_it_did(Translator(model), folder)


@each_format
def test_checkpoint_decodes_in_fairseq(folder):
    typed = fairseq(
        "interactive", folder / "model", "-s", "source", "-t", "target",
        "--path", folder / "checkpoint.pt", "--bpe=sentencepiece",
        "--sentencepiece-model", subwords(folder)[0], stdin="\n".join(expected(folder)),
    )  # fmt: skip
    assert typed.fields("D") == [[text] for text, _ in expected(folder).values()]


def test_run_that_the_first_format_left_unfinished_resumes(tmp_path):
    shutil.unpack_archive(FIXTURES / "run-1" / "model.zip", tmp_path)
    sizes = [f"--{s}-{n} 8" for s in ("encoder", "decoder") for n in ("embed-dim", "hidden-size")]
    flags, events = " ".join([*sizes, "--patience 0"]).split(), []
    train(TRAINING[:300], tmp_path / "model", epochs=5, fairseq_flags=flags, progress=events.append)
    assert "Resuming" in events[0].message
    assert min(event.epoch for event in events if event.epoch) >= 3


def test_model_with_its_memory_opens():
    folder = FIXTURES / "memory-1"
    assert_translates_as_it_did(Translator.load(folder / "model.zip"), folder)


def test_system_opens():
    folder = FIXTURES / "system-1"
    assert_translates_as_it_did(Translator.load(folder / "system"), folder)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("selector-*")), ids=lambda path: path.name)
def test_selector_opens(folder, tmp_path):
    shutil.unpack_archive(folder / "selector.zip", tmp_path)
    selector, stored = Selector.load(tmp_path / "selector"), expected(folder)
    for rule, engines in stored["chosen"].items():
        decisions = selector.select(stored["sources"], stored["outputs"], rule=rule, explained=True)
        assert [decision.engine for decision in decisions] == engines
    (first, *_) = decisions[0].details["variants"]["plain"]["hypotheses"]
    assert first["scores"] == pytest.approx(stored["scores"], abs=1e-3)
