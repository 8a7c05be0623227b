import json
import math
import resource
import shutil
import sys

import pytest
import sacrebleu
from commands import bow, refusal, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st
from variant_corpora import CORPORA, UNSEEN, VALID, by_engine, engine, outputs_for

from bow_fairseq import Selector, compare_variants, fit_selector
from bow_fairseq.errors import UserError
from bow_fairseq.variants import RULES

SOURCES, REFERENCES = map(list, zip(*UNSEEN, strict=True))
OUTPUTS = by_engine(outputs_for(UNSEEN))


@pytest.fixture(scope="module")
def selector():
    return fit_selector(CORPORA, VALID, outputs_for(VALID))


def bleu(lines):
    return sacrebleu.corpus_bleu(lines, [REFERENCES]).score


def chosen(selector, outputs=OUTPUTS, sources=SOURCES, **options):
    return [decision.text for decision in selector.select(sources, outputs, **options)]


@pytest.mark.parametrize("rule", ["weighted", "routed"])
def test_weights_beat_every_engine_though_half_are_wrong(selector, rule):
    assert bleu(chosen(selector, rule=rule)) > 95 > 60 > max(map(bleu, OUTPUTS.values()))


def test_routing_names_the_right_engines_and_reads_no_others(selector):
    needed = selector.needed(SOURCES, "routed")
    assert [{name[:-1] for name in names} for names in needed] == [{"plain"}] * 50 + [{"odd"}] * 50
    only = {
        name: [line * (name in names) for line, names in zip(lines, needed, strict=True)]
        for name, lines in OUTPUTS.items()
    }
    assert chosen(selector, only, rule="routed") == chosen(selector, rule="routed")


def test_one_good_engine_is_not_outvoted_by_bad_ones_that_agree():
    def outputs(pairs):
        bad = engine(pairs, "merged", 1, mistakes=1)
        return {"good": engine(pairs, "merged", 2, mistakes=0.05), "b": bad, "c": bad, "d": bad}

    selector = fit_selector({"plain": CORPORA["plain"]}, VALID, {"plain": outputs(VALID)})
    given = outputs(UNSEEN)
    assert bleu(chosen(selector, given)) >= bleu(given["good"]) > 90
    assert bleu(chosen(selector, given, rule="consensus")) < 80


@pytest.mark.parametrize("rule", RULES)
def test_odd_hypotheses(selector, rule):
    source, right = UNSEEN[0]
    cases = [
        (source, [right] * 6, right),
        (source, ["", " ", right, right, right, ""], right),
        (source, [f"{right} " * 2000, right, right] * 2, right),
        (source, [""] * 6, ""),
        ("", ["", "", "Hello.", "", "", ""], ""),
        ("ζζ ξξ", ["qq zz"] * 6, "qq zz"),
        (source * 3000, [right] * 6, right),
    ]
    sources, rows, expected = zip(*cases, strict=True)
    outputs = dict(zip(OUTPUTS, zip(*rows, strict=True), strict=True))
    decisions = selector.select(sources, outputs, rule=rule, explained=True)
    assert tuple(decision.text for decision in decisions) == expected
    assert decisions[0].reason == "agreement"
    json.dumps([decision.as_json() for decision in decisions], allow_nan=False)


@pytest.mark.parametrize("rule", RULES)
def test_a_single_engine_is_passed_through(rule):
    selector = fit_selector({"v": CORPORA["plain"]}, VALID[:1], {"v": {"e": [VALID[0][1]]}})
    assert chosen(selector, {"e": OUTPUTS["odd0"]}, rule=rule) == OUTPUTS["odd0"]


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.text(max_size=12)] * 7), max_size=4), st.sampled_from(RULES))
def test_any_text_gets_one_engines_line_whatever_its_neighbours(selector, rows, rule):
    def select(rows):
        outputs = {name: [row[n] for row in rows] for n, name in enumerate(OUTPUTS, 1)}
        return chosen(selector, outputs, [row[0] for row in rows], rule=rule)

    together = select(rows)
    assert together == [select([row])[0] for row in rows]
    assert all(text in row[1:] for text, row in zip(together, rows, strict=True))


