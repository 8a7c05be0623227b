"""The network as a fairseq model."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.models import FairseqEncoder, FairseqEncoderDecoderModel, FairseqIncrementalDecoder
from torch import Tensor

from ..model.config import USUAL_REWARD, NetworkConfig
from ..model.hardware import gpu_has_bfloat16, keeps_shapes
from ..model.layers import Dropout
from ..model.neighbours import no_neighbours
from ..model.network import Network, Started
from ..model.objective import network_losses
from ..model.precision import cpu_has_bfloat16, product_dtype
from ..model.replayed_losses import ReplayedLosses
from ..model.sampling import WordSampler
from .pretrained import load_vectors
from .wrapping import refusing

AttentionChoice: Any = ChoiceEnum(["scaled", "lexical", "tanh"])
StartChoice: Any = ChoiceEnum(["random", "informed"])
ReadoutChoice: Any = ChoiceEnum(["tied", "context"])


def option(default: Any, description: str) -> Any:
    """A configuration field, from which fairseq makes a flag."""
    return field(default=default, metadata={"help": description})


@dataclass
class BowLstmConfig(FairseqDataclass):
    encoder_embed_dim: int = option(NetworkConfig.encoder_embed_dim, "source embedding size")
    encoder_hidden_size: int = option(NetworkConfig.encoder_hidden_size, "encoder width")
    encoder_layers: int = option(NetworkConfig.encoder_layers, "encoder depth")
    decoder_embed_dim: int = option(NetworkConfig.decoder_embed_dim, "target embedding size")
    decoder_hidden_size: int = option(NetworkConfig.decoder_hidden_size, "decoder width")
    decoder_layers: int = option(NetworkConfig.decoder_layers, "decoder depth")
    dropout: float = option(NetworkConfig.dropout, "dropout rate")
    attention: AttentionChoice = option(
        NetworkConfig.attention,
        "lexical: scaled, over normalised states and embeddings; tanh: as in the paper",
    )
    readout: ReadoutChoice = option(
        NetworkConfig.readout,
        "score words from context and state with the tied embedding, or from the context alone",
    )
    bow_predictor: bool = option(NetworkConfig.bow_predictor, "predict the bag from the source")
    bow_prior: float = option(
        NetworkConfig.bow_prior, "weight of that bag's log-probabilities in the word scores"
    )
    bow_reward: float = option(USUAL_REWARD, "for covering that bag in search, if there is one")
    share_all_embeddings: bool = option(
        False, "one table for both sides; needs --joined-dictionary"
    )
    bow_copy: bool = option(False, "add a pointer into the source; needs --share-all-embeddings")
    bow_memory: bool = option(False, "let the translations of similar training sentences vote")
    encoder_embed_path: str = option("", "start from the source's word vectors in this text file")
    decoder_embed_path: str = option("", "start from the target's word vectors in this text file")
    initial_weights: StartChoice = option(
        "random", "informed: small embeddings, and word scores at the corpus's frequencies"
    )


class _Encoder(FairseqEncoder):
    def __init__(self, dictionary: Any, network: Network) -> None:
        super().__init__(dictionary)
        self.__dict__["network"] = network  # no submodule, or checkpoints would list it thrice

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor | None = None,
        neighbours: Tensor | None = None,
    ) -> Started:
        return self.network.start(src_tokens, neighbours=neighbours)

    def reorder_encoder_out(self, encoder_out: Started, new_order: Tensor) -> Started:
        return encoder_out.select(new_order)


class _Decoder(FairseqIncrementalDecoder):
    def __init__(self, dictionary: Any, network: Network) -> None:
        super().__init__(dictionary)
        self.__dict__["network"] = network

    def extract_features(
        self, prev_output_tokens: Tensor, encoder_out: Started, incremental_state: Any = None
    ) -> tuple[Tensor, dict[str, Any]]:
        attended, state, _ = encoder_out
        decoder = self.network.decoder
        if incremental_state is None:
            features, attention = decoder(prev_output_tokens, attended, state)
        else:
            state = self.get_incremental_state(incremental_state, "lstm") or state
            features, attention, state = decoder.step(prev_output_tokens[:, -1:], attended, state)
            self.set_incremental_state(incremental_state, "lstm", state)
        return features, {"attn": [attention]}

    def output_layer(self, features: Tensor) -> Tensor:
        return self.network.decoder.word_scores(features)

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: Started, incremental_state: Any = None
    ) -> tuple[Tensor, dict[str, Any]]:
        features, extra = self.extract_features(prev_output_tokens, encoder_out, incremental_state)
        decoder, votes = self.network.decoder, encoder_out.votes
        scores = decoder.word_scores(features, votes.with_output_bias(decoder.output_bias))
        return votes.cast(
            scores, votes.moments(features, extra["attn"][0], prev_output_tokens)
        ), extra

    def reorder_incremental_state(self, incremental_state: Any, new_order: Tensor) -> None:
        if state := self.get_incremental_state(incremental_state, "lstm"):
            self.set_incremental_state(incremental_state, "lstm", state.select(new_order))


class BowLstmModel(FairseqEncoderDecoderModel):
    computes_losses = True
    settings: Mapping[str, Any] = {}
    float32 = True  # or else training multiplies in bfloat16, where the device has it
    _replayed: ReplayedLosses | None = None

    def __init__(self, network: Network, source_dictionary: Any, target_dictionary: Any) -> None:
        super().__init__(_Encoder(source_dictionary, network), _Decoder(target_dictionary, network))
        self.network = network

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> "BowLstmModel":
        if any(getattr(task.cfg, f"left_pad_{side}", False) for side in ("source", "target")):
            raise SystemExit("bow_lstm needs sources and targets that are padded on the right")
        settings = cfg if isinstance(cfg, Mapping) else vars(cfg)
        config = NetworkConfig.from_settings(settings)
        source, target = task.source_dictionary, task.target_dictionary
        if config.share_all_embeddings and (
            source != target or config.encoder_embed_dim != config.decoder_embed_dim
        ):
            raise SystemExit(
                "error: --share-all-embeddings needs data from `fairseq-preprocess "
                "--joined-dictionary`, and one embedding size on both sides"
            )
        model = cls(Network(config, len(source), len(target)), source, target)
        model.float32 = getattr(task.cfg, "float32", False)
        model.settings = dict(settings)
        return model

    def start_learning(self, word_counts: Callable[[], Tensor]) -> None:
        """Give a network that has learned nothing yet the first weights that were asked for."""
        if self.network.decoder.output_bias.any():
            return
        if str(self.settings.get("initial_weights")) == "informed":
            self.network.start_informed(word_counts())
        for side in ("encoder", "decoder"):
            if path := self.settings.get(f"{side}_embed_path"):
                table = getattr(self.network, side).embedding.weight
                with refusing():
                    load_vectors(Path(path), getattr(self, side).dictionary, table)

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        prev_output_tokens: Tensor,
        target: Tensor | None = None,
        label_smoothing: float = 0.0,
        sampler: WordSampler | None = None,
        neighbours: Tensor | None = None,
    ) -> Any:
        """Word scores; or, given `target`, the losses, which distributed wrappers must see made."""
        device = src_tokens.device
        if neighbours is None and self.network.config.bow_memory:  # every weight takes part
            neighbours = no_neighbours(src_tokens)
        with torch.autocast(device.type, torch.bfloat16) if self._mixes(device) else nullcontext():
            if target is None:
                started = self.encoder(src_tokens, src_lengths, neighbours)
                return self.decoder(prev_output_tokens, started)
            batch = src_tokens, prev_output_tokens, target
            if not (keeps_shapes(target) and self.training and torch.is_grad_enabled()):
                return network_losses(self.network, *batch, label_smoothing, sampler, neighbours)
            if not (self._replayed and self._replayed.serves(label_smoothing)):
                self._replayed = ReplayedLosses(self.network, label_smoothing)
            return self._replayed(*batch, *([] if neighbours is None else [neighbours]))

    def _mixes(self, device: torch.device) -> bool:
        chosen = product_dtype(self.network.decoder.output_bias) != torch.float32  # by a flag
        if self.float32 or chosen or not self.training:
            return False
        return cpu_has_bfloat16() if device.type == "cpu" else gpu_has_bfloat16(device)

    def prepare_for_inference_(self, cfg: Any) -> None:
        super().prepare_for_inference_(cfg)
        chosen = getattr(cfg.generation, "retain_dropout_modules", None)
        for name, module in self.named_modules():
            if isinstance(module, Dropout) and (chosen is None or name in chosen):
                module.during_inference = getattr(cfg.generation, "retain_dropout", False)
