"""Choosing the device, what suits it, and how fast it is."""

import os
import shutil
import time
from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor

from ..errors import UserError

_SKIPPING_NEEDLESS_WORK = {"cpu"}
_MEASURING_SECONDS = 0.5  # in less, a passing slowdown can decide the width of a network


def choose_device(name: str | None) -> torch.device:
    """The named device; with no name, the GPU if there is one."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise UserError(f"unknown device {name!r}; use cpu, cuda or cuda:N")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise UserError(f"there is no GPU {name!r} here; use --device cpu")
    return device


def keeps_shapes(tensor: Tensor) -> bool:
    """Whether no shape may depend on a value. A GPU is quicker at needless work than at telling
    the host which work is needless, and a graph can replay only fixed shapes."""
    return tensor.device.type not in _SKIPPING_NEEDLESS_WORK


def common_size(size: int, sizes_an_octave: int) -> int:
    """The next size up among few, since each has something compiled or recorded for it."""
    return size + -size % 2 ** max(0, size.bit_length() - sizes_an_octave.bit_length())


@cache
def gpu_has_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)


def runs_triton(scores: Tensor) -> bool:
    return scores.dtype != torch.float64 and gpu_has_bfloat16(scores.device) and _has_triton()


@cache
def _has_triton() -> bool:
    """It supports the same cards, comes with torch on Linux, and compiles a launcher in C."""
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    return bool(compiler and find_spec("triton"))


def matmul_rate(device: torch.device, dtype: torch.dtype = torch.float32) -> float:
    """Multiply-adds a second, at the best of many tries."""
    size = 512 if device.type == "cpu" else 8192 if dtype.itemsize < 4 else 2048
    matrix = torch.ones(size, size, device=device, dtype=dtype)
    times: list[float] = []
    while len(times) < 20 or sum(times) < _MEASURING_SECONDS:
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()  # reading a value waits for a GPU
        times.append(time.perf_counter() - start)
    return size**3 / min(times)
