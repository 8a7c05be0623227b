"""The shape of a network."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

USUAL_PRIOR = 0.5
USUAL_REWARD = 1.0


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
    attention: str = "scaled"  # or "lexical", or "tanh" as in eq. 7
    readout: str = "tied"  # or "context", eq. 9
    bow_predictor: bool = False
    bow_prior: float = 0.0  # the weight of its log-probabilities in the word scores
    bow_reward: float = 0.0  # in search, for covering the predicted bag
    share_all_embeddings: bool = False  # source and target have one dictionary, and one table
    bow_copy: bool = False  # a pointer into the source, which needs that
    bow_memory: bool = False  # votes from the translations of similar sentences

    def __post_init__(self) -> None:
        """Whether the bag is on is decided here: without a predictor there is none to use."""
        if not self.bow_predictor:
            vars(self).update(bow_prior=0.0, bow_reward=0.0)

    def with_bag(self, on: bool) -> "NetworkConfig":
        return replace(self, bow_predictor=self.bow_predictor and on)

    def has_shape_of(self, other: "NetworkConfig") -> bool:
        return replace(self, dropout=other.dropout, bow_reward=other.bow_reward) == other

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "NetworkConfig":
        """Picks its own fields out of fairseq's model configuration."""
        chosen = {item.name: settings.get(item.name, item.default) for item in fields(cls)}
        chosen.update(attention=str(chosen["attention"]), readout=str(chosen["readout"]))
        return cls(**chosen)
