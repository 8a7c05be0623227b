"""Bilinear attention over the source (Ma et al. 2018, eq. 5 to 7)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .config import NetworkConfig
from .encoder import Encoding


class Attended(NamedTuple):
    """What attention reads, worked out once for each sentence."""

    keys: Tensor  # (batch, source, decoder width)
    values: Tensor  # (batch, source, encoder width)
    padding: Tensor  # (batch, source)

    def select(self, sentences: Tensor) -> "Attended":
        return Attended(*(part.index_select(0, sentences) for part in self))


class Attention(nn.Module):
    """Scores qᵀWh, squashed by the paper's tanh or else divided by √width."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.key = nn.Linear(config.encoder_hidden_size, config.decoder_hidden_size, bias=False)
        self.squashed = config.attention == "tanh"
        self.scale = config.decoder_hidden_size**-0.5

    def prepare(self, encoding: Encoding) -> Attended:
        return Attended(self.key(encoding.states), encoding.values, encoding.padding)

    def forward(self, queries: Tensor, attended: Attended) -> tuple[Tensor, Tensor]:
        """Contexts and weights for `queries` (batch, positions or beams, width)."""
        scores = torch.bmm(queries, attended.keys.transpose(1, 2))
        scores = scores.tanh() if self.squashed else scores * self.scale
        weights = scores.masked_fill(attended.padding[:, None], -torch.inf).softmax(-1)
        return torch.bmm(weights, attended.values), weights
