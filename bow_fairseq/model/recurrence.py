"""Running torch's LSTM layers: over padded sentences, and one step at a time."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

_SATURATED = 1e4  # a sigmoid of this is exactly 1, and of its negative exactly 0
_MARK_COLUMNS = 16  # one is used; the rest keep rows aligned for vector instructions


def both_ways(layer: nn.LSTM, inputs: Tensor, padding: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """States, final state and final cell for `inputs` (source, batch, n), directions summed.

    `padding` (batch, source) is on the right, and the states there mean nothing.
    """
    lengths = (~padding).sum(1)
    if not inputs.is_cpu:
        packed = pack_padded_sequence(inputs, lengths.cpu(), enforce_sorted=False)
        packed, (_, cell) = layer(packed)
        both, _ = pad_packed_sequence(packed, total_length=len(inputs))
    elif padding.any():
        both, cell = _holding_at_padding(layer, inputs, padding)
    else:
        both, (_, cell) = layer(inputs)
    forwards, backwards = both.chunk(2, dim=-1)
    last = forwards[lengths - 1, torch.arange(len(lengths), device=lengths.device)]
    return forwards + backwards, last + backwards[0], cell.sum(0)


def _holding_at_padding(layer: nn.LSTM, inputs: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
    """Packing would leave the fused CPU kernel. Instead, one more input marks padding, and its
    weights shut the input gate and open the forget gate, so the cell passes through unchanged.
    """
    width = layer.hidden_size
    marks = padding.T[..., None].expand(-1, -1, _MARK_COLUMNS).to(inputs.dtype)
    weights: list[Tensor] = list(layer.parameters())
    hold = weights[0].new_zeros(4 * width, _MARK_COLUMNS)
    hold[:width, 0], hold[width : 2 * width, 0] = -_SATURATED, _SATURATED
    for input_weight in (0, 4):  # of each direction
        weights[input_weight] = torch.cat([weights[input_weight], hold], 1)
    start = inputs.new_zeros(2, inputs.size(1), width)
    both, _, cell = torch.lstm(
        torch.cat([inputs, marks], -1), [start, start.clone()], weights,
        has_biases=True, num_layers=1, dropout=0.0, train=layer.training, bidirectional=True,
        batch_first=False,
    )  # fmt: skip
    return both, cell


def advance(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """An LSTM's next state and cell, from the sums that enter its four gates."""
    enter, keep, candidate, show = gates.chunk(4, 1)
    cell = torch.addcmul(keep.sigmoid() * cell, enter.sigmoid(), _tanh(candidate))
    return show.sigmoid() * _tanh(cell), cell


def _tanh(values: Tensor) -> Tensor:
    if values.dtype != torch.float32 or not values.is_cpu:
        return values.tanh()
    return torch.sigmoid(2 * values).mul(2).sub_(1)  # torch's own takes twice as long
