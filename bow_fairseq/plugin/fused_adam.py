"""fairseq's Adam step in one fused kernel, with the same arithmetic and the same stored state."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch.optim.adamw import adamw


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
        by_step = defaultdict(list)
        for parameter in group["params"]:
            if parameter.grad is None:
                continue
            state = optimizer.state[parameter]
            if not state:
                mean, square = torch.zeros_like(parameter), torch.zeros_like(parameter)
                state.update(step=0, exp_avg=mean, exp_avg_sq=square)
            state["step"] += 1
            by_step[int(state["step"])].append(parameter)
        beta1, beta2 = group["betas"]
        for step, parameters in by_step.items():
            adamw(
                parameters,
                [parameter.grad.contiguous() for parameter in parameters],
                [optimizer.state[parameter]["exp_avg"] for parameter in parameters],
                [optimizer.state[parameter]["exp_avg_sq"] for parameter in parameters],
                [],
                list(torch.full((len(parameters),), step - 1.0, device=parameters[0].device)),
                fused=True,
                amsgrad=False,
                beta1=beta1,
                beta2=beta2,
                lr=group["lr"],
                weight_decay=group["weight_decay"],
                # fairseq adds epsilon before the bias correction, torch after it.
                eps=group["eps"] / math.sqrt(1 - beta2**step),
                maximize=False,
            )
