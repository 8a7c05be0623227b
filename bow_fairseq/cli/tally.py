"""How often each engine won, and by which part of the rule."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..variants.selector import Decision


class Tally:
    def __init__(self) -> None:
        self._reasons, self._engines = Counter[str](), Counter[str]()

    def add(self, decisions: Iterable["Decision"]) -> None:
        for decision in decisions:
            self._reasons[decision.reason] += 1
            self._engines[decision.engine] += 1

    def report(self) -> None:
        for title, counts in (("Decided by", self._reasons), ("Taken from", self._engines)):
            shares = [f"{key} {n:,} ({n / counts.total():.0%})" for key, n in counts.most_common()]
            if shares:
                print(f"{title}: {', '.join(shares)}", file=sys.stderr)
