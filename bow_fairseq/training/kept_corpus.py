"""The memory that a run keeps: its corpus, after that of any model that it starts from."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..formats.corpus import Pair
from ..memory.pairs import Spellings
from ..memory.store import Gatherer, Memory
from ..storage.memory_folder import FOLDER, save_memory
from ..storage.model_folder import dictionaries_of
from ..text.conventions import Conventions
from ..text.tokenizer import Tokenizer

_REHEARSED = 2  # old pairs for each new one, so that fine-tuning does not forget
_FEWEST_REHEARSED = 2000


class KeptCorpus:
    def __init__(self, conventions: Conventions, earlier: Memory | None, wanted: bool) -> None:
        self._earlier = earlier if wanted else None
        self._gatherer = Gatherer(conventions) if wanted else None
        for row in range(len(self._earlier.texts) if self._earlier else 0):
            self.add(*self._earlier_pair(row))

    def _earlier_pair(self, row: int) -> tuple[Pair, list[list[int]]]:
        assert self._earlier
        pairs = self._earlier.pairs
        return self._earlier.texts[row], [pairs.sources[row].tolist(), pairs.targets[row].tolist()]

    def rehearsed(self, new_pairs: int) -> Iterator[tuple[str, list[list[int]]]]:
        """Sources and rows of a sample of the earlier pairs."""
        size = len(self._earlier.texts) if self._earlier else 0
        count = min(size, max(_FEWEST_REHEARSED, _REHEARSED * new_pairs))
        for pair, rows in map(self._earlier_pair, random.Random(0).sample(range(size), count)):
            yield pair.source, rows

    def add(self, pair: Pair, rows: Sequence[list[int]]) -> None:
        if self._gatherer is not None:
            self._gatherer.add(pair, *rows)

    def save(self, tokenizers: Sequence[Tokenizer], data: Path) -> None:
        if self._gatherer is not None:
            spellings = Spellings.of(*(each.vocabulary.symbols for each in tokenizers))
            save_memory(
                self._gatherer.memory(spellings), data / FOLDER, dictionaries_of(tokenizers)
            )
