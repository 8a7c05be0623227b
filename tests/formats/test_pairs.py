import csv
import io
import os
import threading

import pytest
from commands import saved
from hypothesis import given
from hypothesis import strategies as st

from bow_fairseq.errors import UserError
from bow_fairseq.formats.corpus import Corpus
from bow_fairseq.formats.pairs import numbered_pairs, read_pairs
from bow_fairseq.formats.reading import Reading

PAIRS = [("Ein Hund läuft.", "A dog runs."), ("Ja, gern!", 'Say "yes", please.'), ("Nein", "No")]
ROWS = "".join(f"{source}\t{target}\n" for source, target in PAIRS)


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def test_pairs_come_from_two_files_or_a_tsv(tmp_path):
    files = [saved(tmp_path, 'a \n\n"b\n', "source"), saved(tmp_path, "x\n\ny", "target")]
    tsv = saved(tmp_path, 'a \tx\n\n"b\ty\t\n')
    assert list(read_pairs(files)) == list(read_pairs([tsv])) == [("a", "x"), ("", ""), ('"b', "y")]
    with pytest.raises(UserError, match="line 2: .* found 3 column"):
        list(read_pairs([saved(tmp_path, "a\tx\nb\ty\tz\n")]))
    with pytest.raises(UserError, match="source has 3 lines but .*text has 5"):
        list(read_pairs([files[0], saved(tmp_path, "x\n" * 5)]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("header", "source\ttarget\n" + ROWS),
        ("codes", "de-DE\ten_US\n" + ROWS),
        ("names", "Deutsch\tEnglish (UK)\n" + ROWS),
        ("title", "My corpus\n\nGerman\tEnglish\n" + ROWS),
        ("only-a-title", "My corpus\n" + ROWS),
        ("credit", ROWS.replace("\n", "\tCC-BY 2.0 (France)\n")),
        ("ids", "".join(f"{n}\t{s}\t{n + 9}\t{t}\n" for n, (s, t) in enumerate(PAIRS))),
        ("keys", "".join(f"menu.item_{n}\t{s}\t{t}\n" for n, (s, t) in enumerate(PAIRS))),
        ("named", written([("Note", "Target", "Source"), *(("a b", t, s) for s, t in PAIRS)], delimiter="\t")),
        ("excel.txt", written(PAIRS, delimiter="\t").encode("utf-16")),
        ("all-quoted", written(PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL)),
        ("wrapped", written([(s.replace(" ", "\n"), t) for s, t in PAIRS], delimiter="\t")),
        ("commas.csv", written([("de", "en"), *PAIRS])),
        ("semicolons.CSV", written(PAIRS, delimiter=";")),
    ],
    ids=lambda value: "" if len(value) > 15 else None,
)  # fmt: skip
def test_tables_as_people_save_them_give_the_same_pairs(name, content, tmp_path):
    assert list(read_pairs([saved(tmp_path, content, name)])) == PAIRS


def test_what_is_skipped_is_said_and_lines_keep_their_numbers(tmp_path):
    said, path = [], saved(tmp_path, "de\ten\tnote\n" + ROWS.replace("\n", "\tok\n"))
    assert [line for line, _, _ in numbered_pairs([path], Reading(say=said.append))] == [2, 3, 4]
    assert "line 1 ends a title or header" in said[0] and "column 1 is read as" in said[1]


@pytest.mark.parametrize(
    ("content", "pairs"),
    [
        ('"a"\t"x"\n"b"\t"y"\n', [("a", "x"), ("b", "y")]),
        ('a\t"x, y"\nb\tz\n', [("a", "x, y"), ("b", "z")]),
        ('a\t"say ""x"""\nb\ty, z\n', [("a", 'say "x"'), ("b", "y, z")]),
        ('a\t"Go."\nb\ty\n', [("a", '"Go."'), ("b", "y")]),
        ('a\t"Go, x."\nb\ty, z\n', [("a", '"Go, x."'), ("b", "y, z")]),
        ('a\t"Go," he said.\n', [("a", '"Go," he said.')]),
        ('a\t"One.\nb\tTwo."\n', [("a", '"One.'), ("b", 'Two."')]),
        ("Source\tQuelle\nb\ty\n", [("Source", "Quelle"), ("b", "y")]),
    ],
)
def test_a_spreadsheets_quotes_are_removed_and_the_texts_own_kept(content, pairs, tmp_path):
    assert list(read_pairs([saved(tmp_path, content)])) == pairs


@given(
    st.lists(
        st.tuples(*[st.text('x",\t', min_size=1, max_size=5).map("我{}。".format)] * 2), min_size=1
    )
)
def test_any_text_survives_a_csv_writer(tmp_path_factory, pairs):
    path = saved(tmp_path_factory.mktemp("table"), written(pairs, delimiter="\t"))
    assert list(read_pairs([path])) == pairs


def test_a_pipe_is_read_once_and_its_corpus_again_and_again(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[written(PAIRS, delimiter="\t")]).start()
    corpus = Corpus.of(pipe, Reading(), tmp_path)
    assert list(corpus.texts()) == list(corpus.texts()) == PAIRS


@pytest.mark.parametrize(
    "given", [[("a", None)], [("a", "b"), "cd"], [("a", "b", "c")], [("\udce4", "b")]]
)
def test_pairs_from_a_program_are_checked(given, tmp_path):
    with pytest.raises(UserError, match=r"pair \d"):
        Corpus.of(given, Reading(), tmp_path)


def test_nist_sets_are_a_corpus_without_their_markup(tmp_path):
    def nist(kind, segments):
        body = "".join(f"<seg id={number}>{text}</seg>\n" for number, text in segments)
        return saved(tmp_path, f"<{kind}><doc docid=d>\n{body}</doc></{kind}>", f"{kind}.sgm")

    source, reference = nist("srcset", [(1, "a"), (2, "b")]), nist("refset", [(2, "y"), (1, "x")])
    assert list(read_pairs([source, reference])) == [("a", "x"), ("b", "y")]
    with pytest.raises(UserError, match="srcset.sgm is the srcset; give it first"):
        list(read_pairs([reference, source]))
    with pytest.raises(UserError, match="one side only"):
        list(read_pairs([source]))
    with pytest.raises(UserError, match="docx files are neither read nor written"):
        list(read_pairs([saved(tmp_path, "a\tb", "jobs.docx")]))
