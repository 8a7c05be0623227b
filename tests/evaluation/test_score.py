import json
import random
import subprocess
import unicodedata

import numpy as np
import pytest
from commands import bow, refusal, saved, write_lines
from conftest import TEST
from sacrebleu import BLEU, CHRF
from sacrebleu.significance import PairedTest

from bow_fairseq.errors import UserError
from bow_fairseq.evaluation import significance
from bow_fairseq.evaluation.outputs import Outputs
from bow_fairseq.evaluation.report import unmatched_spans
from bow_fairseq.evaluation.verdict import Verdict
from bow_fairseq.files.reading import read_lines

CHINESE, ENGLISH = map(list, zip(*TEST, strict=True))


def spoiled(lines, every):
    return [line[3:] if index % every == 0 else line for index, line in enumerate(lines)]


def assert_equals_sacrebleu(hypothesis, references, ours=(), theirs=()):
    (found,) = json.loads(bow("score", hypothesis, "--ref", *references, "--json", *ours).out)
    command = ["sacrebleu", *references, "-i", hypothesis, "-m", "bleu", "chrf", "-w", "6", *theirs]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for key, expected in zip(("bleu", "chrf"), printed, strict=True):
        assert 0 < found[key] < 100
        assert found[key] == pytest.approx(expected["score"], abs=1e-6)
        assert found[f"{key}_signature"] == expected["signature"]


@pytest.mark.parametrize("flags", [([], []), (["--lowercase"], ["-lc", "--chrf-lowercase"])])
def test_two_real_references_score_as_in_sacrebleu(flags, corpora_folder, tmp_path):
    references = [corpora_folder / "tatoeba" / "multiref" / f"test.en.{i}.gz" for i in (0, 1)]
    lines = [line.title() for line in spoiled(list(read_lines(references[1])), 2)]
    assert_equals_sacrebleu(write_lines(tmp_path / "hyp", lines), references, *flags)


def test_chinese_gets_its_tokenizer_unasked(tmp_path):
    hypothesis = write_lines(tmp_path / "hyp", spoiled(CHINESE, 2))
    assert_equals_sacrebleu(
        hypothesis, [write_lines(tmp_path / "ref", CHINESE)], [], ["-tok", "zh"]
    )


def test_unequal_counts_are_refused_with_both(tmp_path):
    write_lines(tmp_path / "hyp", ENGLISH[:1]), write_lines(tmp_path / "ref", ENGLISH[:10])
    result = bow("score", "hyp", "--ref", "ref", cwd=tmp_path, check=False)
    assert "ref has 10 lines but hyp has 1" in refusal(result)


def test_intervals_agree_with_sacrebleus():
    systems = [("a", spoiled(ENGLISH, 4)), ("b", spoiled(ENGLISH, 5)), ("a", spoiled(ENGLISH, 4))]
    rows = Verdict(Outputs(systems, [ENGLISH])).rows
    _, expected = PairedTest(systems[:2], {"b": BLEU(), "c": CHRF()}, [ENGLISH], "bs")()
    for key, name in (("bleu", "BLEU"), ("chrf", "chrF2")):
        low, high = rows[1][f"{key}_interval"]
        assert (high - low) / 2 == pytest.approx(expected[name][1].ci, abs=1e-3)
        assert (rows[0][f"{key}_p"], rows[2][f"{key}_p"]) == (None, 1.0)


def test_equal_systems_differ_significantly_in_one_trial_of_twenty(monkeypatch):
    monkeypatch.setattr(significance, "RESAMPLES", 200)
    random = np.random.default_rng(0)

    def p_value(lead):
        difficulty = random.uniform(0.2, 0.7, 150)
        matched = random.binomial(10, [difficulty, difficulty + lead])
        counts = np.stack([matched, np.full_like(matched, 10)], -1)
        return significance.paired_bootstrap(counts, lambda sums: sums[0] / sums[1])[1].p_value

    assert 0.03 < np.mean([p_value(0) < 0.05 for _ in range(800)]) < 0.07
    assert max(p_value(0.1), p_value(-0.1)) < 0.01


def figures(hypotheses, *references):
    (row,) = Verdict(Outputs([("a", hypotheses)], list(references))).rows
    return {key: value for key, value in row.items() if "signature" not in key}


