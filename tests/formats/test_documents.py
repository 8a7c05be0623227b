"""Documents that come back in their own format. Here a translation is its source in capitals."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from commands import bow, refusal, saved
from conftest import TEST
from lxml import etree
from markdown_it import MarkdownIt

from bow_fairseq.errors import UserError
from bow_fairseq.formats.kinds import drafter_of
from bow_fairseq.formats.languages import Languages
from bow_fairseq.formats.reading import Reading
from bow_fairseq.text.literals import find_literals
from bow_fairseq.text.slots import replaced

POT = r"""# A comment
#, fuzzy
msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#: a.c:1
msgctxt "menu"
msgid "_Open"
msgstr ""

#, c-format
msgid "one file in %s"
msgid_plural "%d files in %s"
msgstr[0] ""
msgstr[1] ""

#| msgid "older"
msgid ""
"  -a      use max_len, and go on for as long as there is\n"
"any text left\n"
msgstr ""

msgid "Done"
msgstr "Kept"

#~ msgid "Old"
#~ msgstr ""
"""


def capitals(text):
    literals = find_literals(text)
    return replaced(text.upper(), literals, [each.text for each in literals])


def through(name, content, translate=capitals, languages=("en", "ru")):
    content = content.encode() if isinstance(content, str) else content
    draft = drafter_of(Path(name))(content, name, Reading(languages=Languages(*languages)))
    return draft, draft.filled(list(map(translate, draft.texts)))


def accepted_by_gettext(content):
    program = shutil.which("msgfmt") or pytest.skip("needs gettext")
    done = subprocess.run(
        [program, "--check-format", "--use-fuzzy", "-o-", "-"], input=content, capture_output=True
    )
    return done.returncode == 0 or pytest.fail(done.stderr.decode())


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_po_has_only_its_empty_entries_filled(line_end):
    source = POT.replace('msgid "one file in %s"', 'msgid "%d file in %s"').replace("\n", line_end)
    draft, (content, unfilled) = through("a.pot", source)
    text = content.decode().replace(line_end, "⏎")
    assert "\n" not in text and "\r" not in text and not unfilled
    assert draft.known == [(25, "Done", "Kept")] and draft.texts[0] == "Open"
    assert '#: a.c:1⏎#, fuzzy⏎msgctxt "menu"⏎msgid "_Open"⏎msgstr "_OPEN"⏎' in text
    assert "#, fuzzy, c-format" in text and "nplurals=3" in text and "Language: ru" in text
    assert 'msgstr[0] "%d FILE IN %s"⏎msgstr[1] "%d FILES IN %s"⏎msgstr[2] "%d FILES' in text
    assert "use max_len, and go on for as long as there is any text left" in draft.texts
    assert '#, fuzzy⏎#| msgid "older"' in text and '"  -a      USE max_len' in text
    assert text.endswith('⏎⏎msgid "Done"⏎msgstr "Kept"⏎⏎#~ msgid "Old"⏎#~ msgstr ""⏎')
    assert accepted_by_gettext(content)


def test_po_plurals_and_formats_never_break_a_program():
    assert b'msgstr[0] "%d FILES IN %s"' in through("a.po", POT)[1].content  # also for 21
    assert b'msgstr[0] "ONE FILE IN %s"' in through("a.po", POT, languages=("en", "de"))[1].content
    content, unfilled = through("a.po", POT, lambda text: f'{text} 100% "\\ я')[1]
    assert unfilled == [14] and accepted_by_gettext(content)
    with pytest.raises(UserError, match="no Plural-Forms"):
        through("a.po", POT, languages=())


def test_po_keeps_its_encoding_while_that_holds_the_translations():
    source = POT.replace("CHARSET", "ISO-8859-1").replace("Kept", "Größe").encode("latin-1")
    assert "Größe".encode("latin-1") in through("a.po", source)[1].content
    content = through("a.po", source, lambda text: f"{text} 文")[1].content
    assert (
        "Größe".encode() in content and b"charset=UTF-8" in content and accepted_by_gettext(content)
    )


def test_xliff_1_keeps_tags_and_leaves_the_rest_alone():
    units = """<trans-unit id="1"><source>a <g id="1">b <x id="2"/></g> <ph id="3">%s</ph> &lt;c></source><note>n</note></trans-unit>
