"""Which number format a computation gets."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

_LEAST_LOGIT = -80.0  # whose sigmoid float32 still holds


def at_least_float32(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


def _is_mixed(device: str) -> bool:
    return torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)


def product_dtype(weight: Tensor) -> torch.dtype:
    """What a product with `weight` is worked out in."""
    device = weight.device.type
    return torch.get_autocast_dtype(device) if _is_mixed(device) else weight.dtype


def unmixed(tensor: Tensor) -> AbstractContextManager[object]:
    """Within it, every operation keeps the type of its inputs."""
    device = tensor.device.type
    return torch.autocast(device, enabled=False) if _is_mixed(device) else nullcontext()


def log_sigmoid(logits: Tensor) -> Tensor:
    """On a CPU torch's own takes six times as long, as does its binary cross-entropy."""
    return logits.clamp(min=_LEAST_LOGIT).sigmoid().log() if logits.is_cpu else F.logsigmoid(logits)


@cache
def cpu_has_bfloat16() -> bool:
    """True only for real instructions: oneDNN also emulates them, more slowly than float32."""
    return (
        torch.cpu._is_avx512_bf16_supported()
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
