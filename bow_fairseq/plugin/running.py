"""Driving fairseq's trainer from Python: its data, its configuration and its loop."""

import sys
from argparse import ArgumentParser, Namespace
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from inspect import isfunction
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import torch
from fairseq import checkpoint_utils, options
from fairseq.data.indexed_dataset import MMapIndexedDataset, best_fitting_int_dtype
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from ..errors import UserError
from ..storage.checkpoints import NETWORK_PREFIX
from .events import Listener, listening
from .registration import register_once


@contextmanager
def binarising(prefix: Path, words: int) -> Iterator[Callable[[Sequence[int]], None]]:
    """Yield a function that adds a sentence to fairseq's files `prefix.bin` and `prefix.idx`."""
    kind, lengths = best_fitting_int_dtype(words), array("i")
    with Path(f"{prefix}.bin").open("wb") as file:

        def add(indices: Sequence[int]) -> None:
            file.write(array(np.dtype(kind).char, indices))
            lengths.append(len(indices))

        yield add
    with MMapIndexedDataset.Index.writer(f"{prefix}.idx", kind) as index:
        index.write(lengths)


def write_initial_weights(weights: Mapping[str, torch.Tensor], path: Path) -> None:
    """The least that `--finetune-from-model` takes for a checkpoint."""
    model = {NETWORK_PREFIX + name: weight for name, weight in weights.items()}
    history = {"lr_scheduler_state": {}, "num_updates": 0}
    progress = {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}}
    torch.save({"model": model, "optimizer_history": [history], "extra_state": progress}, path)


def refuse_flags(message: str) -> NoReturn:
    raise UserError(f"in the flags for fairseq-train: {message}")


def _parser() -> ArgumentParser:
    register_once()
    parser = options.get_training_parser()
    parser.error = refuse_flags
    return parser


def general_flags(flags: Sequence[str]) -> Namespace:
    """What `flags` say by themselves, in the options that every architecture has."""
    return _parser().parse_known_args(flags)[0]


def arguments(data: str, settings: Mapping[str, Any], flags: Sequence[str]) -> Namespace:
    """`settings` win over an architecture's recipe, and the user's `flags` over both."""
    return options.parse_args_and_arch(
        _parser(), [data, *flags], modify_parser=lambda parser: parser.set_defaults(**settings)
    )


def configuration(args: Namespace) -> Any:
    return convert_namespace_to_omegaconf(args)


def run_trainer(config: Any, listener: Listener) -> None:
    """`listener` may change the limits in `config` as the run goes."""
    from fairseq_cli import train  # which would log to standard output, if nothing else did yet

    # fairseq keeps the best score on a function, where the next run would find it.
    vars(checkpoint_utils.save_checkpoint).pop("best", None)
    _spare_the_compilers_import()
    with listening(listener):
        train.main(config)


def _spare_the_compilers_import() -> None:
    """torch hides its optimisers' methods from its compiler, which takes seconds to import for
    that alone. Nothing is compiled here, so each can stand for its own hidden form."""
    methods = [
        *vars(torch.optim.Optimizer).values(),
        *vars(sys.modules["torch.optim.adam"]).values(),
    ]
    for hidden in filter(isfunction, (getattr(each, "__wrapped__", None) for each in methods)):
        vars(hidden).setdefault("__dynamo_disable", hidden)
