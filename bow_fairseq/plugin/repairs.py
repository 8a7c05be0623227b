"""Every patch to fairseq itself, each with its cause. All else is done by subclassing."""

import logging
import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq import options, scoring
from fairseq.data import data_utils
from fairseq.file_chunker_utils import ChunkLineIterator
from fairseq.file_io import PathManager
from fairseq.optim.adam import Adam
from fairseq.trainer import Trainer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..allocator import keep_freed_memory
from ..atomic import replacing
from ..core.checkpoint import allow_fairseq_types
from ..errors import UserError
from .defaults import defaults_for, settle
from .input_check import check_inputs
from .learning_rate import BudgetSchedule, budget_spent
from .optimizers import can_fuse, fused_step

logger = logging.getLogger(__name__)

_HYDRA_DEPRECATIONS = ("https://hydra.cc/docs/.*upgrades/", "hydra.experimental")


def install() -> None:
    # torch 2.6 restricted `torch.load`, after which no fairseq checkpoint loaded.
    allow_fairseq_types()
    _wrap(data_utils, "batch_by_size", _keep_last_batch)
    _wrap(data_utils, "collate_tokens", _pad_at_once)
    _wrap(options, "parse_args_and_arch", _parse_with_defaults)
    _wrap(options, "add_preprocess_args", _check_before_preprocessing)
    _wrap(ChunkLineIterator, "__iter__", _count_bytes_ourselves)
    _wrap(scoring, "build_scorer", _explain_score)
    _wrap(PathManager, "copy", _copy_atomically)
    _wrap(Trainer, "lr_step_update", _tell_schedule_the_budget)
    _wrap(Adam, "step", _step_fused)
    # fairseq uses hydra and torch in ways that they deprecate, and users can mend none of it.
    for message in _HYDRA_DEPRECATIONS:
        warnings.filterwarnings("ignore", f"(?s).*{message}", UserWarning)
    warnings.filterwarnings("ignore", ".*'pin_memory' argument is set as true")
    warnings.filterwarnings("ignore", ".*torch.cuda.amp.autocast", FutureWarning)


def _wrap(owner: Any, name: str, repair: Callable[..., Any]) -> None:
    """Route calls of `owner.name` through `repair`, which gets the original first."""
    original = getattr(owner, name)
    setattr(owner, name, wraps(original)(lambda *args, **kwargs: repair(original, *args, **kwargs)))


def _keep_last_batch(original: Any, indices: Any, *args: Any, **kwargs: Any) -> list[Any]:
    # fairseq discards a last batch whose size is no multiple of 8, sentences and all.
    indices = indices if isinstance(indices, np.ndarray) else np.fromiter(indices, np.int64)
    batches = list(original(indices, *args, **kwargs)) if len(indices) else []
    rest = indices[sum(map(len, batches)) :]
    return [*batches, rest] if len(rest) else batches


def _pad_at_once(
    original: Any,
    values: list[Tensor],
    pad_idx: int,
    eos_idx: int | None = None,
    left_pad: bool = False,
    move_eos_to_beginning: bool = False,
    pad_to_length: int | None = None,
    pad_to_multiple: int = 1,
    pad_to_bsz: int | None = None,
) -> Tensor:
    # fairseq copies a batch row by row in Python: a tenth of a small network's step.
    shapes = pad_to_length, pad_to_multiple, pad_to_bsz
    if left_pad or eos_idx is None or shapes != (None, 1, None):
        return original(values, pad_idx, eos_idx, left_pad, move_eos_to_beginning, *shapes)
    rows = pad_sequence(values, batch_first=True, padding_value=pad_idx)
    if move_eos_to_beginning:
        lasts = torch.tensor([value.size(0) - 1 for value in values], device=rows.device)
        rows = rows.scatter_(1, lasts[:, None], pad_idx).roll(1, 1)
        rows[:, 0] = eos_idx
    return rows


def _parse_with_defaults(
    original: Any,
    parser: ArgumentParser,
    input_args: Sequence[str] | None = None,
    parse_known: bool = False,
    suppress_defaults: bool = False,
    modify_parser: Callable[[ArgumentParser], None] | None = None,
) -> Any:
    # An architecture can set only the model's own options, not the optimiser or the batch size.
    if suppress_defaults:  # fairseq calls back here for its first pass
        return original(parser, input_args, parse_known, True, modify_parser)
    flags = {word.split("=")[0] for word in (sys.argv[1:] if input_args is None else input_args)}
    defaults: dict[str, Any] = {}
    keep_freed_memory()  # a process that parses fairseq's command line is a command

    def modify(parser: ArgumentParser) -> None:
        if modify_parser:
            modify_parser(parser)
        if not defaults:
            defaults.update(defaults_for(parser.parse_known_args(input_args)[0], flags))
        parser.set_defaults(**defaults)

    parsed = original(parser, input_args, parse_known, False, modify)
    settle(parsed[0] if parse_known else parsed, flags)
    return parsed


def _check_before_preprocessing(original: Any, parser: Any) -> Any:
    # fairseq-preprocess breaks lines at a lone CR, compares no line counts, and has no hook.
    def parse_and_check(parse: Any, *args: Any, **kwargs: Any) -> Namespace:
        parsed = parse(*args, **kwargs)
        try:
            check_inputs(parsed)
        except UserError as error:
            raise SystemExit(f"error: {error}") from None
        return parsed

    parser.parse_args = partial(parse_and_check, parser.parse_args)
    return original(parser)


def _count_bytes_ourselves(original: Any, chunk: Any) -> Iterator[str]:
    # fairseq asks a text file for its position at every line: half of preprocessing's time.
    position, end = chunk._start_offset, chunk._end_offset
    if not 0 < end < 2**63 or position >= 2**63:  # no plain byte offsets
        yield from original(chunk)
        return
    chunk._fd.buffer.seek(position)
    for line in chunk._fd.buffer:
        position += len(line)
        if position > end:
            return
        yield line.decode()


def _explain_score(original: Any, *args: Any, **kwargs: Any) -> Any:
    # fairseq-generate rebuilds references from the binarised data, unknown words lost.
    logger.info(
        "the closing BLEU uses references rebuilt from the binarised data, where unknown words "
        "read <<unk>>; for a score to publish, run `bow-fairseq score` on the raw references"
    )
    return original(*args, **kwargs)


def _copy_atomically(original: Any, source: str, target: str, overwrite: bool = False) -> Any:
    # Only a checkpoint's first name is written atomically; a kill empties checkpoint_last.pt.
    if not overwrite or "://" in target:
        return original(source, target, overwrite)
    with replacing(Path(target)) as draft:
        return original(source, str(draft), overwrite)


def _tell_schedule_the_budget(original: Any, trainer: Any) -> Any:
    # A scheduler is told neither the length of an epoch nor the time trained.
    if isinstance(trainer.lr_scheduler, BudgetSchedule):
        trainer.lr_scheduler.spent = budget_spent(trainer)
    return original(trainer)


def _step_fused(original: Any, optimizer: Any, closure: Any = None) -> Any:
    # fairseq's Adam makes seven passes over each parameter.
    if closure is None and can_fuse(optimizer):
        return fused_step(optimizer)
    return original(optimizer, closure)
