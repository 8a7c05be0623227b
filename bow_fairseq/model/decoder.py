"""The attentional decoder (Ma et al. 2018, eq. 4, 8 and 9)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .attention import Attended, Attention
from .config import NetworkConfig
from .encoder import Encoding
from .hardware import keeps_shapes
from .layers import Dropout, Embedding, bridge
from .products import PLAIN, Products
from .recurrence import advance, run


class DecoderState(NamedTuple):
    """Hypotheses with one parent share a state, which is kept, and multiplied, once."""

    hidden: Tensor  # (layers, states, width)
    cell: Tensor  # (layers, states, width)
    rows: Tensor | None = None  # each hypothesis's state; None if they are one to one

    def select(self, rows: Tensor) -> "DecoderState":
        kept, places = _distinct(rows if self.rows is None else self.rows[rows])
        return DecoderState(
            self.hidden.index_select(1, kept), self.cell.index_select(1, kept), places
        )


def _distinct(values: Tensor) -> tuple[Tensor, Tensor | None]:
    return (values, None) if keeps_shapes(values) else values.unique(return_inverse=True)


def _spread(values: Tensor, rows: Tensor | None, dim: int = 0) -> Tensor:
    return values if rows is None else values.index_select(dim, rows)


class Decoder(nn.Module):
    """The LSTM reads the previous word only, so a whole target takes one call for each layer."""

    def __init__(self, config: NetworkConfig, words: int) -> None:
        super().__init__()
        width, context = config.decoder_hidden_size, config.encoder_hidden_size
        inputs = [config.decoder_embed_dim] + [width] * (config.decoder_layers - 1)
        self.tied = config.readout == "tied"
        self.embedding = Embedding(words, config.decoder_embed_dim, tied=self.tied)
        self.bridge = bridge(context, width)
        self.layers = nn.ModuleList(nn.LSTM(size, width) for size in inputs)
        self.query_norm = nn.LayerNorm(width) if config.attention == "lexical" else nn.Identity()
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

    def start(self, encoding: Encoding) -> tuple[Attended, DecoderState]:
        """The top layers start from the encoder's top layers; any below them from zero."""
        depth = len(self.layers)

        def inherit(final: Tensor) -> Tensor:
            top = self.bridge(final[-depth:])
            return F.pad(top, (0, 0, 0, 0, depth - len(top), 0))

        state = DecoderState(inherit(encoding.final_hidden), inherit(encoding.final_cell))
        return self.attention.prepare(encoding), state

    def forward(
        self, previous: Tensor, attended: Attended, state: DecoderState
    ) -> tuple[Tensor, Tensor]:
        """Features and attention at all positions of `previous` (batch, target)."""
        queries = self.embedding(previous.T)
        hiddens, cells = (_spread(part, state.rows, 1) for part in (state.hidden, state.cell))
        for layer, hidden, cell in zip(self.layers, hiddens, cells, strict=True):
            assert isinstance(layer, nn.LSTM)
            queries, _ = run(layer, self.dropout(queries), (hidden[None], cell[None]))
        return self._read(queries.transpose(0, 1), attended)

    def step(
        self, previous: Tensor, attended: Attended, state: DecoderState, linear: Products = PLAIN
    ) -> tuple[Tensor, Tensor, DecoderState]:
        """One position for `previous` (batch, beams). A sentence's beams share its source."""
        words, rows = _distinct(previous.flatten())
        queries = self.embedding(words)
        hiddens, cells = [], []
        for layer, hidden, cell in zip(self.layers, state.hidden, state.cell, strict=True):
            input_weight, hidden_weight, input_bias, hidden_bias = weights = [*layer.parameters()]
            if queries.is_cuda:  # which has one kernel for the gates
                queries, cell = torch.lstm_cell(self.dropout(queries), [hidden, cell], *weights)
            else:
                gates = _spread(linear(self.dropout(queries), input_weight, input_bias), rows)
                gates += _spread(linear(hidden, hidden_weight, hidden_bias), state.rows)
                (queries, cell), rows = advance(gates, _spread(cell, state.rows)), None
            hiddens.append(queries)
            cells.append(cell)
        features, attention = self._read(queries.view(*previous.shape, -1), attended, linear)
        return features, attention, DecoderState(torch.stack(hiddens), torch.stack(cells))

    def step_weights(self) -> list[Tensor]:
        """The matrices that `step` and `word_scores` pass to `linear`."""
        matrices = [weight for weight in self.layers.parameters() if weight.dim() == 2]
        return [*matrices, self.output_weight, *([self.readout.weight] if self.tied else [])]

    def word_scores(
        self,
        features: Tensor,
        bias: Tensor | None = None,
        linear: Products = PLAIN,
        out: Tensor | None = None,
    ) -> Tensor:
        """s of eq. 9. A `bias` with the votes in it takes the place of the layer's own."""
        return linear(features, self.output_weight, self.output_bias if bias is None else bias, out)

    def _read(
        self, queries: Tensor, attended: Attended, linear: Products = PLAIN
    ) -> tuple[Tensor, Tensor]:
        queries = self.query_norm(queries)
        features, attention = self.attention(queries, attended)
        if self.tied:
            both = torch.cat([features, queries], -1)
            features = self.readout_norm(linear(both, self.readout.weight, self.readout.bias))
        return self.dropout(features), attention
