import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from commands import bow, children_of, refusal, tsv, wait_for_the_end_of, write_lines
from conftest import TEST, TINY, TRAINING

from bow_fairseq import Translator
from bow_fairseq.formats.corpus import Corpus
from bow_fairseq.formats.reading import Reading
from bow_fairseq.storage.model_folder import Model
from bow_fairseq.training.plan import CorpusSize, Effort, Plan
from bow_fairseq.training.survey import Survey


def history(model):
    lines = (model / "training" / "history.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def test_demo_learns_unseen_sentences_and_keeps_fairseqs_log_in_a_file(demo):
    folder, result = demo
    assert not {source for source, _ in TEST} & {source for source, _ in TRAINING}
    assert float(re.search(r"^demo +([\d.]+)", result.out, re.M)[1]) > 90
    assert "synthetic" in result.out
    assert re.search(r"loss [\d.]+ bag [\d.]+ x0.\d BLEU [\d.]+ \d\d:\d\d left", result.err)
    assert "INFO" not in result.out + result.err
    assert "done training" in (folder / "model" / "training" / "fairseq.log").read_text()
    assert (folder / "model" / "learning-curve.png").read_bytes().startswith(b"\x89PNG")


def test_default_model_uses_the_bag_as_prior_and_reward_at_a_low_weight(model):
    config = Model.load(model).network.config
    assert (config.bow_predictor, config.bow_prior, config.bow_reward) == (True, 0.5, 1.0)
    assert {entry["bow_weight"] for entry in history(model)} == {0.1}


def test_every_pair_left_out_is_reported_and_validation_is_unseen(tmp_path):
    odd = [("", "no source"), ("无", " "), ("长", "x " * 600), ("长" * 9000, "x"), ("\u200b", "x")]
    pairs = odd + TRAINING[:100] * 2
    sides = [tmp_path / "a.gz", tmp_path / "b.gz"]
    for path, lines in zip(sides, zip(*pairs, strict=True), strict=True):
        path.write_bytes(gzip.compress("\n".join(lines).encode("utf-16")))
    out = tmp_path / "模型 it's"
    said = bow("train", "--train", *sides, "--out", out, "--epochs=1", "--no-bag").err
    rows = [row.split("\t") for row in (out / "training/left-out.tsv").read_text().splitlines()[1:]]
    assert [row[2] for row in rows[:5]] == ["empty side"] * 2 + ["too long"] * 2 + ["empty side"]
    held = {int(row[1]) for row in rows[5:]}
    assert held and all(line + 100 in held or line - 100 in held for line in held)
    assert f"Training on {200 - len(held)} pairs, validating on {len(held) // 2}" in said
    assert f"empty side: 3; too long: 2; held out for validation: {len(held)}" in said
    assert Model.load(out).network.predictor is None
    assert {entry["bow_weight"] for entry in history(out)} == {0}


@pytest.mark.parametrize(
    ("source", "target", "flags", "message"),
    [
        (["a", "b", "c"], ["x", "y"], [], "a has 3 lines but b has 2"),
        ([], [], [], "nothing to learn"),
        (["a"], ["x"], ["--init=nowhere"], "nowhere is no model folder"),
        (["a"], ["x"], ["--device=tpu"], "unknown device"),
        (["a"], ["x"], ["--minutes=nan"], "expected a number above 0"),
        (["a"], ["x"], ["--seed=1", "--seed=2"], "--seed is given twice"),
        (["a\tx"], ["b\ty"], [], "a has several fields on a line"),
    ],
)
def test_mistakes_are_refused_before_any_work(source, target, flags, message, tmp_path):
    write_lines(tmp_path / "a", source), write_lines(tmp_path / "b", target)
    result = bow("train", "--train", "a", "b", "--out=model", *flags, cwd=tmp_path, check=False)
    assert message in refusal(result)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_a_wrong_flag_does_not_block_the_mended_command(tmp_path):
    command = [
        "train",
        "--train",
        tsv(tmp_path, TRAINING[:40]),
        "--out",
        tmp_path / "m",
        "--epochs=1",
    ]
    assert "--no-such-flag" in refusal(bow(*command, "--", "--no-such-flag", check=False))
    assert "more --minutes" in refusal(bow(*command, "--minutes=0.01", check=False))
    assert "not empty" in refusal(bow(*command[:3], "--out", tmp_path, check=False))
    bow(*command, "--", "--arch=bow_lstm_paper", *TINY)
    config = Model.load(tmp_path / "m").network.config
    assert (config.attention, config.encoder_layers, config.encoder_hidden_size) == ("tanh", 3, 48)


def test_killed_run_resumes_and_a_finished_one_is_never_overwritten(tmp_path):
    corpus, out = tsv(tmp_path, TRAINING[:400]), tmp_path / "model"
    flags = ["--out", out, "--epochs=12", "--", *TINY, "--patience=0"]
    with subprocess.Popen(["bow-fairseq", "train", "--train", corpus, *flags]) as process:
        while not (out / "training/checkpoints/checkpoint_last.pt").exists():
            assert process.poll() is None
            time.sleep(0.02)
        (child,) = children_of(process.pid)
        os.kill(child, signal.SIGSTOP)
        second = bow("train", "--train", corpus, *flags, check=False)
        process.kill()
    os.kill(child, signal.SIGCONT)
    wait_for_the_end_of(child)
    assert "another run" in refusal(second)
    before = len(history(out))
    assert "Resuming" in bow("train", "--train", corpus, *flags).err
    assert history(out)[before]["num_updates"] > history(out)[0]["num_updates"]

    weights = (out / "weights.safetensors").read_bytes()
    assert "give more --epochs" in bow("train", "--train", corpus, *flags).err
    other = tsv(tmp_path, TRAINING[1:401], "other.tsv")
    assert "differs in: training data" in refusal(
        bow("train", "--train", other, *flags, check=False)
    )
    shutil.rmtree(out / "training")
    assert "holds a model" in refusal(bow("train", "--train", corpus, *flags, check=False))
    assert (out / "weights.safetensors").read_bytes() == weights


def test_init_keeps_what_the_model_knew_and_learns_the_new_text(model, tmp_path):
    def renamed(pairs):
        return [(source, target.replace("Paris", "Rome")) for source, target in pairs]

    bow("train", "--train", tsv(tmp_path, renamed(TRAINING[:500])), "--init", model, "--epochs=4",
        "--valid", tsv(tmp_path, renamed(TEST), "valid.tsv"), "--out", tmp_path / "tuned")  # fmt: skip
    assert history(tmp_path / "tuned")[0]["nll_loss"] < 1
    lines = ["我们明天想去巴黎。", "银行今天开门吗？"]
    expected = ["We want to go to Rome tomorrow.", "Is the bank open today?"]
    assert Translator.load(tmp_path / "tuned", corpus_memory=False).translate(lines) == expected


def test_training_stops_early_once_validation_stalls(tmp_path):
    unrelated = tsv(tmp_path, [("你好", "zzz")], "valid.tsv")
    bow("train", "--train", tsv(tmp_path, TRAINING[:200]), "--valid", unrelated, "--epochs=30",
        "--out", tmp_path / "m", "--", *TINY, "--save-interval-updates=2")  # fmt: skip
    assert [entry["split"] for entry in history(tmp_path / "m")].count("valid") == 6


def test_more_time_or_text_never_gives_a_narrower_network():
    def width(tokens, multiply_adds):
        plan = Plan.choose(CorpusSize(tokens, tokens, 4000, 100), Effort(multiply_adds, None), None)
        return plan.network.decoder_hidden_size

    by_time = [width(30_000_000, 10.0**power) for power in range(12, 18)]
    by_text = [width(10**power, None) for power in range(3, 9)]
    for widths in (by_time, by_text):
        assert widths == sorted(widths)
        assert (widths[0], widths[-1]) == (128, 512)


@pytest.mark.parametrize(
    ("multiply_adds", "epochs", "width"), [(4e12, None, 128), (9e12, None, 192), (5e12, 8, 192)]
)
def test_little_data_gets_many_epochs_before_a_wider_network(multiply_adds, epochs, width):
    five_thousand_pairs = CorpusSize(70_000, 70_000, 3600, 13_000)
    plan = Plan.choose(five_thousand_pairs, Effort(multiply_adds, epochs), None)
    assert plan.network.decoder_hidden_size == width


def test_a_repetitive_corpus_keeps_most_of_its_sentences_for_training(tmp_path):
    survey = Survey.of(Corpus.of(TRAINING[:1100] * 30, Reading(), tmp_path))
    assert 30 < len(survey.held_out()) < 80


def test_model_whose_checkpoints_are_gone_is_not_trained_over(demo, tmp_path):
    copy = shutil.copytree(demo[0] / "model", tmp_path / "m", ignore=shutil.ignore_patterns("*.pt"))
    result = bow("train", "--train", demo[0] / "synthetic-train.tsv", "--out", copy, check=False)
    assert "holds a model" in refusal(result)


def test_a_costly_validation_set_is_used_less_often():
    def interval(validation_tokens):
        corpus = CorpusSize(10**6, 10**6, 4000, validation_tokens)
        return Plan.choose(corpus, Effort(None, 1), None).validation_interval

    assert interval(50_000) == pytest.approx(4 * interval(1000), rel=0.01)


def test_run_without_its_last_checkpoint_keeps_the_others_and_resumes(demo, tmp_path):
    gone = shutil.ignore_patterns("checkpoint_last.pt", "config.json")
    copy = shutil.copytree(demo[0] / "model", tmp_path / "m", ignore=gone)
    command = ["train", "--train", demo[0] / "synthetic-train.tsv", "--out", copy, "--epochs=8"]
    record = (copy / "training" / "run.json").rename(tmp_path / "run.json")
    assert "no run.json" in refusal(bow(*command, check=False))
    record.rename(copy / "training" / "run.json")
    assert "Resuming" in bow(*command).err
    assert Translator.load(copy).translate([TEST[0][0]]) == [TEST[0][1]]
