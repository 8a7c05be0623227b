"""Reading fairseq's checkpoints without running their content, and the stamp we put in them."""

import argparse
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import UserError

FORMAT_VERSION = 2


def allow_fairseq_types() -> None:
    """Let torch's restricted loader build the plain data types that fairseq stores.

    fairseq keeps legacy configurations as `Namespace`, and BLEU meters as numpy values.
    """
    array, scalar = np.zeros(1).__reduce__()[0], np.float64(0).__reduce__()[0]
    number_types = [type(np.dtype(name)) for name in ("int32", "int64", "float32", "float64")]
    allowed: list[Any] = [argparse.Namespace, np.ndarray, np.dtype, array, scalar, *number_types]
    torch.serialization.add_safe_globals(allowed)


def read_checkpoint(path: Path) -> dict[str, Any]:
    allow_fairseq_types()
    if not path.is_file():
        raise UserError(f"{path}: no such checkpoint")
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
        return {key: checkpoint[key] for key in ("cfg", "model", "task_state", "extra_state")}
    except (pickle.UnpicklingError, RuntimeError, OSError, EOFError, LookupError, TypeError):
        raise UserError(f"{path} is cut off, or is no checkpoint made by fairseq-train") from None


def stamp(dictionaries: Mapping[str, str]) -> dict[str, Any]:
    """What a checkpoint's task state says of itself, given each side's dictionary fingerprint."""
    return {"bow_format": FORMAT_VERSION, "dictionaries": dict(dictionaries)}


def check_stamp(task_state: Mapping[str, Any], dictionaries: Mapping[str, str], data: str) -> None:
    """Refuse a newer format, or dictionaries other than those that the model learned with."""
    if task_state.get("bow_format", FORMAT_VERSION) > FORMAT_VERSION:
        raise UserError("the checkpoint is from a newer bow_fairseq; upgrade to read it")
    for side, fingerprint in task_state.get("dictionaries", {}).items():
        if fingerprint != dictionaries[side]:
            raise UserError(
                f"the {side} dictionary in {data} is not the one that the checkpoint was trained "
                "with; use its own data, or preprocess with its --srcdict and --tgtdict"
            )
