"""The memory that a run keeps: its corpus, after that of any model that it starts from."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ..formats.corpus import Pair
from ..memory.neighbours import Tier, nearest
from ..memory.pairs import Pairs, Spellings
from ..memory.store import Gatherer, Memory
from ..storage.memory_folder import FOLDER, save_memory
from ..storage.model_folder import dictionaries_of
from ..text.conventions import Conventions
from ..text.tokenizer import Tokenizer

_REHEARSED = 4  # old pairs for each new one, so that fine-tuning does not forget
_FEWEST_REHEARSED = 2000
_SUPERSEDED = 4  # the decile of similarity from which an old pair would argue with a new one


class KeptCorpus:
    """It keeps nothing unless it is `wanted`."""

    def __init__(
        self,
        tokenizers: Sequence[Tokenizer],
        conventions: Conventions,
        earlier: Memory | None,
        wanted: bool,
    ) -> None:
        self._tokenizers, self._wanted = tokenizers, wanted
        self._gatherer = Gatherer(conventions)
        for row in range(len(earlier.texts) if earlier and wanted else 0):
            assert earlier
            self.add(earlier.texts[row], _rows(earlier.pairs, row))
        self._old = len(self._gatherer)

    def add(self, pair: Pair, rows: Sequence[list[int]]) -> None:
        if self._wanted:
            self._gatherer.add(pair, *rows)

    @cached_property
    def _memory(self) -> Memory:
        symbols = (each.vocabulary.symbols for each in self._tokenizers)
        return self._gatherer.memory(Spellings.of(*symbols))

    def rehearsed(self) -> Iterator[tuple[str, list[list[int]]]]:
        """Sources and rows of a sample of the earlier pairs, once all new ones are added."""
        new = np.arange(self._old, len(self._gatherer))
        if not (self._old and len(new)):
            return
        pairs, count = self._memory.pairs, max(_FEWEST_REHEARSED, _REHEARSED * len(new))
        drawn = np.random.default_rng(0).permutation(self._old)[: 2 * count]
        latest = Pairs.of(pairs.sources.take(new), pairs.targets.take(new), pairs.spellings)
        deciles = nearest([Tier(latest)], pairs.sources.take(drawn)).deciles[:, 0]
        for row in drawn[deciles < _SUPERSEDED][:count].tolist():
            yield self._memory.texts[row].source, _rows(pairs, row)

    def save(self, data: Path) -> None:
        if self._wanted:
            save_memory(self._memory, data / FOLDER, dictionaries_of(self._tokenizers))


def _rows(pairs: Pairs, row: int) -> list[list[int]]:
    return [pairs.sources[row].tolist(), pairs.targets[row].tolist()]
