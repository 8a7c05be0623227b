"""Choosing the device, and measuring how fast it is."""

import time

import torch

from ..errors import UserError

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
