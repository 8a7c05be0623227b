"""Training engines in processes of their own, which never outlive the one that started them."""

import json
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ...allocator import manage_memory
from ...errors import UserError, message_of
from ..training.monitor import Progress
from ..training.request import Request
from ..training.run import train
from ..translator import Translator

Outputs = list[tuple[str, float]]  # each translation, and its engine's score for it
_PACKAGE_PARENT = str(Path(__file__).resolve().parents[3])


class Work(NamedTuple):
    requests: dict[str, Request]  # by engine
    threads: int


def train_engines(
    lanes: Sequence[Work], sources: Sequence[str], show: Callable[[str, float], None]
) -> dict[str, Outputs]:
    """Each engine's translations of `sources`. `show` is told how far an engine has come."""
    messages: queue.Queue[list[Any]] = queue.Queue()
    outputs: dict[str, Outputs] = {}
    with ExitStack() as stack:
        for lane in lanes:
            _start(lane, sources, messages, stack)
        running = len(lanes)
        while running:
            kind, name, content = messages.get()
            if kind == "progress":
                show(name, content)
            elif kind == "outputs":
                outputs[name] = content
            elif kind == "error":
                raise UserError(f"engine {name}: {content}")
            elif content:
                raise UserError(f"training ended with status {content}; the same command resumes")
            else:
                running -= 1
    return outputs


def _start(
    lane: Work, sources: Sequence[str], messages: queue.Queue[list[Any]], stack: ExitStack
) -> None:
    # Not `multiprocessing`, which would run the caller's script again in each process.
    code = f"import sys; sys.path[0] = {_PACKAGE_PARENT!r}; import {__name__} as w; w.serve()"
    process = subprocess.Popen(
        [sys.executable, "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "OMP_NUM_THREADS": str(lane.threads)},
        start_new_session=True,  # Ctrl-C is ours to answer
    )
    stack.enter_context(process)
    stack.callback(process.kill)

    def converse() -> None:
        assert process.stdin and process.stdout
        try:
            pickle.dump((lane.requests, sources), process.stdin)
            process.stdin.flush()
            for line in process.stdout:
                messages.put(json.loads(line))
        except (OSError, ValueError):
            process.kill()
        messages.put(["ended", None, process.wait()])

    threading.Thread(target=converse, daemon=True).start()


class _Reporter:
    def __init__(self) -> None:
        self.engine = ""
        self._channel = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)  # what libraries print is no message

    def send(self, kind: str, content: Any) -> None:
        try:
            print(json.dumps([kind, self.engine, content]), file=self._channel, flush=True)
        except BrokenPipeError:
            os._exit(1)

    def say(self, message: str) -> None:
        """Several engines' remarks at once would be noise; their folders keep the facts."""

    def show(self, progress: Progress) -> None:
        self.send("progress", progress.done)


def serve() -> None:
    reporter = _Reporter()
    requests, sources = pickle.load(sys.stdin.buffer)

    def end_with_the_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    manage_memory()
    for reporter.engine, request in requests.items():
        try:
            train(replace(request, started=time.monotonic()), reporter)
            found = Translator.load(request.out, request.device).analyse(sources, explained=False)
        except (UserError, OSError) as error:
            reporter.send("error", message_of(error))
            return
        reporter.send("progress", 1.0)
        reporter.send("outputs", [(each.text, each.score) for each in found])
