"""A stand-in for bfloat16 instructions, for processors that have none.

Products and LSTM layers get the same rounded inputs, sum in float32 as the instructions do,
and give rounded results. The LSTM also rounds its state, its cell and the gradients of its
gates at every step.
"""

from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten
PRODUCTS = (aten.mm, aten.bmm, aten.addmm)
real_lstm = torch.lstm


class WideSums(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function.overloadpacket not in PRODUCTS or args[-1].dtype != torch.bfloat16:
            return function(*args, **kwargs)
        assert all(each.dtype == torch.bfloat16 for each in args)
        result = function.overloadpacket(*(each.float() for each in args))
        return kwargs["out"].copy_(result) if "out" in kwargs else result.bfloat16()


def rounded(values):
    return values.bfloat16().float()


def one_direction(inputs, hidden, cell, weights, reverse):
    input_weight, hidden_weight, *biases = map(rounded, weights)
    entering = (rounded(inputs) @ input_weight.T + rounded(sum(biases))).unbind()
    hidden, cell, states = rounded(hidden), rounded(cell), []
    for sums in entering[:: -1 if reverse else 1]:
        gates = sums + hidden @ hidden_weight.T
        if gates.requires_grad:
            gates.register_hook(rounded)
        enter, keep, candidate, show = gates.chunk(4, 1)
        cell = rounded(keep.sigmoid() * cell + enter.sigmoid() * candidate.tanh())
        hidden = rounded(show.sigmoid() * cell.tanh())
        states.append(hidden)
    return torch.stack(states[:: -1 if reverse else 1]), hidden, cell


def lstm(inputs, start, weights, *args, **kwargs):
    if not torch.is_autocast_enabled("cpu"):
        return real_lstm(inputs, start, weights, *args, **kwargs)
    with torch.autocast("cpu", enabled=False):
        each = [
            one_direction(inputs, hidden, cell, weights[4 * i : 4 * i + 4], reverse=i == 1)
            for i, (hidden, cell) in enumerate(zip(*start, strict=True))
        ]
        states, hiddens, cells = zip(*each, strict=True)
        joined = torch.cat(states, -1), torch.stack(hiddens), torch.stack(cells)
    return tuple(part.bfloat16() for part in joined)


@contextmanager
def simulated():
    with patch("torch.lstm", lstm), patch("torch._VF.lstm", lstm, create=True), WideSums():
        yield
