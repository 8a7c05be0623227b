"""On networks that have learned nothing, only the guarantee can keep a literal."""

import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import torch
from commands import bow, write_lines
from conftest import TEST
from hypothesis import given, settings
from hypothesis import strategies as st

from bow_fairseq import Translator
from bow_fairseq.model.config import NetworkConfig
from bow_fairseq.model.network import Network
from bow_fairseq.storage.model_folder import Model
from bow_fairseq.symbols import EOS
from bow_fairseq.text.conventions import Conventions
from bow_fairseq.text.slots import SLOTS
from bow_fairseq.text.subwords import Subwords
from bow_fairseq.text.tokenizer import Tokenizer
from bow_fairseq.text.vocabulary import Vocabulary
from bow_fairseq.translation import keeping

IN_TURN = ["%s", "%d", "%-5.2f"]
# None is a part of another, so plain counting is a fair judge.
OTHERS = [
    "%1$i", "{0}", "{who}", "${dir}", "$HOME", "%(n)s", "{{user}}", "https://a.org/x?y=z",
    "me@b.net", "/etc/fstab", "--dry-run", "`a. b`", "max_len", "&amp;", "<br/>", "👍🏽", "👩‍💻",
    "Ωμέγα", "8915", "47",
]  # fmt: skip
WORDS = st.sampled_from(["open", "the file", "now. Save", "Save all", "sale"])
PIECES = st.recursive(
    WORDS | st.sampled_from(IN_TURN) | st.sampled_from(OTHERS),
    lambda inner: st.tuples(st.sampled_from("biu"), st.lists(inner, min_size=1, max_size=3)).map(
        lambda tag: f"<{tag[0]}>{' '.join(tag[1])}</{tag[0]}>"
    ),
    max_leaves=4,
)
LINES = st.lists(PIECES, min_size=1, max_size=5).map(" ".join)
CORPUS = ["open the file %s now, Save all {0} <b>sale</b> --dry-run 47 max_len $HOME &amp;"] * 20


def untrained(slots, seed=0):
    subwords = Subwords.learn(CORPUS, 60, exact=True, symbols=SLOTS if slots else ())
    vocabulary = Vocabulary(subwords.tokens[4:])
    torch.manual_seed(seed)
    config = NetworkConfig(8, 8, 1, 8, 8, 1, 0.0, "lexical", "tied", True, 0.5, 1.0, slots, slots)
    network = Network(config, len(vocabulary), len(vocabulary)).eval().requires_grad_(False)
    network.decoder.output_bias[EOS] = 4  # or every search would run to its limit
    conventions = (
        Conventions(letters="", number_words={}, endings={"colon": ":"}) if slots else None
    )
    tokenizers = Tokenizer(vocabulary, subwords.folding()), Tokenizer(vocabulary, subwords)
    return Model(network, *tokenizers, conventions=conventions)


@pytest.fixture(scope="module", params=["slots", "slots, fast", "older"])
def translator(request):
    return Translator(untrained("slots" in request.param), "cpu", fast="fast" in request.param)


def outline(text):
    """The paired tags, each with the placeholders and tags that it holds, in any order."""

    def of(element):
        return element.tag, sorted(map(of, element))

    marks = re.findall(r"</?[biu]>|%s|%d|\{0\}", text)
    marks = [m if m[0] == "<" else f"<p{ord(m[1])}/>" for m in marks]
    return of(ElementTree.fromstring(f"<line>{''.join(marks)}</line>"))


@settings(max_examples=20)
@given(st.lists(LINES, min_size=1, max_size=4), st.sampled_from([(1, 1), (3, 3)]))
def test_every_literal_comes_out_as_often_as_it_went_in(translator, lines, widths):
    in_turn = re.compile("|".join(map(re.escape, IN_TURN)))
    for result in translator.analyse(lines, beam=widths[0], nbest=widths[1]):
        assert not result.warnings
        for text in (each.text for each in result.nbest):
            for literal in OTHERS:
                assert text.count(literal) == result.source.count(literal), (literal, text)
            assert in_turn.findall(text) == in_turn.findall(result.source)
            assert outline(text) == outline(result.source)
            for placeholder in (r"%[sdi]", r"\{\w*\}", r"\$[A-Z]"):
                assert len(re.findall(placeholder, text)) == len(
                    re.findall(placeholder, result.source)
                )


