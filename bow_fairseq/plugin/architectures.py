"""The named architectures: a network, and the training recipe that `--arch` brings with it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from ..model.config import USUAL_REWARD, NetworkConfig
from .criterion import CRITERION
from .learning_rate import SCHEDULER
from .optimizers import OPTIMIZER


@dataclass(frozen=True)
class Architecture:
    network: NetworkConfig
    recipe: Mapping[str, Any]  # defaults for fairseq-train's flags

    def fill_in(self, args: Any) -> None:
        for name, value in {**asdict(self.network), "bow_reward": USUAL_REWARD}.items():
            if not hasattr(args, name):
                setattr(args, name, value)


_EVERY_RECIPE = {
    "criterion": CRITERION,
    "optimizer": "adam",
    "keep_last_epochs": 3,
    "keep_interval_updates": 3,
}
_PAPER_RECIPE = {
    **_EVERY_RECIPE,
    "lr": [3e-4],
    "clip_norm": 10.0,
    "batch_size": 64,
    "max_epoch": 50,
    "patience": 5,
}
_SMALL_RECIPE = {
    **_EVERY_RECIPE,
    "initial_weights": "informed",
    "optimizer": OPTIMIZER,
    "fp16_no_flatten_grads": True,  # whitening needs each matrix's shape
    "lr": [4e-3],
    "adam_betas": "(0.95, 0.98)",
    "weight_decay": 0.2,
    "sampled_words": 1000,
    "lr_scheduler": SCHEDULER,
    "clip_norm": 1.0,
    "label_smoothing": 0.1,
    "max_tokens": 1536,  # fairseq skips any sentence that is longer than a batch
    "max_epoch": 10,
}

ARCHITECTURES = {
    "bow_lstm": Architecture(NetworkConfig(), _PAPER_RECIPE),
    "bow_lstm_paper": Architecture(
        NetworkConfig(attention="tanh", readout="context"), _PAPER_RECIPE
    ),
    "bow_lstm_small": Architecture(
        NetworkConfig(
            encoder_embed_dim=256,
            encoder_hidden_size=256,
            encoder_layers=1,
            decoder_embed_dim=256,
            decoder_hidden_size=256,
            decoder_layers=1,
            attention="lexical",
        ),
        _SMALL_RECIPE,
    ),
}
