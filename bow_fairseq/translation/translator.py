"""Translating lines of text with a model or a system of them."""

import copy
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from ..errors import UserError
from ..files.streaming import windows
from ..formats.corpus import Corpus, GivenCorpus, Pair
from ..formats.glossaries import read_glossary
from ..formats.languages import Languages
from ..formats.reading import Reading
from ..model.hardware import choose_device
from ..model.search import WIDEST_BEAM, SearchOptions
from ..storage.model_folder import Model
from ..storage.system_folder import is_system
from ..text.invisible import require_text, visible
from .engine import Engine, Request
from .results import Translation
from .system import Committee, System
from .wording import Wording

_LARGEST_LENPEN = 5


class Translator:
    """Gives exactly one translation for each line. Threads may share one."""

    def __init__(
        self,
        model: Model | System,
        device: str | None = None,
        fast: bool = False,
        rule: str | None = None,
        wording_for: Callable[[Model], Wording] = Wording,
    ) -> None:
        self._remembering, self._remembered = threading.Lock(), 0
        first = next(iter(model.engines.values())) if isinstance(model, System) else model
        self.languages, self._model = model.languages, first
        self._engine: Engine | Committee
        self._device = choose_device(device)
        if isinstance(model, System):
            self._engine = Committee(model, self._device, fast, rule, wording_for)
        elif rule:
            raise UserError("a rule chooses among a system's engines, and this is one model")
        else:
            self._engine = Engine(model, self._device, fast, wording_for(model))

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        device: str | None = None,
        *,
        fast: bool = False,
        rule: str | None = None,
        memory: GivenCorpus | None = None,
        glossary: GivenCorpus | None = None,
        corpus_memory: bool = True,
        languages: Sequence[str] | None = None,
        encoding: str = "utf-8",
    ) -> "Translator":
        """Open a model or a system, on the GPU if there is one and `device` does not say otherwise.

        `fast` decodes in int8, over a shortlist of words if the model has a bag predictor.
        `rule` is how a system chooses among its engines.
        `memory` and `glossary` are each a path, two paths, or (source, target) tuples.
        Without `corpus_memory`, the corpus that a model keeps is not used.
        """
        model = load_model(Path(folder), corpus_memory, languages)
        reading = Reading(encoding, model.languages)
        with tempfile.TemporaryDirectory() as scratch:
            pairs = () if memory is None else Corpus.of(memory, reading, Path(scratch))
            terms = [] if glossary is None else read_glossary(glossary, reading, Path(scratch))
            return cls(model, device, fast, rule, lambda each: Wording(each, pairs, terms))

    @staticmethod
    def require_pair(source: str, target: str) -> None:
        for name, text in (("the source", source), ("the translation", target)):
            require_text(text, name)
            if not visible(text).strip():
                raise UserError(f"{name} is blank; there is nothing to remember")

    def remember(self, source: str, target: str) -> None:
        """Add a pair to the memory, for every later call. It is not written anywhere."""
        self.require_pair(source, target)
        with self._remembering:
            self._remembered += 1
            pair = Pair("remembered", self._remembered, source.strip(), target.strip())
            self._engine = self._engine.knowing([pair])

    def knowing(self, pairs: Iterable[Pair]) -> "Translator":
        """One that also remembers `pairs`, while this one stays as it is."""
        if not (pairs := list(pairs)):
            return self
        translator = copy.copy(self)
        translator._engine = self._engine.knowing(pairs)
        return translator

    def sentences(self, line: str) -> list[str]:
        """The parts of `line` that are translated one at a time."""
        return self._engine.sentences(line)

    @property
    def scripts(self) -> tuple[str, str]:
        conventions = self._model.working_conventions
        return conventions.source_script, conventions.target_script

    def translate(
        self,
        lines: Iterable[str],
        *,
        beam: int = SearchOptions.beam,
        lenpen: float | None = None,
    ) -> list[str]:
        """Each line's best translation; for a blank line, an empty one."""
        results = self.analyse(lines, beam=beam, lenpen=lenpen, explained=False)
        return [result.text for result in results]

    def analyse(
        self,
        lines: Iterable[str],
        *,
        beam: int = SearchOptions.beam,
        lenpen: float | None = None,
        nbest: int = 1,
        explained: bool = True,
    ) -> list[Translation]:
        """Translations with scores and alternatives and, if `explained`, alignments and bags."""
        if isinstance(lines, str):
            raise TypeError("expected a list of lines, not one string")
        if not (1 <= beam <= WIDEST_BEAM and 1 <= nbest <= WIDEST_BEAM):
            raise UserError(f"beam and n-best must be from 1 to {WIDEST_BEAM}")
        if lenpen is not None and not 0 <= lenpen <= _LARGEST_LENPEN:
            raise UserError(f"the length penalty must be from 0 to {_LARGEST_LENPEN}")
        request = Request(max(beam, nbest), lenpen, nbest, explained)
        # The caller's own settings of torch are for the caller's own tensors.
        with torch.autocast(self._device.type, enabled=False), torch.no_grad():
            return [
                result
                for window in windows(_checked(lines))
                for result in self._engine.translate(window, request)
            ]


def load_model(path: Path, with_memory: bool, languages: Sequence[str] | None) -> Model | System:
    """`languages` may say more of a model's own, or name those that it lacks."""
    model = System.load(path) if is_system(path) else Model.load(path, with_memory)
    if not (given := Languages.given(languages)).agrees_with(model.languages):
        raise UserError(f"{path} translates from {model.languages}, and not from {given}")
    return replace(model, languages=given.filled_from(model.languages))


def _checked(lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        require_text(line, f"line {number}")
        yield line
