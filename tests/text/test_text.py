import gzip
from pathlib import Path

import pytest
from conftest import TRAINING
from hypothesis import example, given
from hypothesis import strategies as st

from bow_fairseq.errors import UserError
from bow_fairseq.files.reading import LONGEST_LINE, read_lines
from bow_fairseq.files.streaming import WINDOW_LINES, windows
from bow_fairseq.formats.nist import _parse, read_versions
from bow_fairseq.formats.pairs import read_pairs
from bow_fairseq.text.scripts import bleu_tokenizer_for
from bow_fairseq.text.sentences import join_parts, split_line
from bow_fairseq.text.subwords import Subwords
from bow_fairseq.text.tokenizer import Tokenizer
from bow_fairseq.text.vocabulary import Vocabulary

LINES = ["你好，世界！", "", "two </s> <pad> men\u2028here\x85too"]
TEXT = "\n".join(LINES)


def saved(folder, content, name="text"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("plain", TEXT + "\n", "utf-8"),
        ("no-last-newline", TEXT, "utf-8"),
        ("bom-crlf", "\ufeff" + TEXT.replace("\n", "\r\n") + "\r\n", "utf-8"),
        ("stray-cr", TEXT.replace("two ", "two\r"), "utf-8"),
        ("text.gz", gzip.compress(TEXT.encode(), mtime=0), "utf-8"),
        ("wide", TEXT.encode("utf-16"), "utf-16"),
        ("chinese", TEXT.encode("gb18030"), "gb18030"),
    ],
    ids=lambda value: "" if len(value) > 15 else None,
)
def test_files_as_people_save_them_read_the_same(name, content, encoding, tmp_path):
    assert list(read_lines(saved(tmp_path, content, name), encoding)) == LINES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gb", b"fine\n" * 9000 + "你好".encode("gb18030"), "gb, line 9001: this is not utf-8"),
        ("wide", "ab\n".encode("utf-16"), "wide, line 1: this is not utf-8"),
        ("wide", "ab\n".encode("utf-16-le"), "wide, line 1: this is not utf-8"),
        ("mac", "a\rb\rc\r", "CR alone"),
        ("cut.gz", gzip.compress(b"abc\n" * 99)[:-9], "cannot read"),
        ("long", "a\n" + "b" * (LONGEST_LINE + 1), "long, line 2: over 1,000,000"),
    ],
    ids=range(6),
)
def test_unreadable_files_are_refused_by_name(name, content, message, tmp_path):
    with pytest.raises(UserError, match=message):
        list(read_lines(saved(tmp_path, content, name)))


def test_pairs_come_from_two_files_or_a_tsv(tmp_path):
    files = [saved(tmp_path, 'a \n\n"b\n', "source"), saved(tmp_path, "x\n\ny", "target")]
    tsv = saved(tmp_path, 'a \tx\n\n"b\ty\t\n')
    assert list(read_pairs(files)) == list(read_pairs([tsv])) == [("a", "x"), ("", ""), ('"b', "y")]
    with pytest.raises(UserError, match="line 2: .* found 3 column"):
        list(read_pairs([saved(tmp_path, "a\tx\nb\ty\tz\n")]))
    with pytest.raises(UserError, match="source has 3 lines but .*text has 5"):
        list(read_pairs([files[0], saved(tmp_path, "x\n" * 5)]))


@pytest.fixture(scope="module")
def subwords():
    lines = [text for pair in TRAINING[:200] for text in pair] + ["a\u00a0b\u3000c\td </s>"] * 20
    return Subwords.learn(lines, 50_000, exact=True)  # far more than this corpus allows


@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(" ▁\ufdd0_0a\t\u00a0")))
@example("，！（）ﬁ① 𠀀  </s> <pad> <0x41> <U+00A0> a\u00a0b\u3000c\td ")
@example("\ufdd0_▁\ufdd00")
def test_target_subwords_give_any_text_back_through_fairseqs_tokens(subwords, text):
    tokens = " ".join(subwords.split(text)).split()
    assert set(tokens) <= set(subwords.tokens[4:])
    assert subwords.join(tokens) == text


def test_subwords_learn_from_very_long_lines():
    assert "▁zebra" in Subwords.learn(["zebra " * 1000], 20, exact=True).tokens


def test_tokens_group_into_words(subwords):
    tokenizer = Tokenizer(Vocabulary([]), subwords)
    words = tokenizer.words(tokenizer.split("Tokyoite taxis, 𠀀𠀁."))
    assert [word.text for word in words] == ["Tokyoite", "taxis", ",", "𠀀", "𠀁", "."]
    assert tokenizer.join(["a", "<0x0A>", "b"]) == "a b"


