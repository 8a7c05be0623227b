"""Our Adam steps as fairseq's optimisers."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig

from ..core.adam import Update, WhitenedAdam, adam_step

OPTIMIZER = "bow_whitened_adam"


@dataclass
class WhitenedAdamConfig(FairseqAdamConfig):
    """Adam's own flags."""


class FairseqWhitenedAdam(FairseqAdam):
    def __init__(self, cfg: WhitenedAdamConfig, params: Any) -> None:
        FairseqOptimizer.__init__(self, cfg)
        self._optimizer = WhitenedAdam(params, self.optimizer_config)


def can_fuse(optimizer: Any) -> bool:
    return all(
        not group["amsgrad"]
        and all(
            parameter.dtype == torch.float32
            and parameter.device.type in ("cpu", "cuda")
            and not (parameter.grad is not None and parameter.grad.is_sparse)
            for parameter in group["params"]
        )
        for group in optimizer.param_groups
    )


@torch.no_grad()
def fused_step(optimizer: Any) -> None:
    for group in optimizer.param_groups:
        learning = [each for each in group["params"] if each.grad is not None]
        adam_step((Update(each, each.grad, optimizer.state[each]) for each in learning), group)
