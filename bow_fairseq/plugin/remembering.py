"""The training data as the memory of a `--bow-memory` network, in fairseq's commands."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.tasks.translation import TranslationTask
from torch import Tensor

from ..memory.neighbours import Nearest, Tier, nearest, table_of
from ..memory.pairs import Pairs, Spellings
from ..memory.ragged import Ragged
from ..storage.memory_folder import FOLDER, load_memory
from ..symbols import PAD
from .batches import sentences_of
from .wrapping import refusing

Sample = dict[str, Any]

_TRAINING_SPLIT = "train"


class Remembering:
    """Gives batches their neighbours."""

    def __init__(self, task: Any, dictionaries: list[str]) -> None:
        self._task, self._dictionaries = task, dictionaries
        self._learned: Any = None  # the data set whose neighbours are kept

    @cached_property
    def _tiers(self) -> list[Tier]:
        task = self._task
        with refusing():
            stored = load_memory(Path(task.cfg.data, FOLDER), self._dictionaries)
        if stored:
            return [Tier(stored.pairs)]
        if not (pairs := task.datasets.get(task.cfg.train_subset) or self._training_data()):
            logging.getLogger(__name__).warning(
                "%s has no training data, so no memory", task.cfg.data
            )
            return []
        spellings = Spellings.of(task.src_dict.symbols, task.tgt_dict.symbols)
        return [Tier(Pairs.of(sentences_of(pairs.src), sentences_of(pairs.tgt), spellings))]

    def _training_data(self) -> Any:
        task = TranslationTask(self._task.cfg, self._task.src_dict, self._task.tgt_dict)
        try:
            task.load_dataset(_TRAINING_SPLIT, combine=True)
        except FileNotFoundError:
            return None
        return task.dataset(_TRAINING_SPLIT)

    def for_training(self, sample: Sample) -> Sample:
        """A pair sees none that shares its source or its target, which new text could not."""
        if (pairs := self._task.dataset(self._task.cfg.train_subset)) is not self._learned:
            self._learned, self._nearest = pairs, Nearest.none(len(pairs))
            self._known = np.arange(len(pairs)) < self._task.cfg.made_up_pairs
        ids, sources = sample["id"].cpu().numpy(), _rows(sample["net_input"]["src_tokens"])
        if len(new := np.flatnonzero(~self._known[ids])):
            sides = sources.take(new), _rows(sample["target"]).take(new)
            barred = self._tiers[0].pairs.spellings.keys(*sides)
            for kept, found in zip(
                self._nearest, nearest(self._tiers, sides[0], barred), strict=True
            ):
                kept[ids[new]] = found
            self._known[ids] = True
        return self._with(sample, sources, Nearest(*(each[ids] for each in self._nearest)))

    def for_new_text(self, sample: Sample, validating: bool = False) -> Sample:
        """A validated source that stands in the memory would prove nothing, so it is not found."""
        if "neighbours" in sample["net_input"] or not self._tiers:
            return sample
        sources = _rows(sample["net_input"]["src_tokens"])
        barred = self._tiers[0].pairs.spellings.keys(sources) if validating else None
        return self._with(sample, sources, nearest(self._tiers, sources, barred))

    def _with(self, sample: Sample, sources: Ragged, found: Nearest) -> Sample:
        inputs = sample["net_input"]
        table = torch.from_numpy(table_of(self._tiers, sources, found))
        neighbours = table.to(inputs["src_tokens"].device, non_blocking=True)
        return {**sample, "net_input": {**inputs, "neighbours": neighbours}}


def _rows(padded: Tensor) -> Ragged:
    tokens = padded.cpu().numpy()
    return Ragged.from_lengths(tokens[tokens != PAD], (tokens != PAD).sum(1))
