"""Our Adam steps as fairseq's optimisers."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer
from fairseq.optim.adam import Adam, FairseqAdam, FairseqAdamConfig

from ..model.adam import Update, WhitenedAdam, adam_step
from .wrapping import wrap

OPTIMIZER = "bow_whitened_adam"


@dataclass
class WhitenedAdamConfig(FairseqAdamConfig):
    """Adam's own flags."""


class FairseqWhitenedAdam(FairseqAdam):
    def __init__(self, cfg: WhitenedAdamConfig, params: Any) -> None:
        FairseqOptimizer.__init__(self, cfg)
        self._optimizer = WhitenedAdam(params, self.optimizer_config)


def install() -> None:
    wrap(Adam, "step", _step_fused)


def _step_fused(original: Any, optimizer: Any, closure: Any = None) -> Any:
    # fairseq's Adam makes seven passes over each parameter.
    if closure is None and can_fuse(optimizer):
        return fused_step(optimizer)
    return original(optimizer, closure)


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