def test_explanation_gives_the_figures_that_decided(selector):
    reasons = set()
    for decision in selector.select(SOURCES, OUTPUTS, rule="paper", explained=True):
        for variant in decision.details["variants"].values():
            reasons.add(variant["reason"])
            if variant["reason"] == "rank test":
                ranks = variant["test"]["mean_ranks"]
                top = variant["hypotheses"][ranks.index(max(ranks))]
                assert variant["winner"] == top["engines"][0] and len(top["scores"]) == 10
                assert max(ranks) - sorted(ranks)[-2] > variant["test"]["critical_difference"]
        for crossed in decision.details["cross_tests"]:
            decisive = sum(test["significant"] for test in crossed["tests"].values())
            assert decision.reason == ("cross-test" if decisive == 1 else "best variant")
    assert {"rank test", "agreement"} <= reasons
    for decision in selector.select(SOURCES, OUTPUTS, explained=True):
        first = decision.details["candidates"][0]
        assert first["text"] == decision.text
        assert first["score"] == pytest.approx(sum(first["terms"].values()), abs=1e-3)


@pytest.fixture(scope="module", params=["fast", "ibm4"])
def aligner(request):
    return request.param


@pytest.fixture(scope="module")
def fitted(aligner):
    corpora, valid = {name: pairs[:40] for name, pairs in CORPORA.items()}, VALID[::4]
    return fit_selector(corpora, valid, outputs_for(valid), aligner=aligner)


