"""The bidirectional encoder (Ma et al. 2018, eq. 1 to 3)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..symbols import PAD
from .config import NetworkConfig
from .layers import Dropout, Embedding, bridge
from .recurrence import both_ways


class Encoding(NamedTuple):
    source: Tensor  # (batch, source)
    states: Tensor  # (batch, source, width)
    values: Tensor  # the same, plus the words' embeddings if attention is lexical
    padding: Tensor  # (batch, source), true where there is no token
    final_hidden: Tensor  # (layers, batch, width)
    final_cell: Tensor  # (layers, batch, width)


class Encoder(nn.Module):
    """Each layer sums its two directions, and their final states."""

    def __init__(self, config: NetworkConfig, words: int) -> None:
        super().__init__()
        width = config.encoder_hidden_size
        inputs = [config.encoder_embed_dim] + [width] * (config.encoder_layers - 1)
        self.embedding = Embedding(words, config.encoder_embed_dim)
        self.layers = nn.ModuleList(nn.LSTM(size, width, bidirectional=True) for size in inputs)
        self.dropout = Dropout(config.dropout)
        self.lexical = config.attention == "lexical"
        if self.lexical:
            self.norm = nn.LayerNorm(width)
            self.shortcut = bridge(config.encoder_embed_dim, width)

    def forward(self, source: Tensor) -> Encoding:
        """Encode `source` (batch, source), which is padded on the right."""
        padding = source == PAD
        states = words = self.dropout(self.embedding(source.T))
        hiddens, cells = [], []
        for depth, layer in enumerate(self.layers):
            assert isinstance(layer, nn.LSTM)
            inputs = self.dropout(states) if depth else states
            states, hidden, cell = both_ways(layer, inputs, padding)
            hiddens.append(hidden)
            cells.append(cell)
        states = states.transpose(0, 1).contiguous()
        values = states = self.dropout(self.norm(states) if self.lexical else states)
        if self.lexical:
            values = states + self.shortcut(words.transpose(0, 1))
        return Encoding(source, states, values, padding, torch.stack(hiddens), torch.stack(cells))
