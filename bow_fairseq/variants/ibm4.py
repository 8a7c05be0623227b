"""P(source | target) by IBM model 4, as Paul and Sumita had it, through Thot."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from thot import alignment

from .sentences import Bitext, Sentences

_ITERATIONS = 4  # of each model in the chain
_CORPUS_COPY = (".src", ".trg", ".srctrgc")  # Thot saves it, and scoring does not need it
_BLOCK = 2**16
_LEAST_A_WORD = -50.0  # Thot gives -inf where a few words would have to generate many


def _spelled(sentences: Sentences) -> list[list[str]]:
    return [list(map(str, sentence.tolist())) for sentence in sentences]


def _trained(pairs: Bitext) -> Any:
    model: Any = alignment.Ibm1AlignmentModel()
    for source, target in zip(_spelled(pairs.source), _spelled(pairs.target), strict=True):
        model.add_sentence_pair(target, source)  # Thot generates its second from its first
    chain: list[Any] = [
        lambda first: first,
        alignment.HmmAlignmentModel,
        alignment.Ibm3AlignmentModel,
        alignment.Ibm4AlignmentModel,
    ]
    for grown_from in chain:
        model = grown_from(model)
        model.start_training()
        for _ in range(_ITERATIONS):
            model.train()
        model.end_training()
    return model


def _write(model: Any, folder: Path, number: int) -> dict[str, int]:
    """The files' sizes. Thot reports success after a short write, so each file must still have
    room to grow, and the caller compares two attempts."""
    if not model.print(str(folder / str(number))):
        raise OSError(f"cannot write to {folder}")
    sizes = {}
    for path in folder.glob(f"{number}.*"):
        sizes[path.name] = 0 if path.suffix in _CORPUS_COPY else path.stat().st_size
        with path.open("ab") as file:
            file.write(bytes(_BLOCK))
        os.truncate(path, sizes[path.name])
    return sizes


@dataclass(frozen=True)
class Ibm4Aligners:
    models: Sequence[Any]

    @classmethod
    def train(cls, pairs: Bitext, subsets: np.ndarray) -> "Ibm4Aligners":
        return cls([_trained(pairs.take(np.flatnonzero(subset))) for subset in subsets])

    def log_probs(self, pairs: Bitext) -> np.ndarray:
        """(pairs, models), each by its best alignment."""
        given, generated = _spelled(pairs.target), _spelled(pairs.source)
        scores = [
            [score for score, _ in model.get_best_alignments(given, generated)]
            for model in self.models
        ]
        least = _LEAST_A_WORD * (pairs.source.lengths + 1)
        return np.fmax(np.array(scores).reshape(len(self.models), len(pairs)), least).T

    def save(self, folder: Path) -> None:
        folder.mkdir()
        for number, model in enumerate(self.models):
            with tempfile.TemporaryDirectory(dir=folder) as again:
                if _write(model, Path(again), number) != _write(model, folder, number):
                    raise OSError(f"cannot write all of {folder}")

    @classmethod
    def load(cls, folder: Path, count: int) -> "Ibm4Aligners":
        models = [alignment.Ibm4AlignmentModel() for _ in range(count)]
        if not all(model.load(str(folder / str(number))) for number, model in enumerate(models)):
            raise OSError(f"cannot read {folder}")
        return cls(models)
