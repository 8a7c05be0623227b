"""Matrix products for decoding: plain, or through oneDNN with weights that are packed once."""

import platform
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from .hardware import common_size

_BLOCK = 4096  # outputs at a time: a block's results stay in cache, and their memory is reused
_TYPICAL_ROWS = 256
# Without VNNI a processor adds two products in 16 bits, which 255 x 63 x 2 just fits.
_LARGEST_WEIGHT = 63
_ZERO = 128  # int8 inputs are unsigned


def can_pack(weight: Tensor) -> bool:
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    return (
        x86
        and weight.is_cpu
        and weight.dtype == torch.float32
        and torch.backends.mkldnn.is_available()
    )


class Products:
    """`F.linear`, from the weights as they are at each call."""

    def __call__(
        self, inputs: Tensor, weight: Tensor, bias: Tensor, out: Tensor | None = None
    ) -> Tensor:
        """`bias` is (outputs), or has a row for each sentence of `inputs` (sentences, n, width).
        `out` (rows, outputs) is memory that the result may use."""
        if bias.dim() > 1:
            rows = torch.mm(inputs.flatten(0, -2), weight.T, out=out)
            return rows.view(*inputs.shape[:-1], -1).add_(bias[:, None])
        if out is None:
            return F.linear(inputs, weight, bias)
        torch.addmm(bias, inputs.flatten(0, -2), weight.T, out=out)
        return out.view(*inputs.shape[:-1], -1)

    def blocks(self, rows: Tensor, weight: Tensor) -> Iterator[Tensor]:
        """The columns of `rows @ weight.T`, some thousands at a time."""
        return (F.linear(rows, block) for block in weight.split(_BLOCK))


PLAIN = Products()


class PackedProducts(Products):
    """For the given weights only, as they are now. Plain products repack them at every call."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        self._packed = {
            weight: [self._pack(block) for block in weight.detach().split(_BLOCK)]
            for weight in weights
        }

    def __call__(
        self, inputs: Tensor, weight: Tensor, bias: Tensor, out: Tensor | None = None
    ) -> Tensor:
        rows, shape = inputs.flatten(0, -2), (*inputs.shape[:-1], -1)
        bias = bias[:, None] if bias.dim() > 1 else bias
        if len(weight) <= _BLOCK:
            return next(self.blocks(rows, weight)).view(shape).add_(bias)
        out = (rows.new_empty(len(rows), len(weight)) if out is None else out).view(shape)
        parts = self.blocks(rows, weight), bias.split(_BLOCK, -1), out.split(_BLOCK, -1)
        for products, biases, place in zip(*parts, strict=True):
            torch.add(products.view(shape), biases, out=place)
        return out

    def _pack(self, block: Tensor) -> Any:
        return torch.ops.mkldnn._reorder_linear_weight(block, _TYPICAL_ROWS)

    def blocks(self, rows: Tensor, weight: Tensor) -> Iterator[Tensor]:
        padded = _to_a_common_size(rows)
        for block in self._packed[weight]:
            yield torch.ops.mkldnn._linear_pointwise(padded, block, None, "none", [], "")[
                : len(rows)
            ]


class Int8Products(PackedProducts):
    """Each input row has its own scale, so its result does not depend on the other rows."""

    def _pack(self, block: Tensor) -> Any:
        scales = _row_scales(block, _LARGEST_WEIGHT)
        rounded = (block / scales).round_().to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(rounded, [_TYPICAL_ROWS, block.size(1)])
        return packed, scales.flatten(), block.new_zeros(len(block), dtype=torch.long)

    def blocks(self, rows: Tensor, weight: Tensor) -> Iterator[Tensor]:
        scales = _row_scales(rows, 127)
        rounded = _to_a_common_size((rows / scales).add_(_ZERO + 0.5).to(torch.uint8))
        for block in self._packed[weight]:
            yield torch.ops.onednn.qlinear_pointwise(
                rounded, 1.0, _ZERO, *block, None, 1.0, 0, torch.float32, "none", [], ""
            )[: len(rows)].mul_(scales)


def _to_a_common_size(rows: Tensor) -> Tensor:
    """oneDNN compiles and keeps a kernel for each row count, so use eight counts an octave."""
    spare = common_size(len(rows), 8) - len(rows)
    return F.pad(rows, (0, 0, 0, spare)) if spare else rows


def _row_scales(matrix: Tensor, largest: int) -> Tensor:
    return matrix.abs().amax(-1, keepdim=True).clamp_(min=1e-12).div_(largest)
