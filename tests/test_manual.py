"""The manual's commands and programs, run in its own order on a tiny corpus and for one epoch."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from commands import bow, stock, tsv, write_lines
from conftest import TEST, TINY, TRAINING

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN = ["training", "translating", "judging", "fairseq", "variants", "localising"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text().replace("\\\n", ""), re.S)


def commands_of(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [line for line in lines if re.match(r"(bow-)?fairseq\b|grep |msgfmt ", line)]


def make_files(folder):
    corpora = {"train": TRAINING[:150], "valid": TEST[:20], "test": TEST[20:30]}
    corpora.update(modern=TRAINING[:100], classical=TRAINING[100:200])
    for name, pairs in corpora.items():
        write_lines(folder / f"{name}.zh", [" ".join(source) for source, _ in pairs])
        for extension in ("en", "a", "b", "c"):
            write_lines(folder / f"{name}.{extension}", [target for _, target in pairs])
        tsv(folder, pairs, f"{name}.tsv")
    write_lines(folder / "baseline.en", [target.lower() for _, target in corpora["test"]])
    tsv(folder, TEST[30:80], "jobs.tsv")
    (folder / "catalogues").mkdir()
    entries = [
        f'msgid "{english}"\nmsgstr "{chinese}"\n\n' for chinese, english in corpora["train"]
    ]
    (folder / "catalogues" / "a.po").write_text("".join(entries))
    (folder / "program.pot").write_text('#, c-format\nmsgid "Is the %s open?"\nmsgstr ""\n')
    tsv(folder, [("银行", "bank")], "terms.tsv")


def run(line, folder):
    line, _, output = re.sub(r"--minutes \d+", "--epochs 1", line).partition(" > ")
    program, *words = shlex.split(line)
    if program in ("grep", "msgfmt"):
        result = subprocess.run(
            line, shell=True, cwd=folder, capture_output=True, text=True, check=True
        ).stdout
    elif program == "bow-fairseq":
        result = bow(
            *words, *["--engines=1"] * (words[:2] == ["variants", "train"]), cwd=folder
        ).out
    else:
        more = [*TINY, "--max-epoch=1"] * (program == "fairseq-train")
        result = stock(program.removeprefix("fairseq-"), *words, *more, cwd=folder).out
    if output:
        (folder / output).write_text(result)


def test_commands_and_programs_run_as_written(tmp_path):
    shutil.which("msgfmt") or pytest.skip("needs gettext")
    make_files(tmp_path)
    pages = [ROOT / "docs" / f"{name}.md" for name in RUN]
    # Several ranks have tests of their own.
    lines = [line for page in pages for line in commands_of(page) if "world-size" not in line]
    assert len(lines) > 15 and set(commands_of(ROOT / "README.md")) <= set(lines)
    for line in lines:
        run(line, tmp_path)
    program = "".join(block for page in (PAGES[0], *pages[:2]) for block in blocks(page, "python"))
    program = re.sub(r"minutes=\d+", "epochs=1", program)
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert len((tmp_path / "output.en").read_text().splitlines()) == 10


def test_every_link_leads_to_a_page_and_a_heading():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, f"{page.name}: {name}#{anchor}"
