from pathlib import Path

import pytest
from commands import saved
from hypothesis import given
from hypothesis import strategies as st

from bow_fairseq.errors import UserError
from bow_fairseq.formats.documents import Document
from bow_fairseq.formats.nist import read_sets, write_set


def read_versions(path):
    return Document.open(path).versions("refset")


def _parse(text, path):
    return [version for versions in read_sets(text, path).values() for version in versions]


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
        _parse(SGML[:length], Path("set.sgm"))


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
        versions = _parse(text, Path("set.sgm"))
    except UserError as error:
        assert str(error).startswith("set.sgm, line ")
    else:
        segments = [segment for version in versions for segment in version.values()]
        assert 0 < len(segments) <= text.lower().count("<seg") and "\n" not in "".join(segments)


def test_a_written_set_reads_back():
    segments = {('a&"b', "1"): "x < </seg> &amp; y", ('a&"b', "2"): "", ("c", "1"): "z"}
    text = "\n".join(write_set(segments, segments.values()))
    assert read_sets(text, Path("set")) == {"tstset": [segments]}