@given(st.text("ab .,!。你\t", max_size=200), st.integers(1, 30))
def test_parts_fit_and_lose_no_character(line, limit):
    parts = split_line(line, len, limit)
    assert all(len(part) <= 2 * limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(line.split())


def test_long_lines_break_at_sentences_then_clauses():
    line = "他说：“好。”It cost 3.5 e.g. here. One two three, four five six"
    parts = ["他说：“好。”", "It cost 3.5 e.g. here.", "One two three,", "four five six"]
    assert split_line(line, len, 12) == parts
    assert split_line(line, len, len(line)) == [line]
    assert join_parts(["好。", "好。", "", "A.", "B."]) == "好。好。A. B."


def test_windows_are_bounded_and_close_at_a_pause():
    assert list(windows(["a", None, None, "b", "c"])) == [["a"], ["b", "c"]]
    assert [len(w) for w in windows(["a"] * (WINDOW_LINES + 1))] == [WINDOW_LINES, 1]
    assert [len(w) for w in windows(["a" * 300_000] * 3)] == [2, 1]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("He is called 王 by all his friends.", "13a"),
        ("请参阅 :func:`os.path.join` 函数。", "zh"),
        ("これは日本語の文です。", "char"),
    ],
)
def test_bleu_tokenizer_follows_the_script(text, name):
    assert bleu_tokenizer_for([text]) == name


SGML = """<refset setid=mt02 srclang="Chinese">
<DOC docid="d1" sysid="A"><p><seg id=1> AT&T &amp; a < b </seg></p>
<seg id=2>two
lines</seg></DOC>
<DOC docid="d1" sysid="B"><seg id=2>2</seg><seg id=1>1</seg></DOC></refset>"""
XML = """<?xml version="1.0"?><!DOCTYPE mteval [<!ENTITY big "expanded">]><mteval>
<refset refid="A"><doc docid="d1"><!-- <seg id="9">no</seg> -->
<seg id="1">&#x4F60;&lt;&big;</seg><seg id="2"/></doc></refset>
<refset refid="B"><doc docid="d1"><seg id="1"><![CDATA[</seg>&amp;]]></seg></doc></refset></mteval>"""


def test_nist_sets_are_read_in_both_forms(tmp_path):
    one, two = ("d1", "1"), ("d1", "2")
    assert read_versions(saved(tmp_path, SGML)) == [
        {one: "AT&T & a < b", two: "two lines"},
        {one: "1", two: "2"},
    ]
    assert read_versions(saved(tmp_path, XML)) == [{one: "你<&big;", two: ""}, {one: "</seg>&amp;"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SGML.replace("lines</seg>", "lines"), "line 4: </DOC> is out of place"),
        (SGML.replace('"B"', '"A"'), "line 5: segment 2 of document d1 comes twice"),
        (SGML[:-20], "never closed"),
        (SGML.replace("lines</seg>", "lines</ſeg>"), "line 4: </DOC> is out of place"),
    ],
    ids=range(4),
)
def test_broken_nist_sets_are_refused_with_the_line(text, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read_versions(saved(tmp_path, text))


@given(st.integers(0, len(SGML) - 1))
def test_a_nist_set_cut_anywhere_is_refused(length):
    with pytest.raises(UserError):
        _parse(SGML[:length], Path("set.sgm"), "refset")


SCRAPS = [
    "<seg>",
    "</seg>",
    "<doc ",
    "</doc>",
    "<refset>",
    "<!--",
    "<![CDATA[",
    "]]>",
    "&#",
    "/>",
    '"',
]


@given(
    st.lists(
        st.tuples(
            st.integers(0, len(SGML)),
            st.integers(0, 9),
            st.sampled_from(SCRAPS) | st.text(max_size=3),
        ),
        max_size=3,
    )
)
def test_a_spoiled_nist_set_is_read_or_refused_with_its_line(changes):
    text = SGML
    for place, removed, added in changes:
        text = text[:place] + added + text[place + removed :]
    try:
        versions = _parse(text, Path("set.sgm"), "refset")
    except UserError as error:
        assert str(error).startswith("set.sgm, line ")
    else:
        segments = [segment for version in versions for segment in version.values()]
        assert 0 < len(segments) <= text.lower().count("<seg") and "\n" not in "".join(segments)


@pytest.mark.parametrize(
    ("content", "pairs"),
    [
        ('"a"\t"x"\n"b"\t"y"\n', [("a", "x"), ("b", "y")]),
        ('a\t"x, y"\nb\tz\n', [("a", "x, y"), ("b", "z")]),
        ('a\t"say ""x"""\nb\ty, z\n', [("a", 'say "x"'), ("b", "y, z")]),
        ('a\t"Go."\nb\ty, z\n', [("a", '"Go."'), ("b", "y, z")]),
        ('a\t"Go."\nb\tsay "x"\n', [("a", '"Go."'), ("b", 'say "x"')]),
    ],
)
def test_a_spreadsheets_quotes_are_removed_and_the_texts_own_kept(content, pairs, tmp_path):
    assert list(read_pairs([saved(tmp_path, content)])) == pairs
