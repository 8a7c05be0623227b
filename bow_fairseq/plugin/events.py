"""What a training run tells whoever listens in its process."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fairseq.trainer import Trainer

from .learning_rate import budget_spent
from .wrapping import wrap

_FIGURES = ("nll_loss", "bow_loss", "bow_weight", "bleu")


@dataclass(frozen=True)
class Stepped:
    updates: int
    epochs: float
    seconds: float  # of training, a resumed run's earlier ones included
    spent: float  # the share of the tightest limit
    figures: dict[str, float]


@dataclass(frozen=True)
class Validated:
    updates: int
    seconds: float  # that it took
    figures: dict[str, float]


Listener = Callable[[Stepped | Validated], None]
_listeners: list[Listener] = []


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def install() -> None:
    wrap(Trainer, "train_step", _announce_step)


def announce(event: Stepped | Validated) -> None:
    for listener in _listeners:
        listener(event)


def figures_of(stats: Mapping[str, Any]) -> dict[str, float]:
    return {name: float(stats[name]) for name in _FIGURES if name in stats}


def _announce_step(original: Any, trainer: Any, *args: Any, **kwargs: Any) -> Any:
    stats = original(trainer, *args, **kwargs)
    if _listeners and stats:
        position = trainer.get_num_updates(), trainer.task.epochs_trained()
        seconds = trainer.cumulative_training_time()
        announce(Stepped(*position, seconds, budget_spent(trainer), figures_of(stats)))
    return stats
