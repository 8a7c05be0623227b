"""Matrix products in 8-bit integers, through oneDNN."""

import platform
from collections.abc import Callable, Iterable

import torch
from torch import Tensor
from torch.nn import functional as F

Product = Callable[[Tensor, Tensor, Tensor | None], Tensor]  # as `F.linear`

# Without VNNI a processor adds two products in 16 bits, which 255 x 63 x 2 just fits.
_LARGEST_WEIGHT = 63
_ZERO = 128  # inputs are unsigned
_TYPICAL_ROWS = 256


def int8_is_fast(device: torch.device) -> bool:
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    return device.type == "cpu" and x86 and torch.backends.mkldnn.is_available()


def _row_scales(matrix: Tensor, largest: int) -> Tensor:
    return matrix.abs().amax(-1, keepdim=True).clamp_(min=1e-12).div_(largest)


class Int8Products:
    """`F.linear`, in int8 for the given weights and as ever for any other.

    Each input row has its own scale, so its result does not depend on the other rows.
    """

    def __init__(self, weights: Iterable[Tensor]) -> None:
        self._packed = {}
        for weight in weights:
            scales = _row_scales(weight.detach(), _LARGEST_WEIGHT)
            rounded = (weight.detach() / scales).round_().to(torch.int8)
            packed = torch.ops.onednn.qlinear_prepack(rounded, [_TYPICAL_ROWS, weight.size(1)])
            zeros = torch.zeros(len(weight), dtype=torch.long)
            self._packed[weight] = (packed, scales.flatten(), zeros)

    def __call__(self, inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        if weight not in self._packed:
            return F.linear(inputs, weight, bias)
        rows = inputs.flatten(0, -2)
        scales = _row_scales(rows, 127)
        rounded = (rows / scales).add_(_ZERO + 0.5).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _ZERO, *self._packed[weight], None, 1.0, 0, torch.float32, "none", [], ""
        )
        if bias is None:
            products *= scales
        else:
            torch.addcmul(bias, products, scales, out=products)
        return products.view(*inputs.shape[:-1], -1)
