"""More networks from the same data, trained beside the first, for an ensemble with it."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from ..model.network import Network
from ..storage.export import average
from . import workplace
from .children import Job, run_side_by_side
from .choosing import near_the_best
from .prepare import Prepared
from .progress import Report, Reporter
from .stage import Stage
from .trainer import Trainer

_SEEDS_APART = 1000  # so that runs of neighbouring seeds share no network


@contextmanager
def training_companions(stage: Stage, prepared: Prepared) -> Iterator[list[Network]]:
    """In the working folder. The block has its share of the threads, and fills the list."""
    threads, networks = torch.get_num_threads(), prepared.plan.networks
    share = max(1, threads // networks)
    jobs = [
        Job(
            f"{__name__}:train_companion",
            [replace(stage, seed=stage.seed + _SEEDS_APART * number), prepared, number + 1],
            share,
        )
        for number in range(1, networks)
    ]
    results = Future[list[Network | None]]()

    def run() -> None:
        try:
            results.set_result(run_side_by_side(jobs, lambda event: None))
        except Exception as error:
            results.set_exception(error)

    threading.Thread(target=run, daemon=True).start()  # an error here must not wait for them
    trained: list[Network] = []
    torch.set_num_threads(share)
    yield trained
    torch.set_num_threads(threads)
    trained += filter(None, results.result())


def train_companion(stage: Stage, prepared: Prepared, number: int, send: Report) -> Network | None:
    """None if a resumed run had no time left, and this network had saved nothing."""
    with workplace.working_in(workplace.for_a_companion(number)):
        trainer = Trainer(stage, prepared, torch.device("cpu"), Path.cwd())
        trainer.run(stage.clock, Reporter(send))
        if not workplace.LAST_CHECKPOINT.exists():
            return None
        return average(near_the_best(trainer.best_checkpoints()), *trainer.tokenizers).network
