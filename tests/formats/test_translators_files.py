"""Translators' files as pairs."""

import gzip
import json
import shutil
import subprocess
import zipfile

import openpyxl
import pytest
from commands import saved

from bow_fairseq.errors import UserError
from bow_fairseq.formats.corpus import Corpus
from bow_fairseq.formats.languages import Languages
from bow_fairseq.formats.reading import Reading

TMX = """<?xml version="1.0" encoding="{}"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en-US"/><body>
<tu><tuv xml:lang="de-DE"><seg><bpt i="2">&lt;i></bpt>Größe<ept i="2"/> und <ph x="1">%s</ph></seg></tuv>
<tuv xml:lang="EN-US"><note>No.</note><seg><ph x="1">%s</ph> &amp;
   <bpt i="2">&lt;i></bpt>size<ept i="2"/></seg></tuv>{}</tu>
<tu><tuv xml:lang="en-US"><seg>Alone</seg></tuv></tu>
</body></tmx>"""
TAGGED = ("<x1/> & <g2>size</g2>", "<g2>Größe</g2> und <x1/>")
FRENCH = '<tuv lang="fr"><seg>taille</seg></tuv>'
PO = r"""msgid ""
msgstr "Language: de\nContent-Type: text/plain; charset=ISO-8859-1\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"

msgctxt "menu"
msgid "_Open \"it\""
msgstr "Ö_ffnen"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d Datei"
msgstr[1] "%d Dateien"

#, fuzzy
msgid "Guess"
msgstr "Geraten"

msgid "Empty"
msgstr ""

#~ msgid "Old"
#~ msgstr "Alt"
"""
PAIRS = [("a cat", "eine Katze"), ("2 dogs", "=2 Hunde")]


def pairs_of(path, *languages, said=None):
    reading = Reading(
        languages=Languages(*languages), say=(said if said is not None else []).append
    )
    return list(Corpus.of(path, reading, path.parent).texts())


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_tmx_in_its_declared_encoding_with_its_tags(encoding, tmp_path):
    path = saved(tmp_path, gzip.compress(TMX.format(encoding, "").encode(encoding)), "a.TMX.gz")
    assert pairs_of(path) == pairs_of(path, "en", "de") == [TAGGED]
    assert Corpus.of(path, Reading(), tmp_path).languages.target == "de-DE"


def test_several_languages_are_listed_until_two_are_named(tmp_path):
    path = saved(tmp_path, TMX.format("UTF-8", FRENCH), "a.tmx")
    for languages in ((), ("en", "it")):
        with pytest.raises(UserError, match="(?i)de-DE, en-US, fr"):
            pairs_of(path, *languages)
    assert pairs_of(path, "fr", "de")[0][0] == "taille"


def test_no_entity_is_expanded_and_broken_xml_has_its_line(tmp_path):
    secret = saved(tmp_path, "SECRET", "secret")
    declared = f'<!DOCTYPE tmx [<!ENTITY a SYSTEM "{secret.as_uri()}"><!ENTITY b "BIG">]>'
    text = TMX.format("UTF-8", "").replace('<!DOCTYPE tmx SYSTEM "tmx14.dtd">', declared)
    (pair,) = pairs_of(saved(tmp_path, text.replace("und", "&a;&b;"), "a.tmx"))
    assert "SECRET" not in str(pair) and "BIG" not in str(pair)
    for content, cause in (
        (text[:-9], "line 8"),
        ("<tmx>" + "<a>" * 300, "depth"),
        ("<html/>", "<tmx>"),
    ):
        with pytest.raises(UserError, match=cause):
            pairs_of(saved(tmp_path, content, "b.tmx"))


def test_a_large_tmx_streams(tmp_path):
    unit = '<tu><tuv xml:lang="en"><seg>a</seg></tuv><tuv xml:lang="de"><seg>b</seg></tuv></tu>'
    path = saved(tmp_path, f'<tmx><header srclang="en"/><body>{unit * 3000}</body></tmx>', "a.tmx")
    from bow_fairseq.formats.xml_reading import streamed

    assert max(each.getparent().index(each) for each in streamed(path, ["tmx"], ["tu"])) == 1
    assert len(pairs_of(path)) == 3000