<group translate="no"><trans-unit id="2"><source>d</source></trans-unit></group>
<trans-unit id="3"><source>e</source><target state="needs-translation">own</target></trans-unit>
<trans-unit id="4"><source>f</source><target state="new">f</target></trans-unit>"""
    source = f'<?xml version="1.0"?>\r\n<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en"><body>{units}</body></file></xliff>\r\n'
    text = through("a.xlf", source)[1].content.decode()
    state = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'
    assert (
        f'</source>{state}A <g id="1">B <x id="2"/></g> <ph id="3">%s</ph> &lt;C&gt;</target><note>'
        in text
    )
    assert f"{state}F<" in text and text.count("<target") == 3 and ">own<" in text
    assert text.startswith('<?xml version="1.0"?>\r\n') and 'target-language="ru"' in text
    with pytest.raises(UserError, match="from en to an unnamed language, and the model from de"):
        through("a.xlf", source, languages=("de", "ru"))


def test_xliff_2_places_its_tags_and_refuses_wrong_ones():
    segment = '<source><pc id="1">a</pc> <sc id="2"/>b<ec startRef="2"/><mrk id="m" translate="no">c</mrk></source>'
    source = f'<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en"><file><unit>\n<segment>{segment}</segment></unit></file></xliff>'
    draft, filled = through("a.xliff", source, lambda _: "<x3/><g2>B\x0b</g2> <g1>A</g1>")
    assert draft.texts == ["<g1>a</g1> <g2>b</g2><x3/>"]
    assert (
        b'<target><mrk id="m" translate="no">c</mrk><sc id="2"/>B <ec startRef="2"/> <pc id="1">A</pc></target>'
        in filled.content
    )
    assert (
        etree.fromstring(filled.content).get("trgLang") == "ru"
        and b"needs-review" in filled.content
    )
    for wrong in ("<g1>A</g1>", "<x3/><g1><g2></g1></g2>", "<x3/></g1><g1><g2></g2>"):
        assert through("a.xliff", source, lambda _, text=wrong: text)[1].unfilled == [2]


def test_subtitles_keep_times_and_styling_and_a_sentence_is_whole():
    source = (
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>when the night\ncomes to town,</i>\n\n"
        "2\n00:00:02,100 --> 00:00:03,000\n<i>we all go home.</i>\n\n"
        "3\n00:00:09,000 --> 00:00:10,000\n- go <b>now</b> then?\n- yes.\n\n4\n00:00:11,000 --> 00:00:12,000\n♪ ♪\n"
    ).replace("\n", "\r\n")
    draft, filled = through("a.srt", source.encode("utf-16"))
    assert draft.texts == [
        "when the night comes to town, we all go home.",
        "go <g1>now</g1> then?",
        "yes.",
    ]
    assert filled.content.decode("utf-16") == re.sub(
        r"(?<![<\\a])(?<!</)\b[a-z]+\b", lambda m: m[0].upper(), source
    )
    with pytest.raises(UserError, match="a.srt, line 7"):
        through(
            "a.srt", source.replace("02,100 -->", "02 ->").replace("\r\n2\r\n", "\r\n\r\n2\r\n")
        )


def test_webvtt_keeps_notes_and_voices_and_text_stays_text():
    source = "WEBVTT\n\nNOTE a note\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v Ann>tom &amp; jerry.\n"
    draft, filled = through("a.vtt", source, lambda text: f"{text} <b> -->")
    assert draft.texts == ["tom & jerry."]
    assert filled.content.decode() == source.replace("jerry.", "jerry. &lt;b&gt; →")


def test_html_keeps_all_but_its_text():
    source = """<!doctype html><html lang="en"><head><meta charset="latin-1"><title>hi</title><style>p { a: b }</style>
<body><P class=x>one <a href='u?a&b'>two</a>
   three<br>four <code>f(<b>x</b>)</code> &lt;five&gt;<ul><li><em>six</em> <li translate="no">seven</ul><!-- c --><pre>p</pre>é"""
    draft, filled = through(
        "a.html", source.encode("latin-1"), lambda text: capitals(text).replace("HI", "я<script>")
    )
    assert draft.texts == ["hi", "one <g1>two</g1> three<x2/>four <x3/> <five>", "six", "é"]
    expected = re.sub(r"one|two|three|four|five|six|é", lambda m: m[0].upper(), source)
    expected = (
        expected.replace("\n   THREE", " THREE")
        .replace('"en"', '"ru"')
        .replace(">hi<", ">&#1103;&lt;script&gt;<")
    )
    assert filled.content.decode("latin-1") == expected


MARKDOWN = """---
title: kept
---
# one `code` ##

> two *three* and [four](http://a/b_(c) "t") wrapped
> over **lines**, max_len ![alt](i.png)

- [ ] five \\* [ref]

| six | seven \\| eight |
| --- | --- |
| nine | `a` |

```sh
kept
```

[ref]: http://kept
"""


def test_markdown_keeps_structure_code_and_links():
    draft, filled = through("a.md", MARKDOWN)
    assert (
        draft.texts[1]
        == "two <g1>three</g1> and <g2>four</g2> wrapped over <g3>lines</g3>, max_len <x4/>"
    )
    words = "one|two|three|and|four|wrapped|over|lines|five|six|seven|eight|nine"
    assert filled.content.decode() == re.sub(words, lambda m: m[0].upper(), MARKDOWN).replace(
        "\n> OVER", " OVER"
    )


@pytest.mark.parametrize("added", ["# ", "- ", "1. ", "> ", "*a* <b> [c](d) `e` | _f_ &amp; \\"])
def test_a_translation_written_into_markdown_stays_text(added):
    def tags(text):
        return re.findall(r"</?\w+", MarkdownIt().enable("table").render(text))

    assert tags(through("a.md", MARKDOWN, lambda text: added + text)[1].content.decode()) == tags(
        MARKDOWN
    )


def test_command_uses_the_files_own_entries_and_leaves_no_broken_output(model, tmp_path):
    text = f'msgctxt "a"\nmsgid "{TEST[0][0]}"\nmsgstr "Own."\n\nmsgid "{TEST[0][0]}"\nmsgstr ""\n\n#, c-format\nmsgid "%s {TEST[1][0]}"\nmsgstr ""\n'
    bow("translate", model, "-i", saved(tmp_path, text, "a.po"), "-o", tmp_path / "b.po")
    content = (tmp_path / "b.po").read_bytes()
    assert content.count(b'msgstr "Own."') == 2 == content.count(b"fuzzy") and accepted_by_gettext(
        content
    )
    for source, output, cause in (
        (text[:-3], "c.po", "line 10"),
        (text, "c.xlf", "another suffix"),
    ):
        failed = bow(
            "translate",
            model,
            "-i",
            saved(tmp_path, source, "a.po"),
            "-o",
            tmp_path / output,
            check=False,
        )
        assert cause in refusal(failed) and not (tmp_path / output).exists()
