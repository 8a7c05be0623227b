"""Grouping a stream of lines into windows: full ones when lines abound, at once when typed."""

import queue
import threading
from collections.abc import Iterable, Iterator

WINDOW_LINES = 4096
WINDOW_CHARACTERS = 500_000
_PAUSE = 0.01  # seconds without a line, after which the writer may be waiting for our answer


def windows(lines: Iterable[str | None]) -> Iterator[list[str]]:
    """Lists of bounded size. A `None` closes the current one early."""
    window: list[str] = []
    characters = 0
    for line in lines:
        if line is not None:
            window.append(line)
            characters += len(line)
        full = len(window) >= WINDOW_LINES or characters >= WINDOW_CHARACTERS
        if window and (full or line is None):
            yield window
            window, characters = [], 0
    if window:
        yield window


def with_pauses(lines: Iterable[str]) -> Iterator[str | None]:
    """`lines` from a pipe or a terminal, with `None` wherever the next one is slow to come."""
    waiting: queue.Queue[str | Exception] = queue.Queue(maxsize=256)

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(StopIteration())
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            item = waiting.get(timeout=_PAUSE)
        except queue.Empty:
            yield None
            item = waiting.get()
        if isinstance(item, str):
            yield item
            continue
        yield None  # the lines before a bad one still get their answers
        if isinstance(item, StopIteration):
            return
        raise item
