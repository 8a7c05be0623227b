"""Reading fairseq's checkpoints without running their content, and the stamp we put in them."""

import argparse
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import UserError
from .migrations import FORMAT_VERSION, upgrade_checkpoint

NETWORK_PREFIX = "network."  # of the network's weights in a checkpoint


def allow_fairseq_types() -> None:
    """Let torch's restricted loader build the plain data types that fairseq stores.

    fairseq keeps legacy configurations as `Namespace`, and BLEU meters as numpy values.
    """
    array, scalar = np.zeros(1).__reduce__()[0], np.float64(0).__reduce__()[0]
    number_types = [type(np.dtype(name)) for name in ("int32", "int64", "float32", "float64")]
    allowed: list[Any] = [argparse.Namespace, np.ndarray, np.dtype, array, scalar, *number_types]
    torch.serialization.add_safe_globals(allowed)


def read_restricted(path: Path) -> dict[str, Any]:
    """Any of fairseq's checkpoints. Its tensors are mapped, so a look at the rest is cheap."""
    allow_fairseq_types()
    if not path.is_file():
        raise UserError(f"{path}: no such checkpoint")
    try:
        mapped = zipfile.is_zipfile(path)
        checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=mapped)
    except PermissionError:
        raise
    except Exception:  # a broken pickle can raise anything
        checkpoint = None
    if not isinstance(checkpoint, dict) or "model" not in checkpoint:
        raise _unreadable(path)
    return checkpoint


def read_checkpoint(path: Path) -> dict[str, Any]:
    checkpoint = read_restricted(path)
    if not all(key in checkpoint for key in ("cfg", "task_state", "extra_state")):
        raise _unreadable(path)
    return upgrade_checkpoint(checkpoint)


def _unreadable(path: Path) -> UserError:
    return UserError(
        f"{path} is cut off, holds objects that are not safe to load, "
        "or is no checkpoint made by fairseq-train"
    )


def stamp(dictionaries: Mapping[str, str]) -> dict[str, Any]:
    """What a checkpoint's task state says of itself, given each side's dictionary fingerprint."""
    return {"bow_format": FORMAT_VERSION, "dictionaries": dict(dictionaries)}


def check_format(task_state: Mapping[str, Any]) -> None:
    if task_state.get("bow_format", FORMAT_VERSION) > FORMAT_VERSION:
        raise UserError("the checkpoint is from a newer bow_fairseq; upgrade to read it")


def check_stamp(task_state: Mapping[str, Any], dictionaries: Mapping[str, str], data: str) -> None:
    """Refuse a newer format, or dictionaries other than those that the model learned with."""
    check_format(task_state)
    for side, fingerprint in task_state.get("dictionaries", {}).items():
        if fingerprint != dictionaries[side]:
            raise UserError(
                f"the {side} dictionary in {data} is not the one that the checkpoint was trained "
                "with; use its own data, or preprocess with its --srcdict and --tgtdict"
            )
