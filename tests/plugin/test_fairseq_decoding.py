"""No line is lost, shifted or invented in fairseq's own decoding commands."""

import pytest
from commands import fairseq, refusal, write_lines
from conftest import TEST, TINY, TRAINING

SOURCE = " ".join(TEST[0][0])


@pytest.fixture(scope="module")
def interactive(data, checkpoint):
    def run(text, *flags, **options):
        return fairseq("interactive", data, "--path", checkpoint, *flags, stdin=text, **options)

    return run


def test_odd_lines_each_get_their_one_answer(interactive, tmp_path):
    lines = [SOURCE, SOURCE.replace(" ", "\r", 1), "", " ".join([SOURCE] * 200), SOURCE]
    flags = ["--max-tokens=50", "--skip-invalid-size-inputs-valid-test", "--max-len-b=30"]
    found = interactive("", "--input", write_lines(tmp_path / "in", lines), *flags).fields("H")
    assert len(found) == 5 and found[0] == found[1] == found[4] != found[2] == [""] != found[3]


def test_limits_are_refused_clearly(interactive):
    assert "the limit is 4,096" in refusal(interactive("a " * 4097, check=False))
    assert "--beam must be" in refusal(interactive("", "--beam=1025", check=False))


def test_results_file_is_the_only_one_left(data, checkpoint, tmp_path):
    fairseq("generate", data, "--path", checkpoint, "--results-path", tmp_path)
    (results,) = tmp_path.iterdir()
    assert (results.name, results.read_text().count("\nH-")) == ("generate-test.txt", 42)


def test_unknown_words_are_copied_or_looked_up(tmp_path):
    """Each line has a name of its own, which no dictionary holds."""
    for split, pairs in (("train", TRAINING[:400]), ("valid", TEST[:9])):
        for side, texts in zip(("zh", "en"), zip(*pairs, strict=True), strict=True):
            words = [text[:2] if side == "zh" else text.split()[:2] for text in texts]
            write_lines(
                tmp_path / f"{split}.{side}",
                [
                    " ".join([*own[: n % 3], f"{split}{n}", *own[n % 3 :]])
                    for n, own in enumerate(words)
                ],
            )
    raw, languages = [tmp_path / "bin", "--dataset-impl=raw"], ["-s", "zh", "-t", "en"]
    prefixes = [f"--{split}pref={tmp_path / split}" for split in ("train", "valid")]
    fairseq(
        "preprocess",
        "--destdir",
        *raw,
        *languages,
        *prefixes,
        "--thresholdsrc=2",
        "--thresholdtgt=2",
    )
    fairseq(
        "train", *raw, "--arch=bow_lstm_small", *TINY, "--max-tokens=100", "--lr=0.02",
        "--max-epoch=5", "--warmup-updates=10", "--save-dir", tmp_path, "--no-epoch-checkpoints",
    )  # fmt: skip
    model = ["--path", tmp_path / "checkpoint_last.pt"]
    plain = fairseq("generate", *raw, *model, "--gen-subset=valid", "--print-alignment")
    copied = fairseq("generate", *raw, *model, "--gen-subset=valid", "--replace-unk").fields("H")
    sources = (tmp_path / "valid.zh").read_text()
    for source, (before,), (links,), (after,) in zip(
        sources.splitlines(), plain.fields("H"), plain.fields("A"), copied, strict=True
    ):
        place = before.split().index("<unk>")
        word = source.split()[int(links.split()[place].split("-")[0])]
        assert after.split()[place] == word and "<unk>" not in after
    names = [n for n, (line,) in enumerate(copied) if f"valid{n}" in line]
    assert names
    table = write_lines(tmp_path / "table", [f"valid{names[0]} Found"])
    typed = fairseq("interactive", raw[0], *model, "--replace-unk", table, stdin=sources).fields(
        "H"
    )
    assert typed == [[line.replace(f"valid{names[0]}", "Found")] for (line,) in copied]
    binarised = fairseq("generate", raw[0], *model, "--replace-unk", check=False)
    assert "--dataset-impl raw" in refusal(binarised)
