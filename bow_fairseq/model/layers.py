"""Small layers that encoder and decoder both use."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .hardware import keeps_shapes


class Embedding(nn.Module):
    """Rows of about unit length, to suit a tied output layer, read out at unit variance."""

    def __init__(self, words: int, width: int, *, tied: bool = False) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(words, width))
        if not self.weight.is_meta:  # where drawing nothing imports torch's compiler
            nn.init.normal_(self.weight, std=width**-0.5)
        self.scale = width**0.5
        self.tied = tied

    def forward(self, tokens: Tensor) -> Tensor:
        rows = rows_of(self.weight, tokens) if self.tied else F.embedding(tokens, self.weight)
        return rows * self.scale


def rows_of(output_weight: Tensor, words: Tensor) -> Tensor:
    """That matrix has a dense gradient anyway; adding rows to it beats building another."""
    return F.embedding(words, output_weight, sparse=not keeps_shapes(words))


def bridge(inputs: int, outputs: int) -> nn.Module:
    return nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs, bias=False)


class Dropout(nn.Module):
    """Dropout that on CPU gets four decisions from each random draw, where torch gets one."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.during_inference = False

    def forward(self, values: Tensor) -> Tensor:
        if self.rate == 0 or not (self.training or self.during_inference):
            return values
        if values.device.type != "cpu":
            return F.dropout(values, self.rate)
        count = values.numel()
        draws = torch.empty((count + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        noise = draws.view(torch.int16)[:count].view(values.shape).float()
        kept = noise.ge_(self.rate * 2**16 - 2**15).div_(1 - self.rate)
        return values * kept.to(values.dtype)