def test_line_without_words_is_copied_and_spaces_at_the_ends_stay(translator):
    bare = ["%s: %d", "  ---  ", "1.  2.  3.", "😀", "<b>{0}</b>"]
    assert translator.translate(bare) == bare
    (plain, spaced) = translator.translate(["open the file", "  open the file\t "])
    assert spaced == f"  {plain}\t "


def test_final_colon_stays_last():
    translator = Translator(untrained(slots=True), "cpu")
    assert all(text[-1] == ":" for text in translator.translate(["open:", "Save %s all %d:"]))


def test_capitals_are_read_as_usual_and_written_as_capitals(translator):
    usual, capitals, title = translator.translate(
        ["Save the file %s", "SAVE THE FILE %s", "Save the File %s"]
    )
    assert capitals == "%s".join(part.upper() for part in usual.split("%s"))
    assert title == usual


def test_very_long_literal_and_very_many(translator):
    url, numbers = "https://a.org/" + "x" * 5000, [str(n) for n in range(1000, 1150)]
    first, second = translator.translate([f"open {url} now", "open " + " ".join(numbers)], beam=1)
    assert url in first
    assert sorted(re.findall(r"\d{4}", second)) == numbers


def test_what_could_not_be_kept_is_a_warning(monkeypatch):
    monkeypatch.setattr(keeping, "_interleaved", lambda between, *_: " ".join(between))
    (result,) = Translator(untrained(slots=True), "cpu").analyse(["open %s"])
    assert result.as_json()["warnings"] == ["placeholder %s was not kept"]


def test_a_number_is_written_out_only_in_its_own_words():
    conventions = Conventions(number_words={"2": ["two"], "3": ["three"]})
    keeper = keeping.Keeper(model := replace(untrained(slots=True), conventions=conventions))
    ((_, sentence),) = Translator(model, "cpu")._engine._cutter("open 2 files")
    texts = ["two files", "2 files", "three files", "22 files", "2 2 files"]
    sound = [not keeper.faults(keeper.attempt(sentence), text) for text in texts]
    assert sound == [True, True, False, False, False]


def test_a_network_that_loops_is_stopped_unless_the_source_loops_too():
    model = untrained(slots=True)
    model.network.decoder.output_bias[model.target.vocabulary.indices(["▁open"])] = 50
    plain, repeating = Translator(model, "cpu").translate(["the file", "sale sale sale sale"])
    assert "open " * 3 in plain and "open " * 4 + "open" not in plain
    assert "open " * 9 in repeating


def test_a_format_string_gains_no_percent_sign():
    keeper = keeping.Keeper(model := untrained(slots=True))

    def is_sound(source, text):
        ((_, sentence),) = Translator(model, "cpu")._engine._cutter(source)
        return not keeper.faults(keeper.attempt(sentence), text)

    assert not is_sound("open %u files", "%u % sichere Dateien")
    assert is_sound("open %u files", "%u Dateien") and is_sound("a percent", "ein %")


def test_trained_model_keeps_names_and_numbers_and_score_counts_them(model, tmp_path):
    sources = ["我要8915张星期三去Oslo的票。😀", "Ann Lee去 https://a.org/b 吗？", TEST[0][0]]
    references = ["8915 tickets to Oslo 😀", "Ann Lee at https://a.org/b ?", TEST[0][1]]
    out = bow("translate", model, "--json", stdin="\n".join(sources)).out
    first, second, third = map(json.loads, out.splitlines())
    assert {"8915", "Oslo", "😀"} <= set(first["target_words"]) & set(first["source_words"])
    assert "Ann Lee" in second["translation"] and third["translation"] == TEST[0][1]
    damaged = [first["translation"].replace("8915", "891"), second["translation"], TEST[0][1]]
    hyp, ref, src = map(write_lines, (tmp_path / n for n in "hrs"), (damaged, references, sources))
    (row,) = json.loads(bow("score", hyp, "--ref", ref, "--source", src, "--json").out)
    assert row["literals"]["number"] == {"count": 1, "kept": 0}
    assert row["literals"]["all"] == {"count": 3, "kept": pytest.approx(200 / 3)}
