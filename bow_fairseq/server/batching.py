"""One thread that translates, and takes all that is waiting as one batch."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple

from ..translation.results import Translation
from ..translation.translator import Translator

MOST_REQUESTS = 256  # that are being answered
MOST_CHARACTERS = 4_000_000  # in them
_CHARACTERS_A_TURN = 2500  # of one request; the others get in between its turns
_CHARACTERS_A_SHARED_TURN = 500
_SHARED_SECONDS = 5  # for which turns stay short, once requests have met
_CHARACTERS_A_BATCH = 10_000
_GATHERING_SHARE = 0.2  # of the last batch's time
_LONGEST_GATHERING = 0.05  # seconds


class Busy(Exception):
    pass


class Manner(NamedTuple):
    translator: Translator
    nbest: int = 1
    explained: bool = False


class _Turn(NamedTuple):
    manner: Manner
    texts: list[str]
    answer: Future[list[Translation]]


class Batcher:
    def __init__(self) -> None:
        self._waiting = deque[_Turn]()
        self._arrived = threading.Condition()
        self._requests = self._characters = 0
        self._shared_until = 0.0
        threading.Thread(target=self._work, daemon=True).start()

    @contextmanager
    def admitting(self, characters: int) -> Iterator[None]:
        """For the event loop's thread alone."""
        if self._requests >= MOST_REQUESTS or (
            self._requests and self._characters + characters > MOST_CHARACTERS
        ):
            raise Busy
        if self._requests:
            self._shared_until = time.monotonic() + _SHARED_SECONDS
        self._requests, self._characters = self._requests + 1, self._characters + characters
        try:
            yield
        finally:
            self._requests, self._characters = self._requests - 1, self._characters - characters

    async def translate(self, texts: Sequence[str], manner: Manner) -> list[Translation]:
        results = []
        for some in _turns(texts, lambda: self._characters_a_turn() // manner.nbest):
            turn = _Turn(manner, some, Future())
            with self._arrived:
                self._waiting.append(turn)
                self._arrived.notify()
            results += await asyncio.wrap_future(turn.answer)
        return results

    def _characters_a_turn(self) -> int:
        shared = time.monotonic() < self._shared_until
        return _CHARACTERS_A_SHARED_TURN if shared else _CHARACTERS_A_TURN

    def _work(self) -> None:
        while True:
            if turns := [
                each for each in self._batch() if each.answer.set_running_or_notify_cancel()
            ]:
                start = time.monotonic()
                _answer(turns)
                self._gather(len(turns), _GATHERING_SHARE * (time.monotonic() - start))

    def _gather(self, answered: int, seconds: float) -> None:
        """Let those just answered ask again, or clients settle into two half-size batches."""
        if answered > 1:
            with self._arrived:
                expected = len(self._waiting) + answered
                self._arrived.wait_for(
                    lambda: len(self._waiting) >= expected, min(seconds, _LONGEST_GATHERING)
                )

    def _batch(self) -> list[_Turn]:
        with self._arrived:
            self._arrived.wait_for(lambda: self._waiting)
            manner, room, taken = self._waiting[0].manner, _CHARACTERS_A_BATCH, []
            for _ in range(len(self._waiting)):
                turn = self._waiting.popleft()
                if room > 0 and turn.manner == manner:
                    taken.append(turn)
                    room -= sum(map(len, turn.texts))
                else:
                    self._waiting.append(turn)
        return taken


def _answer(turns: Sequence[_Turn]) -> None:
    translator, nbest, explained = turns[0].manner
    try:
        texts = [text for turn in turns for text in turn.texts]
        results = iter(translator.analyse(texts, nbest=nbest, explained=explained))
    except Exception as error:
        if len(turns) == 1:
            turns[0].answer.set_exception(error)
        for turn in turns[: len(turns) * (len(turns) > 1)]:  # so that only the one at fault fails
            _answer([turn])
        return
    for turn in turns:
        turn.answer.set_result([next(results) for _ in turn.texts])


def _turns(texts: Sequence[str], characters: Callable[[], int]) -> Iterator[list[str]]:
    some, size = [], 0
    for text in texts:
        some.append(text)
        if (size := size + len(text) + 1) >= characters():
            yield some
            some, size = [], 0
    yield from filter(None, [some])
