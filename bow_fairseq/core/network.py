"""The whole network: encoder, decoder, and what it knows of its corpus's lengths."""

import numpy as np
import torch
from torch import Tensor, nn

from ..symbols import EOS, SPECIAL_SYMBOLS
from .attention import Memory
from .config import NetworkConfig
from .decoder import Decoder, DecoderState
from .encoder import Encoder
from .predictor import BagPredictor

_INFORMED_SCALE = 0.3


class Network(nn.Module):
    length_ratio: Tensor  # target tokens for each source token in training, at least 1
    familiar_length: Tensor  # the source length that 99% of the training pairs keep to

    def __init__(self, config: NetworkConfig, source_words: int, target_words: int) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(config, source_words)
        self.decoder = Decoder(config, target_words)
        self.predictor: BagPredictor | None = None
        if config.bow_predictor:
            output_width = self.decoder.output_weight.size(1)
            self.predictor = BagPredictor(config.encoder_hidden_size, output_width, target_words)
        self.prior_weight = config.bow_prior if self.predictor else 0.0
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
        for table in (self.encoder.embedding, self.decoder.embedding):
            table.weight.mul_(_INFORMED_SCALE)
        scores = (word_counts + 1).log()
        bias.copy_(scores - scores.mean())
        if self.predictor:
            a_sentence = (word_counts + 1) / (word_counts[EOS] + 1)
            a_sentence[: len(SPECIAL_SYMBOLS)] = 1 / (word_counts[EOS] + 1)  # in no bag
            self.predictor.bias.copy_(a_sentence.log())

    def start(self, source: Tensor) -> tuple[Memory, DecoderState]:
        return self.decoder.start(self.encoder(source))

    def forward(self, source: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """Decoder features (batch, target, width) and attention (batch, target, source)."""
        return self.decoder(previous, *self.start(source))
