"""What a selector learns from the development set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .evidence import MERGED, Models
from .sentences import Sentences


@dataclass(frozen=True)
class Entrant:
    """What a selector knows of an engine."""

    name: str
    variant: int  # a place in the variants, or MERGED
    bleu: float


@dataclass(frozen=True)
class Tuning:
    variants: Sequence[str]
    engines: Sequence[Entrant]  # best first
    variant_order: Sequence[int]  # best first, by what the paper's rule selects in each
    routing: Sequence[float]  # weights for `Models.routes`
    weights: dict[str, Sequence[float] | None]  # by rule; None where they beat no single engine
    bleu: dict[str, float]  # by rule; cross-validated where it has weights

    @cached_property
    def variant_of(self) -> np.ndarray:
        return np.array([engine.variant for engine in self.engines])

    def route(self, models: Models, sources: Sentences) -> np.ndarray:
        """(sentences, variants): how likely each variant is to translate the source best."""
        return models.routes(sources).probabilities(np.array(self.routing))

    def on_route(self, routes: np.ndarray) -> np.ndarray:
        """(sentences, engines): true for the likeliest variant's engines, and for merged ones."""
        return (self.variant_of == routes.argmax(1)[:, None]) | (self.variant_of == MERGED)
