import pytest
from commands import saved

from bow_fairseq.formats.glossaries import read_glossary
from bow_fairseq.formats.reading import Reading
from bow_fairseq.memory.glossary import Glossary, is_used
from bow_fairseq.text.literals import find_literals
from bow_fairseq.text.tokenizer import Tokenizer
from bow_fairseq.text.vocabulary import Vocabulary

WORDS = Tokenizer(
    Vocabulary(["house", "houses", "table", "tables", "chair", "chairs", "count", "county"]), None
)
ENTRIES = [
    ("tree", "Baum"), ("family tree", "Stammbaum"), ("tree view", "Baumansicht"), ("s", "Sekunde"),
    ("count", "Anzahl"), ("Gramps", ""), ("Windows 11", "Windows 11"), ("银行", "bank"),
    ("file", "Akte"), ("FILE", "Datei"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("A Family  Tree view, a tree.", [("Family  Tree", "Stammbaum"), ("tree", "Baum")]),
        ("Trees in the street of a county", [("Trees", "Baum")]),
        ("%s in tree.txt or --tree", []),
        ("Gramps on Windows 11", [("Gramps", None), ("Windows 11", None)]),
        ("去银行吧", [("银行", "bank")]),
        ("file", [("file", "Datei")]),
    ],
)
def test_terms_are_whole_words_and_the_longest_wins(text, terms):
    found = Glossary(ENTRIES, WORDS).terms_in(text, find_literals(text))
    assert [(term.literal.text, term.translation) for term in found] == terms


@pytest.mark.parametrize(
    ("translation", "text", "used"),
    [
        ("Buch", "Zwei Bücher", True),
        ("Fundstelle", "der Quellenfundstellen", True),
        ("neue Datei", "in einer neuen Datei", True),
        ("Ort", "Geburtsort", True),
        ("Ort", "Sortieren", False),
        ("Stammbaum", "Der Baum", False),
        ("银行", "去银行", True),
    ],
)
def test_a_translation_counts_when_inflected_or_in_a_compound(translation, text, used):
    assert is_used(translation, text) == used


@pytest.mark.parametrize("name", ["terms.tsv", "terms.csv"])
@pytest.mark.parametrize("heading", ["", "source|target\r\n"])
def test_a_term_may_stand_alone_on_its_line(name, heading, tmp_path):
    text = f"\ufeff{heading}Gramps\r\ntree|Baum\r\nGEDCOM|\r\n".replace("|", "\t;"["csv" in name])
    entries = read_glossary(saved(tmp_path, text, name), Reading(), tmp_path)
    assert entries == [("Gramps", ""), ("tree", "Baum"), ("GEDCOM", "")]
