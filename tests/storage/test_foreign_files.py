"""Opening what someone else made runs none of it."""

import json
import os
import shutil
from argparse import Namespace

import pytest
import torch
from commands import bow, fairseq, refusal

from bow_fairseq import Translator
from bow_fairseq.errors import UserError
from bow_fairseq.plugin.repairs.literals import read_literal
from bow_fairseq.storage.checkpoints import read_restricted


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_checkpoint_runs_no_pickle_and_no_stored_string(data, checkpoint, tmp_path):
    mark, path = tmp_path / "ran", tmp_path / "foreign.pt"

    def refused(change):
        state = read_restricted(checkpoint)
        change(state)
        torch.save(state, path)
        return refusal(fairseq("generate", data, "--path", path, check=False))

    assert "not safe to load" in refused(lambda state: state.update(extra=MakesAFolder(mark)))
    exported = bow("export", path, "--data", data, "--out", tmp_path / "m", check=False)
    assert "not safe to load" in refusal(exported)
    assert "calls a function" in refused(lambda s: s["cfg"]["task"].update(data="${oc.env:HOME}"))
    assert "newer bow_fairseq" in refused(lambda state: state["task_state"].update(bow_format=99))
    code = f"__import__('os').mkdir({str(mark)!r})"
    model = {"_name": "fconv", "arch": "fconv", "encoder_layers": code}

    def name_a_model_that_evaluates(state):
        state["cfg"]["model"] = Namespace(**model)

    assert "is no plain value" in refused(name_a_model_that_evaluates)
    assert not mark.exists()


@pytest.mark.parametrize(
    "text",
    [
        "(0.9, 0.98)",
        "0.9,0.98",
        " 1e-3",
        "[(512, 3)] * 9 + [(1024, 1)]",
        "True",
        "1/4",
        "{'a': -1}",
    ],
)
def test_plain_settings_read_as_python_reads_them(text):
    assert read_literal(text) == eval(text)


@pytest.mark.parametrize("text", ["print(1)", "().__class__", "[0] * 999999999", "9**9**9", "1 +"])
def test_other_settings_are_refused(text):
    with pytest.raises(SystemExit, match="no plain value"):
        read_literal(text)


def test_absurd_network_is_refused_before_it_is_built(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "m", ignore=shutil.ignore_patterns("training"))
    config = json.loads((copy / "config.json").read_text())
    config["network"]["encoder_layers"] = 10**7
    (copy / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="does not fit"):
        Translator.load(copy)