def test_stored_selector_decides_the_same_and_holds_no_pickle(fitted, aligner, tmp_path):
    fitted.save(tmp_path / "s")
    loaded = Selector.load(shutil.move(tmp_path / "s", tmp_path / "moved"))
    few = {name: lines[::10] for name, lines in OUTPUTS.items()}, SOURCES[::10]
    for rule in ("weighted", "paper"):
        assert chosen(loaded, *few, rule=rule) == chosen(fitted, *few, rule=rule)
    before, after = (
        each.select(*few[::-1], rule="paper", explained=True)[0].details["variants"]
        for each in (fitted, loaded)
    )
    scores = [each["plain"]["hypotheses"][0]["scores"] for each in (before, after)]
    assert scores[1] == pytest.approx(scores[0], abs=0.01)
    assert bleu(chosen(loaded)) > 90
    files = [path for path in (tmp_path / "moved").iterdir() if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors"}


def test_hypothesis_too_short_to_align_gets_a_finite_score(fitted):
    outputs = {name: [" ".join(REFERENCES[:4])] for name in OUTPUTS}
    outputs["plain0"], outputs["plain1"] = REFERENCES[0].split()[:1], REFERENCES[:1]
    (decision,) = fitted.select(["".join(SOURCES[:4])], outputs, rule="paper", explained=True)
    hypotheses = decision.details["variants"]["plain"]["hypotheses"]
    assert len(hypotheses) == 3
    assert all(math.isfinite(score) for each in hypotheses for score in each["scores"])


@pytest.mark.parametrize(
    ("name", "spoil", "complaint"),
    [
        ("variant-1.safetensors", lambda content: content[:-9], "variant-1.safetensors is missing"),
        ("words.json", lambda content: b"[[], []]", "words.json is missing"),
        ("selector.json", lambda content: content[:99], "is damaged"),
        ("selector.json", lambda c: c.replace(b'version": 1', b'version": 9'), "newer"),
        ("selector.json", lambda c: c.replace(b'"variant": 1', b'"variant": 5'), "is damaged"),
        ("selector.json", lambda c: c.replace(b'"words.json', b'"../words.json'), "is missing"),
    ],
)
def test_spoiled_selector_is_refused(selector, tmp_path, name, spoil, complaint):
    selector.save(tmp_path / "s")
    shutil.copy(tmp_path / "s" / "words.json", tmp_path)
    (tmp_path / "s" / name).write_bytes(spoil((tmp_path / "s" / name).read_bytes()))
    with pytest.raises(UserError, match=complaint):
        Selector.load(tmp_path / "s")


def test_comparison_counts():
    old = [("我来了", "I came"), ("你好", "Hello"), ("你好", "Hi"), ("", "lost")]
    new = [("我来了", "I have come"), ("你好", "hi"), ("再见", "Bye"), ("吾至", "I came")]
    found = compare_variants({"old": old, "new": new})
    side = found.variants["old"].source
    assert (found.variants["old"].sentences, side.unit, side.tokens, side.types) == (
        3,
        "characters",
        7,
        5,
    )
    assert (found.variants["new"].target.unit, found.variants["new"].target.mean_length) == (
        "words",
        1.75,
    )
    forth, back = (tuple(vars(each).values()) for each in found.overlaps)
    assert forth == ("old", "new", 2, 100, 1, 2, pytest.approx(200 / 3), 100, 75)
    assert back == ("new", "old", 2, 50, 1, 2, 50, pytest.approx(500 / 9), 50)


def test_typical_words_are_those_that_set_a_variant_apart():
    corpora = {word: [("x y", f"{word} go, {n}") for n in range(300)] for word in ("thou", "you")}
    found = compare_variants(corpora).variants
    assert [(v.source.typical, v.target.typical) for v in found.values()] == [
        ([], ["thou"]),
        ([], ["you"]),
    ]


def tsv(path, pairs):
    return write_lines(path, map("\t".join, pairs))


def test_commands_compare_fit_and_select(selector, tmp_path):
    variants = [w for n, p in CORPORA.items() for w in ("--variant", n, tsv(tmp_path / n, p))]
    assert "characters" in bow("variants", "compare", *variants).out
    table = json.loads(bow("variants", "compare", *variants, "--json").out)
    assert table["variants"]["odd"]["sentences"] == 400

    fit = ["variants", "fit", *variants, "--valid", tsv(tmp_path / "valid", VALID)]
    for name, lines in by_engine(outputs_for(VALID)).items():
        fit += ["--engine", name[:-1], name, write_lines(tmp_path / f"valid.{name}", lines)]
    bow(*fit, "--out", tmp_path / "s")
    perfect = write_lines(tmp_path / "perfect", [target for _, target in VALID])
    assert (
        "Merging wins" in bow(*fit, "--engine", "merged", "m", perfect, "--out", tmp_path / "t").out
    )
    assert "exists already" in refusal(bow(*fit, "--out", tmp_path / "s", check=False))
    mistyped = bow(*fit, "--engine", "plane", "m", perfect, "--out", tmp_path / "u", check=False)
    assert "no variant is named plane" in refusal(mistyped)

    select = ["variants", "select", tmp_path / "s", "-i", write_lines(tmp_path / "in", SOURCES)]
    for name, lines in reversed(OUTPUTS.items()):
        select += ["--engine", name, write_lines(tmp_path / name, lines)]
    done = bow(*select)
    assert done.out.splitlines() == chosen(selector)
    assert "Decided by: weights" in done.err and "Taken from:" in done.err
    records = map(json.loads, bow(*select, "--rule=paper", "--json").out.splitlines())
    assert [record["translation"] for record in records] == chosen(selector, rule="paper")
    assert "give the output of each" in refusal(bow(*select[:-3], check=False))
    write_lines(tmp_path / "odd1", OUTPUTS["odd1"][1:])
    short = bow(*select, check=False)
    assert "odd1 has 99" in refusal(short) and not short.out


def test_words_are_stored_in_no_order_that_spells_the_corpus(selector, tmp_path):
    selector.save(tmp_path / "s")
    for words in json.loads((tmp_path / "s" / "words.json").read_text()):
        assert len(words) > 50 and words == sorted(words)


def test_ibm4_without_thot_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "bow_fairseq.variants.ibm4", None)
    with pytest.raises(UserError, match=r"\[ibm4\]"):
        fit_selector(CORPORA, VALID, outputs_for(VALID), aligner="ibm4")


@pytest.mark.parametrize("aligner", ["ibm4"], indirect=True)
def test_thots_files_hold_no_corpus_and_a_short_write_is_noticed(fitted, tmp_path):
    fitted.save(tmp_path / "whole")
    assert {path.stat().st_size for path in tmp_path.glob("whole/*/*.src")} == {0}
    largest = max(path.stat().st_size for path in tmp_path.glob("whole/*/*"))
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest - 100, hard))
    try:
        with pytest.raises(OSError):
            fitted.models.variants[0].aligners.save(tmp_path / "cut")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
