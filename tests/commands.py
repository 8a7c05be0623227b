"""Running fairseq's commands and ours, each in a process of its own.

The processes are forked from one that has imported stock fairseq, which saves seconds each
and still leaves it to `--user-dir` to load the plugin.
"""

import importlib
import json
import logging
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["fairseq", "torch._dynamo"])
PLUGIN = ["--user-dir", "bow_fairseq"]


@dataclass
class Result:
    status: int
    out: str
    err: str

    def logged(self, tag):
        """The JSON records that fairseq logged under `tag`."""
        mark = f"| {tag} | {{"
        lines = [line for line in (self.out + self.err).split("\n") if mark in line]
        return [json.loads("{" + line.split(mark)[1]) for line in lines]

    def fields(self, letter):
        """fairseq-generate's lines of one kind: for each sentence, the last field of each."""
        found = {}
        for line in self.out.split("\n"):
            if line.startswith(f"{letter}-"):
                name, *fields = line.split("\t")
                found.setdefault(int(name[2:]), []).append(fields[-1])
        return [found[index] for index in sorted(found)]


def _child(module, function, words, scratch, cwd, file_limit):
    os.chdir(cwd)
    if file_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    for descriptor, name in enumerate(("in", "out", "err")):
        os.dup2(os.open(f"{scratch}/{name}", os.O_RDWR), descriptor)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    logging.root.handlers.clear()  # each command sets up logging before it imports fairseq
    sys.argv = [module, *words]
    getattr(importlib.import_module(module), function)()


def _run(module, function, words, stdin="", check=True, cwd=None, meanwhile=None, file_limit=None):
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in (("in", stdin), ("out", ""), ("err", "")):
            Path(scratch, name).write_bytes(text.encode())
        words = [str(word) for word in words]
        process = FORKS.Process(
            target=_child, args=(module, function, words, scratch, cwd or scratch, file_limit)
        )
        process.start()
        if meanwhile:
            meanwhile(process)
        process.join()
        out, err = (
            Path(scratch, name).read_bytes().decode(errors="replace") for name in ("out", "err")
        )
    assert not check or process.exitcode == 0, out[-2000:] + err[-4000:]
    return Result(process.exitcode, out, err)


def stock(command, *words, **options):
    return _run(f"fairseq_cli.{command}", "cli_main", words, **options)


def fairseq(command, *words, **options):
    return stock(command, *words, *PLUGIN, **options)


def bow(*words, **options):
    return _run("bow_fairseq.cli.main", "main", words, **options)


def refusal(result):
    """The message of a command that turned down a user's mistake."""
    assert result.status != 0
    assert "Traceback" not in result.err, result.err
    return result.err.strip().split("\n")[-1]


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def wait_for_the_end_of(pid):
    def runs():
        with suppress(OSError):
            return ") Z " not in Path(f"/proc/{pid}/stat").read_text()

    deadline = time.monotonic() + 60
    while runs():
        assert time.monotonic() < deadline, "a child was left behind"
        time.sleep(0.02)


def saved(folder, content, name="text"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def tsv(folder, pairs, name="corpus.tsv"):
    return write_lines(folder / name, ["\t".join(pair) for pair in pairs])


def write_lines(path, lines):
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return path
