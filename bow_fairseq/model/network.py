"""The whole network: encoder, decoder, and what it knows of its corpus's lengths."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..symbols import EOS, SPECIAL_SYMBOLS
from .attention import Attended
from .config import NetworkConfig
from .decoder import Decoder, DecoderState
from .encoder import Encoder, Encoding
from .neighbours import NeighbourWeights
from .pointer import Pointer
from .predictor import BagPredictor
from .products import PLAIN, Products
from .votes import Votes

_INFORMED_SCALE = 0.3


class Started(NamedTuple):
    """All that is known of a batch before its first target word."""

    attended: Attended
    state: DecoderState
    votes: Votes

    def select(self, sentences: Tensor) -> "Started":
        attended, state, votes = self
        return Started(attended.select(sentences), state.select(sentences), votes.select(sentences))


class Network(nn.Module):
    length_ratio: Tensor  # target tokens for each source token in training, at least 1
    familiar_length: Tensor  # the source length that 99% of the training pairs keep to

    def __init__(self, config: NetworkConfig, source_words: int, target_words: int) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(config, source_words)
        self.decoder = Decoder(config, target_words)
        if config.share_all_embeddings:  # as no submodule, or it would be stored twice
            del self.encoder.embedding
            vars(self.encoder)["embedding"] = self.decoder.embedding
        self.predictor: BagPredictor | None = None
        output_width = self.decoder.output_weight.size(1)
        if config.bow_copy:
            self.pointer_key = nn.Linear(config.encoder_hidden_size, output_width)
        if config.bow_memory:
            self.neighbour_weights = NeighbourWeights(output_width)
        if config.bow_predictor:
            self.predictor = BagPredictor(config.encoder_hidden_size, output_width, target_words)
        self.register_buffer("length_ratio", torch.tensor(1.0))
        self.register_buffer("familiar_length", torch.tensor(0.0))

    @classmethod
    def with_weights(
        cls, config: NetworkConfig, source_words: int, target_words: int, weights: dict[str, Tensor]
    ) -> "Network":
        """A network for inference. No time or memory goes into random starting values."""
        if config.encoder_layers + config.decoder_layers > len(weights):
            raise RuntimeError("more layers than weights")  # building millions would take hours
        with torch.device("meta"):
            network = cls(config, source_words, target_words)
        network.load_state_dict(weights, assign=True)
        return network.eval().requires_grad_(False)

    def note_lengths(self, source: np.ndarray, target: np.ndarray) -> None:
        """Take in a training corpus's sentence lengths. Fine-tuning never shrinks the figures."""
        self.length_ratio.clamp_(min=float(target.sum() / source.sum()))
        self.familiar_length.clamp_(min=float(np.quantile(source, 0.99, method="higher")))

    @torch.no_grad()
    def start_informed(self, word_counts: Tensor) -> None:
        """Shrink the random embeddings, which rare words never outgrow, and set the biases to
        the corpus's frequencies. A network that has learned anything is left alone."""
        bias = self.decoder.output_bias
        if bias.any():
            return
        for table in {self.encoder.embedding, self.decoder.embedding}:
            table.weight.mul_(_INFORMED_SCALE)
        scores = (word_counts + 1).log()
        bias.copy_(scores - scores.mean())
        if self.predictor:
            a_sentence = (word_counts + 1) / (word_counts[EOS] + 1)
            a_sentence[: len(SPECIAL_SYMBOLS)] = 1 / (word_counts[EOS] + 1)  # in no bag
            self.predictor.bias.copy_(a_sentence.log())

    def votes(
        self,
        encoding: Encoding,
        words: Tensor | None = None,
        linear: Products = PLAIN,
        predicting: bool = True,
        neighbours: Tensor | None = None,
        sampled: Tensor | None = None,
    ) -> Votes:
        """On `words`, to learn from, or else on all. The bag is predicted if it is a prior, or
        if the caller is `predicting` it for a use of its own. `sampled` are the words that
        get scores, if not all do."""
        votes = Votes()
        if self.predictor and (predicting or self.config.bow_prior):
            weight = self.decoder.output_weight
            if words is None:
                predicted = self.predictor.all_words(encoding, weight, linear)
            else:
                predicted = self.predictor.some_words(encoding, weight, words)
            votes = Votes.of(predicted, self.config.bow_prior, words)
        if self.config.bow_copy:
            keys = self.pointer_key(encoding.values)
            votes = votes._replace(pointer=Pointer.into(encoding.source, keys, sampled))
        if self.config.bow_memory and neighbours is not None:
            votes = votes._replace(neighbours=self.neighbour_weights(neighbours))
        return votes

    def start(
        self,
        source: Tensor,
        linear: Products = PLAIN,
        predicting: bool = False,
        neighbours: Tensor | None = None,
    ) -> Started:
        encoding = self.encoder(source)
        return Started(
            *self.decoder.start(encoding),
            self.votes(encoding, None, linear, predicting, neighbours),
        )

    def forward(self, source: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """Decoder features (batch, target, width) and attention (batch, target, source)."""
        return self.decoder(previous, *self.decoder.start(self.encoder(source)))
