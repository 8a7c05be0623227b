"""Loading a checkpoint, and carrying on from it exactly."""

import logging
import re
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils
from fairseq.file_io import PathManager
from fairseq.trainer import Trainer

from ...errors import UserError
from ...storage.checkpoints import allow_fairseq_types, check_format, read_restricted
from ...storage.migrations import upgrade_checkpoint
from ..resuming import starting_point
from ..wrapping import refusing, running, wrap
from .saving import claim
from .steps import excuse_the_warm_up

logger = logging.getLogger(__name__)

_RESOLVER = re.compile(r"\$\{[^}]*(:|\$\{)")  # OmegaConf would call it


def install() -> None:
    # torch 2.6 restricted `torch.load`, after which no fairseq checkpoint loaded.
    allow_fairseq_types()
    wrap(checkpoint_utils, "load_checkpoint_to_cpu", _vet_first)
    wrap(checkpoint_utils, "load_checkpoint", _resume)
    wrap(Trainer, "load_checkpoint", _check_dictionaries)
    wrap(Trainer, "load_checkpoint", _start_afresh)
    wrap(Trainer, "state_dict", _store_patience)


def _vetted(path: Any) -> dict[str, Any]:
    with refusing():
        state = read_restricted(Path(PathManager.get_local_path(str(path))))
        check_format(state.get("task_state") or {})
        if _calls_a_resolver([state.get("cfg"), state.get("args")]):
            raise UserError(f"{path} has a setting that calls a function; it is not safe to load")
    return state


def _calls_a_resolver(settings: Any) -> bool:
    waiting, seen = [settings], set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, str) and _RESOLVER.search(value):
            return True
        if isinstance(value, Namespace | Mapping | list | tuple) and id(value) not in seen:
            seen.add(id(value))
            value = vars(value) if isinstance(value, Namespace) else value
            waiting += value.values() if isinstance(value, Mapping) else value
    return False


def _vet_first(original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
    # A cut-off file ends in a traceback, and some builds of fairseq unpickle anything.
    _vetted(path)
    return upgrade_checkpoint(original(path, *args, **kwargs))


def _check_dictionaries(original: Any, trainer: Any, path: str, *args: Any, **kwargs: Any) -> Any:
    # The trainer saves the task's state, but never shows it to the task again.
    if PathManager.isfile(path) and hasattr(trainer.task, "check_dictionaries"):
        trainer.task.check_dictionaries(_vetted(path).get("task_state") or {})
    return original(trainer, path, *args, **kwargs)


def _start_afresh(
    original: Any, trainer: Any, path: str, reset_optimizer: bool = False, *args: Any, **kwargs: Any
) -> Any:
    # Fine-tuning inherits the parent's clock, and an average that the checkpoint lacks is
    # started from weights that have just been deleted.
    ema = trainer.cfg.ema
    stored = _vetted(path).get("extra_state", {}) if PathManager.isfile(path) else {}
    new_average = bool(ema.store_ema and stored and "ema" not in stored)
    ema.store_ema &= not new_average
    state = original(trainer, path, reset_optimizer, *args, **kwargs)
    ema.store_ema |= new_average  # which the trainer now builds from the loaded weights
    if reset_optimizer:
        trainer._previous_training_time = 0
    return state


def _resume(original: Any, cfg: Any, trainer: Any, **more: Any) -> Any:
    if trainer.data_parallel_rank == 0 and not cfg.no_save:
        claim(Path(cfg.save_dir), trainer.checkpoint_suffix)
    if cfg.finetune_from_model and starting_point(cfg)[0] == Path(cfg.finetune_from_model):
        _vetted(cfg.finetune_from_model)
    stored, batches = original(cfg, trainer, **more)
    if stored is None:
        _require_no_named_start(cfg)
    excuse_the_warm_up(trainer)
    # The count of bad validations is kept on a function, and starts again with each process.
    patience = (stored or {}).get("patience") or {}
    if not trainer.get_num_updates() or patience.pop("limits", None) != _limits(trainer):
        patience = {}
    for counter in _patience_counters():
        counter.clear()
        counter.update(patience)
    if _finished(trainer, patience):
        # fairseq looks at these limits only after a step, so each rerun would take one more.
        logger.info("this run has reached its limit already")
        trainer.cfg.optimization.max_epoch = -1
    return stored, batches


def _require_no_named_start(cfg: Any) -> None:
    # fairseq takes a file that it cannot find as a wish to start from nothing.
    own = {Path("checkpoint_last.pt").resolve(), Path(cfg.save_dir, "checkpoint_last.pt").resolve()}
    named = {"--restore-file": cfg.restore_file, "--continue-once": cfg.continue_once}
    for flag, path in named.items():
        if path and Path(path).resolve() not in own:
            raise SystemExit(f"error: {flag} {path}: no such checkpoint")


def _patience_counters() -> list[dict[str, Any]]:
    return [vars(command.should_stop_early) for command in running("train")]


def _limits(trainer: Any) -> list[Any]:
    """A run that is given other limits gets its patience afresh."""
    limits, metric = trainer.cfg.optimization, trainer.cfg.checkpoint.best_checkpoint_metric
    return [limits.max_epoch, limits.max_update, metric]


def _store_patience(original: Any, trainer: Any) -> Any:
    state = original(trainer)
    for counter in filter(None, _patience_counters()):
        best, bad = float(counter["best"]), counter["num_runs"]
        state["extra_state"]["patience"] = {
            "best": best,
            "num_runs": bad,
            "limits": _limits(trainer),
        }
    return state


def _finished(trainer: Any, patience: Mapping[str, Any]) -> bool:
    limits = trainer.cfg.optimization
    exhausted = 0 < trainer.cfg.checkpoint.patience <= patience.get("num_runs", 0)
    timed = limits.stop_time_hours > 0  # and perhaps given more time now
    return 0 < limits.max_update <= trainer.get_num_updates() or (exhausted and not timed)
