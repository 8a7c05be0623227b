"""Translating with a system: its engines, and the selector's choice among them."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from ..formats.corpus import Pair
from ..formats.languages import Languages
from ..storage.headers import SYSTEM, read_versioned_json
from ..storage.model_folder import Model
from ..storage.system_folder import FORMAT_VERSION, SELECTOR_FOLDER, engine_folder
from ..variants import RULES
from .engine import Engine, Request
from .results import Alternative, Translation
from .wording import Wording

if TYPE_CHECKING:
    from ..variants.selector import Selector


@dataclass(frozen=True)
class System:
    engines: dict[str, Model]
    selector: "Selector"
    languages: Languages = Languages()

    @classmethod
    def load(cls, folder: Path) -> "System":
        from ..variants.selector import Selector  # a lone model need not wait for scipy

        read_versioned_json(folder / SYSTEM, FORMAT_VERSION)
        selector = Selector.load(folder / SELECTOR_FOLDER)
        engines = {name: Model.load(engine_folder(folder, name)) for name in selector.engines}
        return cls(engines, selector, next(iter(engines.values())).languages)


class Committee:
    """A system at work, in the place of one engine."""

    def __init__(
        self,
        system: System,
        device: torch.device,
        fast: bool,
        rule: str | None,
        wording_for: Callable[[Model], Wording],
    ) -> None:
        self._selector, self._rule = system.selector, rule or RULES[0]
        self._selector.check(system.engines, self._rule)
        self._engines = {
            name: Engine(each, device, fast, wording_for(each))
            for name, each in system.engines.items()
        }

    def knowing(self, pairs: Sequence[Pair]) -> "Committee":
        committee = copy.copy(self)
        committee._engines = {name: each.knowing(pairs) for name, each in self._engines.items()}
        return committee

    def sentences(self, line: str) -> list[str]:
        return next(iter(self._engines.values())).sentences(line)

    def translate(self, lines: list[str], request: Request) -> list[Translation]:
        needed = self._selector.needed(lines, self._rule)
        found = {}
        for name, engine in self._engines.items():
            found[name] = [Translation("", [Alternative("", 0.0)], [])] * len(lines)
            rows = [row for row, names in enumerate(needed) if name in names]
            results = engine.translate([lines[row] for row in rows], request)
            for row, result in zip(rows, results, strict=True):
                found[name][row] = result
        decisions = self._selector.select(
            lines,
            {name: [result.text for result in own] for name, own in found.items()},
            own_scores={name: [result.score for result in own] for name, own in found.items()},
            rule=self._rule,
            explained=request.explained,
        )
        return [replace(found[d.engine][row], decision=d) for row, d in enumerate(decisions)]