@pytest.mark.parametrize("lines", [ENGLISH, CHINESE])
def test_a_blank_reference_changes_nothing(lines):
    short, blank = [line[: len(line) // 3] for line in lines], [" "] * len(lines)
    alone = figures(short, lines)
    assert 0 < alone["bleu"] < 20
    assert figures(short, lines, blank) == figures(short, blank, lines) == alone
    odd, even = ([line * (i % 2 == half) for i, line in enumerate(lines)] for half in (0, 1))
    assert figures(short, odd, even) == alone


def test_text_that_looks_the_same_scores_the_same():
    lines = ["Zwei Mädchen spielen im grünen Gras."]
    for other in (unicodedata.normalize("NFD", lines[0]), lines[0].replace("d", "d\xad")):
        assert figures([other], lines) == figures(lines, [other]) == figures(lines, lines)


@pytest.mark.parametrize(
    "lines", [["Save", "Open file", "Save all files"], ["ང་བོད་པ་ཡིན།", "ཁྱེད་རང་སུ་ཡིན།"]]
)
def test_short_and_tibetan_targets_score_100_against_themselves(lines):
    assert figures(lines, lines)["bleu"] == pytest.approx(100)
    assert 0 < figures([lines[0][:-3], *lines[1:]], lines)["bleu"] < 99


def test_our_own_output_is_utf8_whatever_the_references_encoding(tmp_path):
    text = "Zwei Mädchen spielen im grünen Gras.\n"
    saved(tmp_path, text, "ours"), saved(tmp_path, text.encode("cp1252"), "old")
    done = bow("score", "ours", "old", "--ref=old", "--encoding=cp1252", "--json", cwd=tmp_path)
    assert [round(row["bleu"]) for row in json.loads(done.out)] == [100, 100]


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        ([f"{line}\t{line}" for line in ENGLISH], ENGLISH, "hyp has several fields"),
        (ENGLISH, list(map("\t".join, TEST)), "ref has several fields"),
        ([json.dumps({"source": line}) for line in ENGLISH], ENGLISH, "hyp has several fields"),
        (ENGLISH, [""] * len(ENGLISH), "only blank lines"),
    ],
    ids=range(4),
)
def test_files_that_hold_something_else_are_refused(hypotheses, references, message, tmp_path):
    paths = write_lines(tmp_path / "hyp", hypotheses), write_lines(tmp_path / "ref", references)
    with pytest.raises(UserError, match=message):
        Outputs.read(paths[:1], paths[1:])


def test_references_out_of_step_are_refused_with_the_line(tmp_path):
    draw = random.Random(0)
    lines = [" ".join(f"w{int(draw.paretovariate(0.3))}" for _ in range(12)) for _ in range(300)]
    ours = [" ".join(w if draw.random() < 0.7 else "x" for w in line.split()) for line in lines]
    hypotheses = [write_lines(tmp_path / "hyp", ours)]

    def read(references):
        return Outputs.read(hypotheses, [write_lines(tmp_path / "ref", references)])

    assert read(lines).references == [lines]
    with pytest.raises(UserError, match="line 282 of the first matches line 281 of"):
        read([*lines[:280], *lines[281:], "more"])
    with pytest.raises(UserError, match="out of step"):
        read(sorted(lines, key=len))


def test_word_use_is_counted_against_the_closest_reference():
    hypothesis, reference = "The cat cat sat, dog.", "the cat sat on the mat"
    verdict = Verdict(Outputs([("a", [hypothesis])], [["nothing alike"], [reference]]))
    figures = [
        verdict.rows[0][key] for key in ("bag_precision", "bag_recall", "omitted", "repeated")
    ]
    assert figures == [100 * 3 / 4, 100 * 3 / 5, 100 * 3 / 6, 100 * 1 / 5]
    spans = unmatched_spans(verdict, hypothesis, reference)
    assert spans == [
        ("The cat ", False),
        ("cat", True),
        (" sat, ", False),
        ("dog", True),
        (".", False),
    ]


def nist_set(kind, documents):
    body = "".join(
        f'<doc docid="{name}" sysid="{system}">\n<seg id="1">{text}</seg>\n</doc>\n'
        for name, system, text in documents
    )
    return [f"<{kind}>\n{body}</{kind}>"]


def test_nist_sets_are_matched_by_id_and_plain_text_follows_the_source(tmp_path):
    write_lines(tmp_path / "src.sgm", nist_set("srcset", [("a", "", "甲"), ("b", "", "乙")]))
    references = [("b", 1, "other"), ("a", 1, ENGLISH[0]), ("a", 2, "other"), ("b", 2, ENGLISH[1])]
    write_lines(tmp_path / "ref.sgm", nist_set("refset", references))
    write_lines(
        tmp_path / "hyp.sgm", nist_set("tstset", [("b", 1, ENGLISH[1]), ("a", 1, ENGLISH[0])])
    )
    write_lines(tmp_path / "hyp.txt", ENGLISH[:2])
    command = ["score", "hyp.txt", "hyp.sgm", "--ref", "ref.sgm", "--source", "src.sgm", "--json"]
    rows = json.loads(bow(*command, cwd=tmp_path).out)
    assert [round(row["bleu"]) for row in rows] == [100, 100]
    assert rows[0]["bleu_signature"].startswith("nrefs:2")
    write_lines(tmp_path / "hyp.sgm", nist_set("tstset", [("a", 1, "x"), ("c", 1, "y")]))
    assert "lacks segment 1 of document b" in refusal(bow(*command, cwd=tmp_path, check=False))


def test_one_file_may_hold_the_source_and_the_reference(tmp_path):
    both = nist_set("srcset", [("a", "", "甲")]) + nist_set("refset", [("a", "", "one")])
    path = write_lines(tmp_path / "both.xml", both)
    outputs = Outputs.read([write_lines(tmp_path / "hyp", ["two"])], [path], path)
    assert (outputs.sources, outputs.references) == (["甲"], [["one"]])
