"""The attentional decoder (Ma et al. 2018, eq. 4, 8 and 9)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .attention import Attention, Memory
from .config import NetworkConfig
from .encoder import Encoding
from .layers import Dropout, Embedding


class DecoderState(NamedTuple):
    hidden: Tensor  # (layers, rows, width)
    cell: Tensor  # (layers, rows, width)

    def select(self, rows: Tensor) -> "DecoderState":
        return DecoderState(self.hidden.index_select(1, rows), self.cell.index_select(1, rows))


class Decoder(nn.Module):
    """The LSTM reads the previous word only, so a whole target takes one call for each layer."""

    def __init__(self, config: NetworkConfig, words: int) -> None:
        super().__init__()
        width, context = config.decoder_hidden_size, config.encoder_hidden_size
        inputs = [config.decoder_embed_dim] + [width] * (config.decoder_layers - 1)
        self.tied = config.readout == "tied"
        self.embedding = Embedding(words, config.decoder_embed_dim, tied=self.tied)
        self.bridge = nn.Identity() if context == width else nn.Linear(context, width, bias=False)
        self.layers = nn.ModuleList(nn.LSTM(size, width) for size in inputs)
        self.attention = Attention(config)
        self.dropout = Dropout(config.dropout)
        if self.tied:
            self.readout = nn.Linear(context + width, config.decoder_embed_dim)
            self.readout_norm = nn.LayerNorm(config.decoder_embed_dim)
        else:
            self.generator = Embedding(words, context)
        self.output_bias = nn.Parameter(torch.zeros(words))

    @property
    def output_weight(self) -> Tensor:
        """W of eq. 9, (words, features)."""
        return (self.embedding if self.tied else self.generator).weight

    def start(self, encoding: Encoding) -> tuple[Memory, DecoderState]:
        """The top layers start from the encoder's top layers; any below them from zero."""
        depth = len(self.layers)

        def inherit(final: Tensor) -> Tensor:
            top = self.bridge(final[-depth:])
            return F.pad(top, (0, 0, 0, 0, depth - len(top), 0))

        state = DecoderState(inherit(encoding.final_hidden), inherit(encoding.final_cell))
        return self.attention.remember(encoding), state

    def forward(
        self, previous: Tensor, memory: Memory, state: DecoderState
    ) -> tuple[Tensor, Tensor]:
        """Features and attention at all positions of `previous` (batch, target)."""
        queries = self.embedding(previous.T)
        for layer, hidden, cell in zip(self.layers, *state, strict=True):
            queries, _ = layer(self.dropout(queries), (hidden[None], cell[None]))
        return self._read(queries.transpose(0, 1), memory)

    def step(
        self, previous: Tensor, memory: Memory, state: DecoderState
    ) -> tuple[Tensor, Tensor, DecoderState]:
        """One position for `previous` (batch, beams). A sentence's beams share its memory."""
        queries = self.embedding(previous.flatten())
        hiddens, cells = [], []
        for layer, hidden, cell in zip(self.layers, *state, strict=True):
            # The sequence kernel would repack the weights at every step.
            queries, cell = torch.lstm_cell(
                self.dropout(queries), (hidden, cell), *layer.parameters()
            )
            hiddens.append(queries)
            cells.append(cell)
        features, attention = self._read(queries.view(*previous.shape, -1), memory)
        return features, attention, DecoderState(torch.stack(hiddens), torch.stack(cells))

    def word_scores(self, features: Tensor) -> Tensor:
        """s of eq. 9."""
        return F.linear(features, self.output_weight, self.output_bias)

    def _read(self, queries: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        features, attention = self.attention(queries, memory)
        if self.tied:
            features = self.readout_norm(self.readout(torch.cat([features, queries], -1)))
        return self.dropout(features), attention
