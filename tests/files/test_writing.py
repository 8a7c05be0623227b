"""No output destroys a file, or shows a text to someone who could not read it."""

import lzma
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from commands import Result, bow, refusal, saved, write_lines
from conftest import TEST

from bow_fairseq.errors import UserError
from bow_fairseq.files.privacy import withheld_from
from bow_fairseq.files.writing import writing
from bow_fairseq.storage.headers import require_not_stored

FIXTURES = Path(__file__).parents[1] / "fixtures"


def shell(command, folder):
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
    return Result(done.returncode, done.stdout, done.stderr)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    "command",
    [
        "translate m -o x < x",
        "translate m -i x >> x",
        "translate m -i x -o link",
        "translate m -i x --html -",
        "variants select s -i - --engine a y -o x < x",
        "score - --ref y --html x < x",
        "score y --ref y --html x >> x",
        "score y --ref y --html - --json",
    ],
)
def test_an_output_that_is_also_something_else_is_refused(command, tmp_path):
    saved(tmp_path, "text\n", "x"), saved(tmp_path, "text\n", "y")
    os.link(tmp_path / "x", tmp_path / "link")
    assert "would be overwritten" in refusal(shell(f"bow-fairseq {command}", tmp_path))
    assert (tmp_path / "x").read_text() == "text\n"


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_standard_output_under_any_name_is_added_to(name, tmp_path):
    saved(tmp_path, "a b c d\n", "x"), saved(tmp_path, "before\n", "all")
    shell(f"(bow-fairseq score x --ref x --html {name}; echo after) >> all", tmp_path)
    text = (tmp_path / "all").read_text().lower()
    assert text.startswith("before\n<!doctype") and text.replace("\n", "").endswith("</html>after")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["all", "x"]


def test_parts_of_models_selectors_and_systems_are_no_outputs(tmp_path):
    system = shutil.copytree(FIXTURES / "system-1" / "system", tmp_path / "system")
    model = shutil.copytree(system / "engines" / "a", tmp_path / "model")
    (tmp_path / "link").symlink_to(model / "config.json")
    for path in [*system.rglob("*"), *model.iterdir(), tmp_path / "link"]:
        with pytest.raises(UserError, match="is a part of"):
            require_not_stored(path)
    weights = bow("translate", model, "-o", model / "weights.safetensors", stdin="a", check=False)
    assert "is a part of" in refusal(weights)
    bow("translate", model, "-o", model / "test.out", stdin="a")


def test_a_second_writer_is_refused_and_the_first_ends_whole(tmp_path):
    with writing(tmp_path / "out") as first:
        first.write("one\n")
        with (
            pytest.raises(UserError, match="another command is writing"),
            writing(tmp_path / "out"),
        ):
            pass
        first.write("two\n")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "one\ntwo\n")]


@pytest.mark.parametrize("before", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_a_failure_keeps_the_file(before, tmp_path):
    (path := saved(tmp_path, "old", "a" * 250 + ".XZ")).chmod(before)
    with pytest.raises(KeyError), writing(path) as file:
        file.write("half")
        raise KeyError
    assert path.read_text() == "old"
    with writing(path) as file:
        file.write("new")
    assert (mode(path), lzma.decompress(path.read_bytes())) == (before, b"new")


def test_a_private_source_gives_private_translations(model, tmp_path):
    (source := write_lines(tmp_path / "in", [TEST[0][0]])).chmod(0o600)
    bow("translate", model, "-i", source, "-o", "out", "--html", "page", cwd=tmp_path)
    assert mode(tmp_path / "out") == mode(tmp_path / "page") == 0o600


@pytest.mark.parametrize(
    ("folder", "file", "withheld"),
    [(0o755, 0o644, 0), (0o755, 0o640, 0o007), (0o755, 0o600, 0o077), (0o700, 0o644, 0o077)],
)
def test_readers_are_those_of_the_file_and_its_folders(folder, file, withheld, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own").chmod(folder)
    (path := saved(tmp_path / "own", "text")).chmod(file)
    assert withheld_from([path], tmp_path / "new" / "out") == withheld


def test_a_link_stays_a_link_to_the_new_content(tmp_path):
    (tmp_path / "link").symlink_to(saved(tmp_path, "old"))
    with writing(tmp_path / "link") as file:
        file.write("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "text").read_text() == "new"
