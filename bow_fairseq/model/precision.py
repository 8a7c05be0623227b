"""Which number format a computation gets."""

from functools import cache

import torch
from torch import Tensor


def at_least_float32(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


@cache
def cpu_has_bfloat16() -> bool:
    """True only for real instructions: oneDNN also emulates them, more slowly than float32."""
    return (
        torch.cpu._is_avx512_bf16_supported()
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
