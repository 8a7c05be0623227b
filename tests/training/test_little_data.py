"""The recipe's care of itself: the length rule, ranking by chrF, and monolingual text."""

import json
from dataclasses import replace

import pytest
from commands import bow, refusal, tsv, write_lines
from conftest import TEST, TRAINING

from bow_fairseq import Translator
from bow_fairseq.storage.model_folder import Model
from bow_fairseq.training import workplace
from bow_fairseq.training.choosing import Judge
from bow_fairseq.training.clock import Clock
from bow_fairseq.training.length_rule import with_length_rule


def judge_of(pairs, folder, monkeypatch):
    monkeypatch.chdir(folder)
    write_lines(workplace.VALIDATION_TEXT, [text for pair in pairs for text in pair])
    return Judge("cpu")


def test_length_rule_is_fitted_stored_and_overridden(model, tmp_path, monkeypatch):
    usual = replace(Model.load(model), length_penalty=1.0)
    sources = [source[:-3] for source, _ in TEST[:80]]  # cut short, so that the length is open
    long, short = (Translator(usual).translate(sources, lenpen=each) for each in (5, 1))
    assert sum(map(len, long)) > sum(map(len, short))
    judge = judge_of(zip(sources, long, strict=True), tmp_path, monkeypatch)
    with_length_rule(usual, judge, Clock()).save(tmp_path / "fitted")
    fitted = Translator.load(tmp_path / "fitted").translate(sources)
    assert 100 - judge.bleu.score(fitted) < (100 - judge.bleu.score(short)) / 2
    assert Translator.load(tmp_path / "fitted").translate(sources, lenpen=1) == short
    assert with_length_rule(usual, judge, Clock(1e-6)) is usual


@pytest.mark.parametrize(("garbled", "metric"), [(False, "bleu"), (True, "chrf")])
def test_candidates_are_ranked_by_chrf_where_bleu_is_too_small(
    model, garbled, metric, tmp_path, monkeypatch
):
    pairs = [(source, target.replace(" ", "x " * garbled or " ")) for source, target in TEST[:20]]
    judge = judge_of(pairs, tmp_path, monkeypatch)
    candidate = judge.scored(Model.load(model), 1)
    assert candidate.score == getattr(judge, metric).score(candidate.texts) > 30


def test_monolingual_text_is_back_translated_and_the_better_model_kept(tmp_path):
    lines = [target for _, target in [*TRAINING[300:400], *TEST[:30]]]
    out = tmp_path / "model"
    command = [
        "train", "--train", tsv(tmp_path, TRAINING[:300]), "--valid", tsv(tmp_path, TEST[:30], "v.tsv"),
        "--out", out, "--epochs=3", "--threads=2", "--monolingual",
    ]  # fmt: skip
    trained = bow(*command, write_lines(tmp_path / "mono.txt", lines))
    made = (out / "training" / "back-translated.jsonl").read_text().splitlines()
    assert {json.loads(pair)[1] for pair in made} == set(lines[:100]) - set(lines[100:])
    assert "without the monolingual text" in trained.err
    final, plain = (Model.load(each) for each in (out, out / "training" / "plain"))
    name = "validation_bleu" if plain.training["validation_bleu"] >= 5 else "validation_chrf"
    assert final.training[name] >= plain.training[name]
    assert len(final.memory.texts) == 300
    other = bow(*command, write_lines(tmp_path / "other.txt", lines[1:]), check=False)
    assert "differs in: monolingual text" in refusal(other)
