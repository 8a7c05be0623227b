"""A fitted selector: for each sentence, one of the engines' translations, and why."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, repeat
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from . import RULES, selector_folder
from .evidence import MERGED, Evidence, Models, batches
from .explanation import explain
from .paper_rule import select_hypothesis, select_variant
from .sentences import Sentences
from .tuning import Tuning

_RANK_RULES = ("paper", "akiba")


@dataclass(frozen=True)
class Decision:
    text: str
    engine: str
    rule: str
    reason: str  # the part of the rule that decided
    details: dict[str, Any] = field(default_factory=dict)  # empty unless asked for

    def as_json(self) -> dict[str, Any]:
        return {"engine": self.engine, "rule": self.rule, "reason": self.reason, **self.details}


@dataclass(frozen=True)
class Selector:
    """Threads may share one."""

    models: Models
    tuning: Tuning

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Selector":
        return cls(*selector_folder.load(Path(folder)))

    def save(self, folder: str | os.PathLike[str]) -> None:
        selector_folder.save(self.models, self.tuning, Path(folder))

    @cached_property
    def engines(self) -> list[str]:
        """Best first, on the development set."""
        return [engine.name for engine in self.tuning.engines]

    def needed(self, sources: Sequence[str], rule: str) -> list[list[str]]:
        """For each source, the engines whose output `rule` reads: the others need not run."""
        self.check(self.engines, rule)
        present = self._present(self.models.source_words.encode(sources), rule)
        return [list(compress(self.engines, row)) for row in present]

    def _present(self, sources: Sentences, rule: str) -> np.ndarray:
        if rule == "routed":
            return self.tuning.on_route(self.tuning.route(self.models, sources))
        present = (self.tuning.variant_of != MERGED) | (rule not in _RANK_RULES)
        return np.broadcast_to(present, (len(sources), len(present)))

    def select(
        self,
        sources: Sequence[str],
        outputs: Mapping[str, Sequence[str]],
        *,
        rule: str = RULES[0],
        explained: bool = False,
        own_scores: Mapping[str, Sequence[float]] | None = None,
    ) -> list[Decision]:
        """Choose from each engine's `outputs`. Give `own_scores` if they were given in fitting."""
        self.check(outputs, rule)
        if isinstance(sources, str) or any(len(each) != len(sources) for each in outputs.values()):
            raise UserError("each engine must give one line for each source")
        texts = zip(*(outputs[name] for name in self.engines), strict=True)
        scores: Iterable[Sequence[float]] = repeat([0.0] * len(self.engines), len(sources))
        if own_scores:
            scores = zip(*(own_scores[name] for name in self.engines), strict=True)
        return [
            decision
            for evidence in batches(self.models, zip(sources, texts, scores, strict=True))
            for decision in self.decide(evidence, rule, explained)
        ]

    def check(self, engines: Iterable[str], rule: str) -> None:
        if rule not in RULES:
            raise UserError(f"there is no rule {rule!r}; use {', '.join(RULES)}")
        if sorted(engines) != sorted(self.engines):
            raise UserError(
                f"this selector was fitted to the engines {', '.join(sorted(self.engines))}; "
                "give the output of each, once"
            )

    def decide(self, evidence: Evidence, rule: str, explained: bool) -> Iterator[Decision]:
        present = self._present(evidence.sources, rule)
        if rule in _RANK_RULES:
            decided = self._by_rank_tests(evidence, present, akiba=rule == "akiba")
        else:
            decided = self._by_scores(evidence, present, rule)
        for sentence, (engine, reason, workings) in enumerate(decided):
            details = explain(self.tuning, evidence, sentence, **workings) if explained else {}
            text = evidence.texts[sentence][engine]
            yield Decision(text, self.engines[engine], rule, reason, details)

    def _by_rank_tests(
        self, evidence: Evidence, present: np.ndarray, akiba: bool
    ) -> Iterator[tuple[int, str, dict[str, Any]]]:
        variant_of = self.tuning.variant_of
        totals = evidence.totals.swapaxes(0, 1)
        for texts, scores, meant in zip(
            evidence.texts, totals, evidence.meant(present), strict=True
        ):
            winners = {
                variant: select_hypothesis(texts, scores[variant], engines, akiba=akiba)
                for variant in self.tuning.variant_order
                if (engines := np.flatnonzero(meant & (variant_of == variant)).tolist())
            }
            variant, reason, cross_tests = select_variant(texts, scores, winners)
            yield winners[variant].engine, reason, {"winners": winners, "crossed": cross_tests}

    def _by_scores(
        self, evidence: Evidence, present: np.ndarray, rule: str
    ) -> Iterator[tuple[int, str, dict[str, Any]]]:
        tuning, parts = self.tuning, None
        routes = tuning.route(self.models, evidence.sources)
        if rule == "consensus":
            allowed, reason = evidence.meant(present), "consensus"
            scores = evidence.chrf.mean(2)
        elif (weights := tuning.weights[rule]) is None:
            allowed, reason = evidence.plausible(present), "best engine"
            scores = tuning.on_route(routes).astype(float)  # the first of equals is the best
        else:
            features, allowed = evidence.choices(present, tuning.variant_of, routes)
            parts, reason = features * weights, "weights"
            scores = parts.sum(2)
        scores = np.where(allowed, scores, -np.inf)
        # Sums of the same terms in another order must not break a tie.
        chosen = (scores >= scores.max(1, keepdims=True) - 1e-9).argmax(1)
        agreed = (evidence.firsts == evidence.firsts[range(len(chosen)), chosen, None]) | ~present
        for sentence, engine in enumerate(chosen.tolist()):
            workings = {"present": present[sentence], "scores": scores[sentence]}
            workings.update(
                routes=routes[sentence], parts=None if parts is None else parts[sentence]
            )
            yield engine, "agreement" if agreed[sentence].all() else reason, workings
