"""fairseq's flags work with the plugin, or are refused with the reason."""

import stat
from itertools import pairwise

import pytest
import torch
from commands import bow, fairseq, refusal, write_lines
from conftest import TEST, TINY

from bow_fairseq import Translator
from bow_fairseq.storage.checkpoints import read_checkpoint

SMALL = ["--arch=bow_lstm_small", *TINY, "--log-format=json", "--max-tokens=900"]


def last(folder):
    return read_checkpoint(folder / "checkpoint_last.pt")


@pytest.mark.parametrize("size", [1, 2])
def test_no_ngram_is_repeated(size, data, checkpoint):
    def repeats(*flags):
        found = fairseq("generate", data, "--path", checkpoint, "--min-len=25", "--beam=2", *flags)
        words = [line.split() for (line,) in found.fields("H")]
        grams = [list(pairwise(each)) if size == 2 else each for each in words]
        return sum(len(each) - len(set(each)) for each in grams)

    assert repeats(f"--no-repeat-ngram-size={size}") == 0 < repeats()


def test_shards_share_the_sentences_and_the_results_folder(data, checkpoint, tmp_path):
    flags = ["--path", checkpoint, "--batch-size=8", "--num-shards=2", "--results-path", tmp_path]
    for shard in (0, 1):
        fairseq("generate", data, *flags, f"--shard-id={shard}")
    lines = [line for path in tmp_path.iterdir() for line in path.read_text().splitlines()]
    assert sorted(int(line.split()[0][2:]) for line in lines if line[:2] == "H-") == [*range(42)]


@pytest.mark.parametrize("kind", ["ordered", "unordered"])
def test_constraints_appear(kind, data, checkpoint):
    source = " ".join(TEST[0][0])
    text = f"{source}\tmuseum\n{source}\n\n{source}\ttwo tickets\tbank\n"
    flags = ["--path", checkpoint, "--constraints", kind, "--buffer-size=2", "--batch-size=2"]
    found = [line for (line,) in fairseq("interactive", data, *flags, stdin=text).fields("H")]
    assert ["museum" in line for line in found] == [True, False, False, False]
    assert "two tickets" in found[3] and "bank" in found[3]


def test_diverse_beam_search_gives_every_sentence_and_no_warning(data, checkpoint):
    done = fairseq("generate", data, "--path", checkpoint, "--diverse-beam-groups=5", "--nbest=5")
    assert len(done.fields("H")) == 42 and "Warning" not in done.err


def test_fine_tuning_has_its_own_clock_and_average(data, checkpoint, tmp_path):
    parent = read_checkpoint(checkpoint)
    parent["extra_state"]["previous_training_time"] = 7200
    torch.save(parent, tmp_path / "parent.pt")
    fairseq(
        "train", data, *SMALL, "--bow-predictor", "--finetune-from-model", tmp_path / "parent.pt",
        "--stop-time-hours=1", "--max-update=3", "--store-ema", "--save-dir", tmp_path,
    )  # fmt: skip
    assert last(tmp_path)["optimizer_history"][-1]["num_updates"] == 3
    name = "network.decoder.readout.weight"
    average = last(tmp_path)["extra_state"]["ema"][name]
    torch.testing.assert_close(average, parent["model"][name], atol=1e-3, rtol=0)


def test_the_least_rate_ends_the_decay_and_not_the_warm_up(data, tmp_path):
    flags = ["--lr=0.01", "--stop-min-lr=0.005", "--max-epoch=7", "--save-dir", tmp_path]
    assert len(fairseq("train", data, *SMALL, *flags).logged("valid")) == 4


