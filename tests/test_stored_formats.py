"""What a release wrote must open in every later version, with the same output."""

import json
from pathlib import Path

import pytest
from commands import fairseq

from bow_fairseq import Translator
from bow_fairseq.workflows.export import export

FOLDER = Path(__file__).parent / "fixtures" / "format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
MODEL = FOLDER / "model"
SUBWORDS = [MODEL / "source.spm", MODEL / "target.spm"]


def assert_translates_as_it_did(translator):
    for result in translator.analyse(list(EXPECTED)):
        text, score = EXPECTED[result.source]
        assert (result.text, result.score) == (text, pytest.approx(score, abs=1e-4))


def test_model_folder_opens():
    assert_translates_as_it_did(Translator.load(MODEL))


def test_checkpoint_exports(tmp_path):
    model = export([FOLDER / "checkpoint.pt"], MODEL, tmp_path / "model", SUBWORDS)
    assert_translates_as_it_did(Translator(model))


def test_checkpoint_decodes_in_fairseq():
    typed = fairseq(
        "interactive", MODEL, "-s", "source", "-t", "target", "--path", FOLDER / "checkpoint.pt",
        "--bpe=sentencepiece", "--sentencepiece-model", SUBWORDS[0], stdin="\n".join(EXPECTED),
    )  # fmt: skip
    assert typed.fields("D") == [[text] for text, _ in EXPECTED.values()]
