"""The system folder, and translating with it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from ...core.search import SearchOptions
from ...errors import UserError
from ...selection import RULES
from ...stored import read_versioned_json
from ..engine import Engine
from ..model_folder import Model
from ..translation import Alternative, Translation

if TYPE_CHECKING:
    from ...selection.selector import Selector

FORMAT_VERSION = 1
CONFIG = "system.json"
SELECTOR = "selector"
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,63}")


def is_system(folder: Path) -> bool:
    return (folder / CONFIG).is_file()


def engine_folder(system: Path, name: str) -> Path:
    if not isinstance(name, str) or not _PLAIN_NAME.fullmatch(name):
        raise UserError(
            f"{name!r} cannot name a folder in {system}; use up to 60 letters, digits, - and _"
        )
    return system / "engines" / name


@dataclass(frozen=True)
class System:
    engines: dict[str, Model]
    selector: "Selector"

    @classmethod
    def load(cls, folder: Path) -> "System":
        from ...selection.selector import Selector  # a lone model need not wait for scipy

        read_versioned_json(folder / CONFIG, FORMAT_VERSION)
        selector = Selector.load(folder / SELECTOR)
        engines = {name: Model.load(engine_folder(folder, name)) for name in selector.engines}
        return cls(engines, selector)


class Committee:
    """A system at work, in the place of one engine."""

    def __init__(self, system: System, device: torch.device, fast: bool, rule: str | None) -> None:
        self._selector, self._rule = system.selector, rule or RULES[0]
        self._selector.check(system.engines, self._rule)
        self._engines = {name: Engine(each, device, fast) for name, each in system.engines.items()}

    def translate(
        self, lines: list[str], options: SearchOptions, nbest: int, explained: bool
    ) -> list[Translation]:
        needed = self._selector.needed(lines, self._rule)
        found = {}
        for name, engine in self._engines.items():
            found[name] = [Translation("", [Alternative("", 0.0)], [])] * len(lines)
            rows = [row for row, names in enumerate(needed) if name in names]
            results = engine.translate([lines[row] for row in rows], options, nbest, explained)
            for row, result in zip(rows, results, strict=True):
                found[name][row] = result
        decisions = self._selector.select(
            lines,
            {name: [result.text for result in own] for name, own in found.items()},
            own_scores={name: [result.score for result in own] for name, own in found.items()},
            rule=self._rule,
            explained=explained,
        )
        return [replace(found[d.engine][row], decision=d) for row, d in enumerate(decisions)]