def test_xliff_gives_only_finished_units(tmp_path):
    units = [
        ("", "a", "final"),
        (' translate="no"', "b", "final"),
        ("", "c", "needs-review-translation"),
    ]
    body = "".join(
        f'<trans-unit id="{text}"{flag}><source>{text}</source><target state="{state}">{text.upper()}</target>'
        "<alt-trans><target>no</target></alt-trans></trans-unit>"
        for flag, text, state in units
    )
    old = f'<xliff version="1.2"><file source-language="en" target-language="de"><body>{body}</body></file></xliff>'
    new = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de"><file><unit>
    <segment><source>a</source><target>A</target></segment><segment><source>b</source></segment>
    <segment state="initial"><source>c</source><target>C</target></segment></unit></file></xliff>"""
    for text in (old, new):
        assert pairs_of(saved(tmp_path, text, "a.xlf")) == [("a", "A")]
        assert pairs_of(tmp_path / "a.xlf", "de", "en") == [("A", "a")]


def test_po_and_its_mo_give_their_finished_entries(tmp_path):
    path = saved(tmp_path, PO.replace("\n", "\r\n").encode("latin-1"), "de.po")
    expected = [('Open "it"', "Öffnen"), ("%d file", "%d Datei"), ("%d files", "%d Dateien")]
    assert pairs_of(path) == expected
    subprocess.run(
        [shutil.which("msgfmt") or pytest.skip("needs gettext"), path, "-o", tmp_path / "de.mo"],
        check=True,
    )
    assert sorted(pairs_of(tmp_path / "de.mo")) == sorted(expected[:2])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('msgid "a"\nmsgstr "b', 2),
        ('\n\nmsgid "a"\n', 3),
        ('msgid "a"\nmsgid "b"\nmsgstr ""', 2),
        ("a\tb", 1),
    ],
)
def test_broken_po_is_refused_with_its_line(text, line, tmp_path):
    with pytest.raises(UserError, match=f"a.po, line {line}:"):
        pairs_of(saved(tmp_path, text, "a.po"))


def test_a_folder_stands_for_its_files_in_the_languages_named(tmp_path):
    for language in ("de", "fr"):
        (tmp_path / "po" / language).mkdir(parents=True)
        saved(
            tmp_path / "po" / language,
            PO.replace("Language: de", f"Language: {language}").encode("latin-1"),
            "a.po",
        )
    saved(tmp_path / "po", "not pairs", "README")
    (tmp_path / "po" / "link.po").symlink_to("de/a.po")
    with pytest.raises(UserError, match="to de, but .* to fr"):
        pairs_of(tmp_path / "po")
    said = []
    corpus = Corpus.of(
        tmp_path / "po", Reading(languages=Languages("en", "de"), say=said.append), tmp_path
    )
    assert len(list(corpus.counted(said.append))) == 3
    assert "1 file(s) in other languages" in said[0] and said[1].endswith("de/a.po: 3 pairs")


def test_spreadsheets_with_a_title_and_language_columns(tmp_path):
    rows = [
        ["Strings"],
        [],
        ["id", "French", "German", "English"],
        *([n, "x", t, s] for n, (s, t) in enumerate(PAIRS)),
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["C5"].data_type = "s"
    book.save(tmp_path / "a.xlsx")
    cells = "".join(
        "<table:table-row>"
        + "".join(
            f'<table:table-cell office:value-type="string"><text:p>{c}</text:p></table:table-cell>'
            for c in row or [""]
        )
        + "</table:table-row>"
        for row in rows
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="A">{cells}</table:table></office:document-content>',
        )
    for name in ("a.xlsx", "a.ods"):
        assert pairs_of(tmp_path / name, "en", "de") == PAIRS
        with pytest.raises(UserError, match="de, en, fr"):
            pairs_of(tmp_path / name)
    book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="stray"):
        pairs_of(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    "form",
    [
        lambda s, t: [s, t],
        lambda s, t: {"target": t, "n": 1, "source": s},
        lambda s, t: {"translation": {"de": t, "en": s}},
    ],
)
def test_json_lines(form, tmp_path):
    text = "".join(f"{json.dumps(form(*pair))}\n" for pair in PAIRS)
    assert pairs_of(saved(tmp_path, text, "a.jsonl"), "en", "de") == PAIRS
    with pytest.raises(UserError, match="line 3"):
        pairs_of(saved(tmp_path, text + '{"cut', "a.jsonl"))


def test_tbx_gives_each_term_its_preferred_translation(tmp_path):
    def tig(term, status=""):
        return f'<tig><term>{term}</term><termNote type="administrativeStatus">{status}</termNote></tig>'

    german = tig("Akte", "deprecatedTerm") + tig("File") + tig("Datei", "preferredTerm-admn-sts")
    entry = f'<langSet xml:lang="de">{german}</langSet><langSet xml:lang="en">{tig("file")}{tig("document")}</langSet>'
    path = saved(
        tmp_path,
        f'<martif xml:lang="en"><text><body><termEntry>{entry}</termEntry></body></text></martif>',
        "a.tbx",
    )
    assert pairs_of(path) == [("file", "Datei"), ("document", "Datei")]
