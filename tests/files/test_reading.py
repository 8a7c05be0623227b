import bz2
import gzip
import lzma
from pathlib import Path

import pytest
from commands import saved
from compression import zstd

from bow_fairseq.errors import UserError
from bow_fairseq.files import reading
from bow_fairseq.files.reading import LONGEST_LINE, aligned, read_lines
from bow_fairseq.files.streaming import WINDOW_LINES, windows

LINES = ["你好，世界！", "", "two </s> <pad> men\u2028here\x85too"]
TEXT = "\n".join(LINES)


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("plain", TEXT + "\n", "utf-8"),
        ("no-last-newline", TEXT, "utf-8"),
        ("bom-crlf", "\ufeff" + TEXT.replace("\n", "\r\n") + "\r\n", "utf-8"),
        ("stray-cr", TEXT.replace("two ", "two\r"), "utf-8"),
        ("text.gz", gzip.compress(TEXT.encode(), mtime=0), "utf-8"),
        ("TEXT.GZ", gzip.compress(TEXT.encode("utf-16"), mtime=0), "utf-8"),
        ("text.bz2", bz2.compress(TEXT.encode()), "utf-8"),
        ("text.xz", lzma.compress(TEXT.encode()), "utf-8"),
        ("text.zst", zstd.compress(TEXT.encode()), "utf-8"),
        ("mac", TEXT.replace("\n", "\r"), "utf-8"),
        ("wide", TEXT.encode("utf-16"), "utf-8"),
        ("wide", f"\ufeff{TEXT}".encode("utf-16-be"), "utf-8"),
        ("wide", TEXT.encode("utf-16-le"), "utf-16-le"),
        ("marked", TEXT.encode("utf-8-sig"), "cp1252"),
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
        ("wide", "ab\n".encode("utf-16-le"), "wide, line 1: this is not utf-8"),
        ("cut.xz", lzma.compress(b"abc\n" * 99)[:-9], "cannot read"),
        ("cut.gz", gzip.compress(b"abc\n" * 99)[:-9], "cannot read"),
        ("long", "a\n" + "b" * (LONGEST_LINE + 1), "long, line 2: over 1,000,000"),
    ],
    ids=range(5),
)
def test_unreadable_files_are_refused_by_name(name, content, message, tmp_path):
    with pytest.raises(UserError, match=message):
        list(read_lines(saved(tmp_path, content, name)))


def test_windows_are_bounded_and_close_at_a_pause():
    assert list(windows(["a", None, None, "b", "c"])) == [["a"], ["b", "c"]]
    assert [len(w) for w in windows(["a"] * (WINDOW_LINES + 1))] == [WINDOW_LINES, 1]
    assert [len(w) for w in windows(["a" * 300_000] * 3)] == [2, 1]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a\rb", ["a", "b"]),
        ("a\r\rb\r", ["a", "", "b"]),
        ("a\r", ["a"]),
        ("\ufeff", []),
        ("\n", [""]),
    ],
)
def test_short_files_have_the_lines_that_an_editor_shows(text, lines, tmp_path):
    assert list(read_lines(saved(tmp_path, text))) == lines


def test_a_file_with_cr_alone_may_be_longer_than_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "LONGEST_LINE", 10)
    lines = [str(n) * (n % 5) for n in range(99)]
    assert list(read_lines(saved(tmp_path, "\r".join(lines)))) == lines
    with pytest.raises(UserError, match="line 2: over 10"):
        list(read_lines(saved(tmp_path, "a\r" + "b" * 50 + "\rc")))


def test_a_mark_is_dropped_where_two_files_were_joined(tmp_path):
    assert list(read_lines(saved(tmp_path, "\ufeffa\n\ufeffb\n"))) == ["a", "b"]


@pytest.mark.parametrize("streams", [["ab", "a"], ["a", "ab"]])
def test_either_file_may_be_the_short_one(streams):
    with pytest.raises(UserError, match="must match line by line"):
        list(aligned([Path("x"), Path("y")], streams))
