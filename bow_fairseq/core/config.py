"""The shape of a network."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkConfig:
    """Sizes and options. The defaults are `--arch bow_lstm`: the sizes of Ma et al. (2018)."""

    encoder_embed_dim: int = 512
    encoder_hidden_size: int = 512
    encoder_layers: int = 3
    decoder_embed_dim: int = 512
    decoder_hidden_size: int = 512
    decoder_layers: int = 2
    dropout: float = 0.2
    attention: str = "scaled"  # or "tanh", eq. 7
    readout: str = "tied"  # or "context", eq. 9
    bow_predictor: bool = False
