"""The recipes, on stand-ins for their corpora."""

import gzip
import hashlib
import os
import subprocess
import sys
import zipfile
from itertools import chain
from pathlib import Path

import pytest
from commands import write_lines
from conftest import TEST, TINY, TRAINING
from variant_corpora import as_variant

from bow_fairseq.errors import UserError
from bow_fairseq.formats.pairs import read_pairs
from examples import corpora, tatoeba_split, variants

EXAMPLES = Path(__file__).parents[2] / "examples"


def recipe(name, *words, folder):
    command = [EXAMPLES / name, *words, *TINY, "--max-update=3"]
    done = subprocess.run(command, cwd=folder, env={**os.environ, "DATA": "."}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_subword_recipe_runs_from_a_local_folder_to_both_scores(tmp_path):
    (tmp_path / "tatoeba").mkdir()
    for split, pairs in (("train", TRAINING[:99]), ("valid", TEST[:5]), ("test", TEST[5:15])):
        for language, lines in zip(("zh", "en"), zip(*pairs, strict=True), strict=True):
            packed = gzip.compress("\n".join(lines).encode())
            (tmp_path / "tatoeba" / f"{split}.{language}.gz").write_bytes(packed)
    printed = recipe("tatoeba.sh", "run", folder=tmp_path)
    assert "BLEU4 = " in printed and "BLEU|nrefs:1" in printed
    assert (tmp_path / "run" / "output.en").read_bytes().count(b"\n") == 10


def test_paper_recipe_segments_words_and_scores_nist_sets(tmp_path):
    for side, (language, kind) in enumerate((("zh", "src"), ("en", "ref"))):
        write_lines(tmp_path / f"train.{language}", [pair[side] for pair in TRAINING[:200]])
        segments = [f"<seg id={i}>{pair[side]}</seg>" for i, pair in enumerate(TEST[:5])]
        lines = [f"<{kind}set><doc docid=a>", *segments, f"</doc></{kind}set>"]
        write_lines(tmp_path / f"mt02.{kind}.sgm", lines)
    assert "BLEU|nrefs:1|case:lc" in recipe("paper.sh", ".", "run", folder=tmp_path)
    assert "\n博物馆 " in (tmp_path / "run" / "bin" / "dict.zh.txt").read_text("utf-8")
    assert (tmp_path / "run" / "mt02.en").read_bytes().count(b"\n") == 5


def test_multi30k_download_is_checked(tmp_path, monkeypatch):
    packed = gzip.compress(b"Ein Hund.\n")
    (tmp_path / "val.de.gz").write_bytes(packed)
    monkeypatch.setattr(
        corpora, "MULTI30K_SHA256", {"valid.de": hashlib.sha256(packed).hexdigest()}
    )
    assert corpora.multi30k(tmp_path.as_uri()) == {"valid.de": "Ein Hund.\n"}
    (tmp_path / "val.de.gz").write_bytes(gzip.compress(b"Eine Katze.\n"))
    with pytest.raises(UserError, match="checksum"):
        corpora.multi30k(tmp_path.as_uri())


def test_small_corpora_are_fetched_under_our_names(tmp_path):
    for name in ("train.es", "train.aym", "dev.es", "dev.aym"):
        (tmp_path / name).write_text(name)
    assert corpora.plain_files("aym", tmp_path.as_uri())["valid.aym"] == "dev.aym"


def test_tatoeba_split_is_rebuilt_from_its_two_origins(corpora_folder, tmp_path, capsys):
    def pairs(split):
        return list(read_pairs([corpora_folder / f"tatoeba/{split}.{s}.gz" for s in ("zh", "en")]))

    splits = {split: pairs(split) for split in corpora.SPLITS}
    others = [(source, "Another reference.") for source, _ in splits["test"][:1]]
    mixed = sorted([*others, *chain(*splits.values())])
    with zipfile.ZipFile(tmp_path / "cmn-en.txt.zip", "w") as archive:
        for code, lines in zip(("cmn", "en"), zip(*mixed[:40_000], strict=True), strict=True):
            archive.writestr(f"Tatoeba.cmn-en.{code}", "\n".join(lines) + "\n")
    many = write_lines(tmp_path / "cmn.txt", [f"{en}\t{zh} \tCC-BY" for zh, en in mixed[30_000:]])
    texts = corpora.tatoeba(tmp_path.as_uri(), many.as_uri())
    for split, expected in splits.items():
        found = list(
            zip(*(texts[f"{split}.{s}"].split("\n")[:-1] for s in ("zh", "en")), strict=True)
        )
        assert sorted(found) == sorted(expected) and (split == "train" or found == expected)
    assert not capsys.readouterr().err
    with pytest.raises(UserError, match="lacks 3500"):
        tatoeba_split.split(TRAINING)


def test_variants_get_mostly_different_lines_and_a_mixed_test(tmp_path):
    for split in ("train", "valid", "test"):
        for name in ("a", "b", "en"):
            lines = "".join(f"{name} {n}\n" for n in range(2000))
            (tmp_path / f"{split}.{name}.gz").write_bytes(gzip.compress(lines.encode()))
    cut = variants.cut(tmp_path, ["a", "b"], "en")
    first, second = ({target for _, target in cut[name]} for name in "ab")
    assert len(first | second) == 2000 and 0 < len(first & second) < 0.05 * len(first)
    assert all(source[0] == name for name in "ab" for source, _ in cut[name])
    assert 900 < sum(source[0] == "a" for source, _ in cut["test"]) < 1100


def test_variants_example_scores_every_way_of_choosing(tmp_path):
    for split, pairs in {"train": TRAINING[:500], "valid": TEST[:30], "test": TEST[40:70]}.items():
        sides = {name: [s for s, _ in as_variant(name, pairs)] for name in ("plain", "odd")}
        for name, lines in {**sides, "en": [target for _, target in pairs]}.items():
            text = "".join(f"{line}\n" for line in lines)
            (tmp_path / f"{split}.{name}.gz").write_bytes(gzip.compress(text.encode()))
    flags = ["--sources", "plain", "odd", "--target=en", "--engines=1", "--epochs=5"]
    command = [sys.executable, "-m", "examples.variants", tmp_path, "--out", tmp_path / "out"]
    done = subprocess.run([*command, *flags], cwd=EXAMPLES.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = [line[2:].split(" | ") for line in done.stdout.splitlines()[2:]]
    bleu = {name: float(score) for name, score, *_ in rows}
    assert len(bleu) == 13
    assert bleu["hypothesis selection in odd"] == bleu["engine odd-1"]
    assert bleu["oracle"] > max(bleu["engine odd-1"], bleu["engine plain-1"])
