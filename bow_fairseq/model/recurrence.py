"""Running torch's LSTM layers: over padded sentences, and one step at a time."""

import warnings
from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import Tensor, nn

from .hardware import keeps_shapes
from .precision import product_dtype, unmixed

# They are copied once for a whole batch, as casting them would do anyway.
warnings.filterwarnings("ignore", "RNN module weights are not part", module=__name__)

_SATURATED = 1e4  # a sigmoid of this is exactly 1, and of its negative exactly 0
_MARK_COLUMNS = 16  # one is used; the rest keep rows aligned for vector instructions


def both_ways(layer: nn.LSTM, inputs: Tensor, padding: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """States, final state and final cell for `inputs` (source, batch, n), directions summed.

    `padding` (batch, source) is on the right, and the states there mean nothing.
    """
    lengths = (~padding).sum(1)
    weights: list[Tensor] = list(layer.parameters())
    if keeps_shapes(inputs) or padding.any():
        inputs, weights = _holding_at_padding(inputs, weights, padding)
    start = inputs.new_zeros(2, inputs.size(1), layer.hidden_size)
    both, cell = run(layer, inputs, (start, start.clone()), weights)
    forwards, backwards = both.chunk(2, dim=-1)
    last = forwards[lengths - 1, torch.arange(len(lengths), device=lengths.device)]
    return forwards + backwards, last + backwards[0], cell.sum(0)


def _holding_at_padding(
    inputs: Tensor, weights: list[Tensor], padding: Tensor
) -> tuple[Tensor, list[Tensor]]:
    """Packing would leave the fused kernels. Instead, one more input marks padding, and its
    weights shut the input gate and open the forget gate, so the cell passes through unchanged.
    """
    marks = padding.T[..., None].expand(-1, -1, _MARK_COLUMNS).to(inputs.dtype)
    hold = weights[0].new_zeros(len(weights[0]), _MARK_COLUMNS)
    enter, keep, _, _ = hold[:, 0].chunk(4)
    enter.fill_(-_SATURATED)
    keep.fill_(_SATURATED)
    for input_weight in (0, 4):  # of each direction
        weights[input_weight] = torch.cat([weights[input_weight], hold], 1)
    return torch.cat([inputs, marks], -1), weights


def run(
    layer: nn.LSTM, inputs: Tensor, state: Sequence[Tensor], weights: Sequence[Tensor] = ()
) -> tuple[Tensor, Tensor]:
    """States and final cell, with the layer's own weights unless others are given."""
    tensors = [inputs, *state, *(weights or layer.parameters())]
    if inputs.is_cuda:  # where autocast gives an LSTM float16, whatever is asked
        dtype = product_dtype(tensors[-1])
        tensors = [each.to(dtype) for each in tensors]
    with unmixed(inputs) if inputs.is_cuda else nullcontext():
        states, _, cell = torch.lstm(
            tensors[0], tensors[1:3], tensors[3:], has_biases=True, num_layers=1, dropout=0.0,
            train=layer.training, bidirectional=layer.bidirectional, batch_first=False,
        )  # fmt: skip
    return states, cell


def advance(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """An LSTM's next state and cell, from the sums that enter its four gates."""
    enter, keep, candidate, show = gates.chunk(4, 1)
    cell = torch.addcmul(keep.sigmoid() * cell, enter.sigmoid(), _tanh(candidate))
    return show.sigmoid() * _tanh(cell), cell


def _tanh(values: Tensor) -> Tensor:
    if values.dtype != torch.float32 or not values.is_cpu:
        return values.tanh()
    return torch.sigmoid(2 * values).mul(2).sub_(1)  # torch's own takes twice as long
