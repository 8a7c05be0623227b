"""Adam in one fused kernel, and a form of it that learns faster by whitening each layer's input."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.optim.adamw import adamw

_TALLEST_WHITENED = 8  # rows for each column; anything taller is a table of words
_STEPS_A_BASIS = 20
_STEPS_A_COVARIANCE = 4
_COVARIANCE_DECAY = 0.9
# In learning rates. A new basis can turn momentum to where no gradient has been, and Adam would
# divide it by nearly nothing.
_LONGEST_STEP = 8


class Update(NamedTuple):
    values: Tensor
    gradient: Tensor
    state: dict[str, Any]


def adam_step(updates: Iterable[Update], settings: Mapping[str, Any]) -> None:
    """One step in place, with the arithmetic and the stored state of fairseq's Adam."""
    by_step = defaultdict(list)
    for update in updates:
        values, _, state = update
        if "step" not in state:
            mean, square = torch.zeros_like(values), torch.zeros_like(values)
            state.update(step=0, exp_avg=mean, exp_avg_sq=square)
        state["step"] += 1
        by_step[int(state["step"])].append(update)
    beta1, beta2 = settings["betas"]
    for step, together in by_step.items():
        adamw(
            [each.values for each in together],
            [each.gradient.contiguous() for each in together],
            [each.state["exp_avg"] for each in together],
            [each.state["exp_avg_sq"] for each in together],
            [],
            list(torch.full((len(together),), step - 1.0, device=together[0].values.device)),
            fused=True,
            amsgrad=False,
            beta1=beta1,
            beta2=beta2,
            lr=settings["lr"],
            weight_decay=settings["weight_decay"],
            # fairseq adds epsilon before the bias correction, torch after it.
            eps=settings["eps"] / math.sqrt(1 - beta2**step),
            maximize=False,
        )


class WhitenedAdam(torch.optim.Optimizer):
    """One-sided SOAP: Adam in the eigenbasis of GᵀG, for a layer's gradient G.

    Tables of words get plain Adam. So do biases and gains, and without weight decay.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            learning = [each for each in group["params"] if each.grad is not None]
            tables, undecayed, layers = [], [], []
            for weight in learning:
                update = Update(weight, weight.grad, self.state[weight])
                if weight.dim() < 2:
                    undecayed.append(update)
                elif weight.dim() > 2 or len(weight) > _TALLEST_WHITENED * weight.size(1):
                    tables.append(update)
                else:
                    rotated = weight.grad @ _basis(weight.grad, update.state)
                    undecayed.append(Update(torch.zeros_like(weight), rotated, update.state))
                    layers.append((weight, undecayed[-1]))
            adam_step(tables, group)
            adam_step(undecayed, {**group, "weight_decay": 0.0})
            kept = 1 - group["lr"] * group["weight_decay"]
            longest = _LONGEST_STEP * group["lr"]
            for weight, (change, _, state) in layers:
                change.clamp_(-longest, longest)
                weight.addmm_(change, state["basis"].T, beta=kept)


def _basis(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    """Eigenvectors of the running GᵀG, strongest first, followed by power iteration."""
    step = int(state.get("step", 0))
    early = step < _STEPS_A_BASIS
    if not step:
        state["covariance"] = gradient.T @ gradient
    elif early or step % _STEPS_A_COVARIANCE == 0:
        state["covariance"].addmm_(gradient.T, gradient, beta=_COVARIANCE_DECAY)
    if step % (4 if early else _STEPS_A_BASIS) == 0:
        covariance = state["covariance"] / (state["covariance"].diagonal().mean() + 1e-30)
        covariance.diagonal().add_(1e-6)
        if not step:
            weakest_first = torch.linalg.eigh(covariance.double()).eigenvectors
            state["basis"] = weakest_first.flip(1).to(gradient)
        else:
            old, state["basis"] = state["basis"], torch.linalg.qr(covariance @ state["basis"]).Q
            state["exp_avg"] = state["exp_avg"] @ (old.T @ state["basis"])
    return state["basis"]
