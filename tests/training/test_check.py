"""`bow-fairseq check`, and what `train` does with its findings."""

import json
import random

import pytest
from commands import bow, refusal, tsv, write_lines
from conftest import TEST, TRAINING

from benchmarks.damage import damaged
from bow_fairseq.formats.corpus import Corpus
from bow_fairseq.formats.pairs import read_pairs
from bow_fairseq.formats.reading import Reading
from bow_fairseq.training.checks.findings import Reason
from bow_fairseq.training.checks.inspection import inspect
from bow_fairseq.training.checks.lone import is_misread

CLEAN = list(dict(TRAINING).items())


def findings_of(pairs, folder):
    return inspect(Corpus.of(pairs, Reading(), folder))


def sides(folder, sources, targets):
    return write_lines(folder / "a.zh", sources), write_lines(folder / "a.en", targets)


def test_each_fault_is_named_with_its_file_and_line(tmp_path):
    pairs = list(CLEAN)
    faults = {
        10: (
            (
                pairs[10][0],
                next(t for _, t in pairs[11:] if len({*t.split()} & {*pairs[10][1].split()}) < 2),
            ),
            Reason.MISMATCH,
        ),
        20: ((pairs[20][1], pairs[20][1]), Reason.UNTRANSLATED),
        30: (pairs[30][::-1], Reason.SWAPPED),
        40: ((pairs[40][0], "Завтра мы поедем в банк на поезде."), Reason.LANGUAGE),
        50: ((pairs[50][0].encode().decode("cp1252", "replace"), pairs[50][1]), Reason.MISREAD),
        60: ((f"{pairs[60][0]}%s", f"{pairs[60][1]}%d"), Reason.LITERALS),
        70: (pairs[0], Reason.DUPLICATE),
        80: ((pairs[80][0], ""), Reason.EMPTY),
    }
    for place, (pair, _) in faults.items():
        pairs[place] = pair
    pairs[20] = ("<script>alert(1) is left as it was</script>",) * 2
    valid, page = tsv(tmp_path, [TEST[0], pairs[5]], "valid.tsv"), tmp_path / "page.html"
    checked = bow(
        "check", "--train", tsv(tmp_path, pairs), "--valid", valid, "--json", "--html", page
    )
    found = {(s["file"], s["line"]): s["reason"] for s in json.loads(checked.out)["suspects"]}
    expected = {("corpus.tsv", place + 1): reason for place, (_, reason) in faults.items()}
    assert expected.items() | {(("valid.tsv", 2), Reason.IN_TRAINING)} <= found.items()
    assert len(found) < len(faults) + 0.02 * len(pairs)
    assert "&lt;script&gt;" in page.read_text() and "<script>" not in page.read_text()


@pytest.mark.parametrize(("line", "lost"), [(700, 1), (1200, 7), (60, 2)])
@pytest.mark.parametrize("side", [0, 1])
def test_the_line_at_which_files_part_is_found(line, lost, side, tmp_path):
    files = [list(each) for each in zip(*CLEAN, strict=True)]
    del files[side][line - 1 : line - 1 + lost]
    (slip,) = findings_of(sides(tmp_path, *files), tmp_path).slips
    assert slip.offset == (-lost if side else lost)
    assert abs(slip.first_line - line) <= (0 if line > 500 and not side else lost + 3)


def test_a_clean_corpus_loses_nothing_in_any_order(tmp_path):
    for pairs in (CLEAN, sorted(CLEAN), sorted(CLEAN, key=lambda pair: len(pair[0])), CLEAN[:9]):
        findings = findings_of(pairs, tmp_path)
        assert not findings.slips and not findings.surely_bad()


def test_a_corpus_of_mostly_equal_sides_is_no_mistake(tmp_path):
    pairs = [(target, target) for _, target in CLEAN]
    assert not findings_of(pairs, tmp_path).surely_bad()


@pytest.mark.parametrize(
    "text", ["Größe", "naïve café", "привет", "你好", "नमस्ते", "“quoted”", "łódź"]
)
def test_wrong_decoding_is_told_from_right(text):
    assert not is_misread(f"„{text}“ «{text}» {text.upper()}…")
    assert all(is_misread(text.encode().decode(name, "replace")) for name in ("cp1252", "latin-1"))


def test_train_leaves_out_a_short_slip_and_stops_at_a_long_one(tmp_path):
    sources, targets = (list(each) for each in zip(*CLEAN[:1200], strict=True))
    flags = "--out", tmp_path / "model", "--epochs=1"
    unequal = bow("train", "--train", *sides(tmp_path, sources, targets[1:]), *flags, check=False)
    assert "bow-fairseq check" in refusal(unequal)
    targets.append(targets.pop(300))
    slipped = bow("train", "--train", *sides(tmp_path, sources, targets), *flags, check=False)
    assert "from line 30" in refusal(slipped) and "1 line(s) earlier" in refusal(slipped)
    targets.insert(500, targets.pop())
    trained = bow("train", "--train", *sides(tmp_path, sources, targets), *flags)
    rows = (tmp_path / "model" / "training" / "left-out.tsv").read_text().splitlines()
    lines = [int(row.split("\t")[1]) for row in rows if Reason.SLIPPED in row]
    assert set(range(305, 497)) <= set(lines) <= set(range(297, 505))
    assert "reference: " in trained.err and "More time would help most" in trained.err


def test_damage_in_real_text_is_found(corpora_folder, tmp_path):
    folder = corpora_folder / "multi30k"
    pairs = list(read_pairs([folder / "train.de.gz", folder / "train.en.gz"]))[:8000]
    foreign = [line for line, _ in read_pairs([folder / "test.cs.gz"] * 2)]
    kinds = damaged(pairs, random.Random(0).sample(foreign, 500))
    found = set(findings_of(pairs, tmp_path).suspects)
    assert len(found & set(kinds)) > 0.95 * len(kinds) and len(found - set(kinds)) < 0.02 * 8000