def test_word_vectors_are_where_training_starts_and_are_not_needed_later(data, tmp_path):
    lines = ["2 48", "bank " + "1 " * 48, "unseen " + "1 " * 48]
    vectors = write_lines(tmp_path / "vectors", lines)
    flags = [*SMALL, "--lr=1e-9", "--max-update=1", "--save-dir", tmp_path]
    wrong = fairseq("train", data, *flags, "--encoder-embed-path", vectors, check=False)
    assert "has none of the dictionary's words" in refusal(wrong)
    fairseq("train", data, *flags, "--decoder-embed-path", vectors)
    table = last(tmp_path)["model"]["network.decoder.embedding.weight"]
    (row,) = table[table.std(1) < 1e-6]
    assert row.norm().item() == pytest.approx(table.norm(dim=1).mean().item(), rel=0.4)
    vectors.unlink()
    fairseq("validate", data, "--path", tmp_path / "checkpoint_last.pt")


def test_shared_embeddings_train_save_and_export_as_privately_as_the_text(data, tmp_path):
    for name in ("train.zh", "train.en", "valid.zh", "valid.en"):
        (tmp_path / name).write_bytes((data.parent / name).read_bytes())
    (tmp_path / "train.en").chmod(0o600)
    prefixes = ["--trainpref=train", "--validpref=valid", "--testpref=valid", "--joined-dictionary"]
    fairseq("preprocess", "-s", "zh", "-t", "en", *prefixes, "--destdir=bin", cwd=tmp_path)
    flags = [*SMALL, "--share-all-embeddings", "--bow-predictor", "--max-epoch=1", "--lr=1e-9"]
    assert "--joined-dictionary" in refusal(fairseq("train", data, *flags, check=False))
    fairseq("train", "bin", *flags, "--save-dir=ckpt", cwd=tmp_path)
    (table,) = (w for name, w in last(tmp_path / "ckpt")["model"].items() if "embedding" in name)
    assert table.norm(dim=1).mean().item() == pytest.approx(0.3, rel=0.05)
    bow("export", "ckpt/checkpoint_last.pt", "--data=bin", "--out=model", cwd=tmp_path)
    generated = fairseq("generate", "bin", "--path=ckpt/checkpoint_last.pt", cwd=tmp_path)
    sources = (tmp_path / "valid.zh").read_text().splitlines()
    found = Translator.load(tmp_path / "model").analyse(sources)
    assert [[each.text] for each in found] == generated.fields("H")
    made = [path for name in ("bin", "ckpt", "model") for path in (tmp_path / name).iterdir()]
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in made)


def test_the_papers_loss_can_be_left_out_while_the_predictor_learns(data):
    flags = [*SMALL, "--bow-predictor", "--label-smoothing=0", "--max-update=1", "--no-save"]
    for form, counted in (("paper", 1), ("none", 0)):
        done = fairseq("train", data, *flags, "--initial-weights=random", f"--bow-loss={form}")
        logged = {k: float(v) for k, v in done.logged("train")[0].items() if k.endswith("loss")}
        bags = counted * logged["train_bow_loss"] + logged["train_predictor_loss"]
        assert logged["train_loss"] == pytest.approx(
            logged["train_nll_loss"] + bags / 10, abs=0.003
        )
        assert logged["train_bow_loss"] > 0.1


@pytest.mark.parametrize(
    ("command", "flag", "reason"),
    [
        ("train", "--num-batch-buckets=3", "pads for a TPU"),
        ("train", "--memory-efficient-fp16", "needs float32 state"),
        ("train", "--best-checkpoint-metric=bleu", "needs --eval-bleu"),
        ("generate", "--distributed-world-size=2", "one share only"),
        ("interactive", "--prefix-size=1", "need references"),
        ("validate", "--num-shards=2", "would ignore"),
        ("generate", "--constraints", "fairseq-interactive's lines"),
        ("generate", "--shard-id=1", "below --num-shards"),
        ("interactive", "--num-shards=2", "split the input"),
    ],
)
def test_flags_that_cannot_work_are_refused(command, flag, reason, data, checkpoint):
    usual = SMALL if command == "train" else ["--path", checkpoint]
    assert reason in refusal(fairseq(command, data, *usual, flag, check=False))
