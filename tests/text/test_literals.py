import pytest

from bow_fairseq.text.literals import find_literals, takes_next_argument
from bow_fairseq.text.numbers import forms_of, same_number
from bow_fairseq.training.habits import learn_conventions
from bow_fairseq.training.plan import Effort
from bow_fairseq.training.tokenizing import learn_tokenizers

FOUND = {
    "placeholder": """%s %d %-10s %+05.2f %lld %zu %#x %1$s %2$.*3$f %*s %% %1 %L2 %1% {0} {} {name}
        {0:>10.2f} {x!r} ${name} $NAME $(ARG1) $name$ %(name)s %(n)05d {{name}} %{n} %PRODUCTNAME
        %<PRIu64> %@ %Y""",
    "url": "https://a.org/b?c=d&e=%20#f www.a.org/x_(y) first.last+x@mail.example.org",
    "option": "--dry-run --no-2 -v -nostdlib",
    "code": r"/etc/fstab ~/.config/a ../x/y.c C:\Temp\a.txt docs/a.md a.txt max_len __init__ getLen f() `a+b`",
    "tag": '<b> </foo> <br/> <x\tid="a>b"\t/> <!--c-->',
    "entity": "&amp; &#8217; &#x2014;",
    "emoji": "😀 👍🏽 👩‍👩‍👧 🇩🇪 1️⃣ ❤️ 🎉🎉",
    "sign": "→ ***** ≤",
    "number": "8915 1,000.5 1.000,5 3.14.1 3万5千",
}
CASES = [(k, t.strip()) for k, texts in FOUND.items() for t in texts.split(" ") if t.strip()]


@pytest.mark.parametrize("frame", ["{}", "Open {} now", "Open ({}).", "打开{}吧。"])
def test_each_literal_is_found_whole(frame):
    for kind, text in CASES:
        if frame[0] != "打" or not (text.startswith("-") and text[1] != "-"):
            line = frame.format(text)
            assert find_literals(line) == [(kind, text, line.index(text))], line


@pytest.mark.parametrize(
    "text",
    [
        "50% off", "100 % der Fälle", "20% d'entre eux", "a 5%ige Lösung", "costs $5 or US$ 3",
        "and/or km/h", "Ein-/Ausgabe", "Ein- und -ausgang", "wait--what", "„slow“-Schild",
        "<file> or <no name>", "a < b > c", "Q&A; R & D", "e.g. U.S.", "MP3", "`quoted' and `so'",
        "{two words}",
    ],
)  # fmt: skip
def test_plain_text_has_none_but_its_numbers(text):
    assert {literal.kind for literal in find_literals(text)} <= {"number"}


def test_a_tag_of_any_name_counts_if_its_line_closes_it():
    assert [each.text for each in find_literals("<file>a</file> <dir>")] == ["<file>", "</file>"]
    assert [each.text for each in find_literals("<file>a", {"file"})] == ["<file>"]


def test_only_unnumbered_placeholders_take_the_next_argument():
    literals = find_literals("%s %5d %.2f %05d {} {:d} %1$s %(a)s %1 {0} {a} %% %NAME $X")
    assert list(map(takes_next_argument, literals)) == [True] * 6 + [False] * 8


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("1,000.5", "1.000,5", True), ("3万", "30,000", True), ("1.5亿", "150,000,000", True),
        ("3万5", "35000", True), ("1亿2千万", "120000000", True), ("６", "6", True),
        ("8915", "8,915", True), ("8915", "8,951", False), ("8915", "891", False),
        ("1.5", "15", False), ("1,000", "1", False), ("3.1.4", "3,1,4", False),
    ],
)  # fmt: skip
def test_numbers_are_compared_by_value(first, second, same):
    assert same_number(first, second) == same_number(second, first) == same


@pytest.mark.parametrize(
    ("number", "swaps", "forms"),
    [
        ("1,000.5", True, (None, "1.000,5")), ("1,000.5", False, ("1,000.5", None)),
        ("2.5", True, ("2.5", "2,5")), ("3.14.1", True, ("3.14.1", None)),
        ("3万", False, (None, "30,000")), ("8915", True, ("8915", None)),
    ],
)  # fmt: skip
def test_forms_of_a_number(number, swaps, forms):
    assert forms_of(number, swaps, has_units=False) == forms


@pytest.mark.parametrize("kept", [True, False])
def test_a_strange_name_is_a_literal_if_the_corpus_keeps_its_like(kept):
    names = [f"X{first}{second}q" for first in "abcd" for second in "wxyz"]
    pairs = [(f"we ask {name} now", f"wir fragen {name if kept else 'ihn'}") for name in names]
    conventions = learn_conventions(pairs, "abcdefghijklmnopqrstuvwxyz")
    source, _ = learn_tokenizers(pairs, len(pairs), Effort(None, None), conventions)
    found = conventions.literals_in("Zyxwa, we ask Qwyzxa Now", source)
    assert [each.text for each in found] == ["Qwyzxa"] * kept
