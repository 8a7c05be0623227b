"""Several networks in one model, where there is time and there are cores."""

import math
from dataclasses import replace

import pytest
from commands import bow, tsv
from conftest import TEST, TRAINING

from bow_fairseq import Translator
from bow_fairseq.storage.checkpoints import read_checkpoint
from bow_fairseq.storage.model_folder import Model
from bow_fairseq.training.plan import CorpusSize, Effort, Plan


def test_only_spare_time_and_cores_give_more_networks():
    def networks(multiply_adds, lanes):
        corpus = CorpusSize(70_000, 70_000, 3000, 5000)
        return Plan.choose(corpus, Effort(multiply_adds, None), None, lanes=lanes).networks

    assert [networks(1e16, lanes) for lanes in (1, 2, 64)] == [1, 2, 4]
    assert networks(1e12, 64) == networks(None, 64) == 1


def test_networks_are_trained_resumed_stored_and_searched_together(tmp_path):
    out = tmp_path / "model"
    command = ["train", "--train", tsv(tmp_path, TRAINING[:100]), "--out", out, "--threads=2"]
    assert "2 networks side by side" in bow(*command, "--minutes=9", "--epochs=2").err
    bow(*command, "--minutes=9", "--epochs=3")
    first, second = (
        read_checkpoint(out / "training" / own / "checkpoints/checkpoint_last.pt")
        for own in ("", "network-2")
    )
    assert [each["extra_state"]["train_iterator"]["epoch"] for each in (first, second)] == [4, 4]

    bow("export", out, "--out", tmp_path / "model.zip")
    model = replace(Model.load(tmp_path / "model.zip"), length_penalty=1.0)
    alone = [replace(model, network=each, companions=()) for each in model.networks]
    one, other, both = (
        Translator(each, "cpu").analyse([TEST[0][0]], beam=1)[0].score for each in (*alone, model)
    )
    assert len({one, other, both}) == 3 and math.isfinite(both)
    twins = Translator(replace(model, companions=[model.network]), "cpu")
    assert twins.analyse([TEST[0][0]], beam=1)[0].score == pytest.approx(one, abs=1e-4)
