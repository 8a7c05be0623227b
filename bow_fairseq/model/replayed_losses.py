"""The objective and its gradient on a GPU, from graphs that are recorded for a few batch shapes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..symbols import EOS, PAD
from . import graphs
from .hardware import common_size
from .network import Network
from .objective import Losses, network_losses
from .precision import unmixed

_MOST_SHAPES = 256  # each holds a few megabytes; a batch of any other shape is not replayed
_LARGE_BATCH = 8192  # tokens, from which padding costs more than recording further shapes
_SHORTEST = 8
_OUTGROWN = 1.1


class _Step(NamedTuple):
    batch: list[Tensor]
    forward: graphs.Work
    backward: graphs.Work


class _Objective(nn.Module):
    def __init__(self, network: Network, smoothing: float) -> None:
        super().__init__()
        self.network, self.smoothing = network, smoothing

    def forward(self, source: Tensor, previous: Tensor, target: Tensor, *more: Tensor) -> Tensor:
        losses = network_losses(self.network, source, previous, target, self.smoothing, None, *more)
        return torch.stack([each for each in losses if each is not None])


class ReplayedLosses:
    """`network_losses` in training. Each call's backward pass must come before the next call."""

    def __init__(self, network: Network, smoothing: float) -> None:
        self._objective = _Objective(network, smoothing)
        named = self._objective.named_parameters()
        self._weights = {name: weight for name, weight in named if weight.requires_grad}
        self._addresses = self._addresses_now()
        self._gradients = [torch.empty_like(each) for each in self._weights.values()]
        self._recorder = graphs.Recorder(self._gradients[0].device)
        self._steps: dict[tuple[tuple[int, ...], ...], _Step] = {}
        self._most_tokens = 0
        self._losses = self._loss_gradients = torch.empty(0)

    def serves(self, smoothing: float) -> bool:
        return smoothing == self._objective.smoothing and self._addresses == self._addresses_now()

    def _addresses_now(self) -> list[int]:
        return [each.data_ptr() for each in self._weights.values()]

    def __call__(self, *batch: Tensor) -> Losses:
        """`batch` is the source, the previous words, the target and any neighbours."""
        sizes = 8 if batch[0].numel() >= _LARGE_BATCH else 4
        rows = common_size(len(batch[0]), 8)
        shapes = tuple(
            (
                rows,
                common_size(max(_SHORTEST, each.size(1)), sizes if each.dim() == 2 else 1),
                *each.shape[2:],
            )
            for each in batch
        )
        if step := self._steps.get(shapes) or self._record(shapes, batch):
            for padded, given in zip(step.batch, batch, strict=True):
                padded.fill_(PAD)[: len(given), : given.size(1)] = given
            step.batch[0][len(batch[0]) :, 0].fill_(EOS)  # attention needs something to look at
            losses = _Replay.apply(
                self._forward(step), self._backward(step), *self._weights.values()
            )
        else:
            losses = self._objective(*batch)
        word, nll, *bags = losses.unbind()
        return Losses(word, nll.detach(), *bags)

    def _forward(self, step: _Step) -> Tensor:
        step.forward()
        return self._losses

    def _backward(self, step: _Step) -> Callable[[Tensor], list[Tensor]]:
        def gradients(loss_gradients: Tensor) -> list[Tensor]:
            for weight, gradient in zip(self._weights.values(), self._gradients, strict=True):
                if weight.grad is not None and weight.grad.data_ptr() == gradient.data_ptr():
                    weight.grad = gradient.clone()  # an earlier batch's, with --update-freq
            self._loss_gradients.copy_(loss_gradients)
            step.backward()
            return [each.detach() for each in self._gradients]

        return gradients

    def _record(
        self, shapes: tuple[tuple[int, ...], ...], batch: tuple[Tensor, ...]
    ) -> _Step | None:
        if not len(self._losses):  # libraries set themselves up at first use, which is no graph
            with torch.random.fork_rng([batch[0].device] * batch[0].is_cuda):
                losses, weights = self._losses_of([each[:1] for each in batch])
            self._losses, self._loss_gradients = torch.ones_like(losses), torch.ones_like(losses)
            self._differentiate(losses, weights)
        if (
            tokens := sum(rows * length for rows, length in shapes[:3])
        ) > _OUTGROWN * self._most_tokens:
            # Smaller shapes fit into a large one's memory, but not the other way round.
            self._most_tokens = tokens
            self._steps.clear()
            self._recorder.forget()
            torch.cuda.empty_cache()
        if len(self._steps) == _MOST_SHAPES:
            return None
        padded = [each.new_full(shape, EOS) for each, shape in zip(batch, shapes, strict=True)]
        recorded = []

        def forward() -> None:
            recorded.append(self._losses_of(padded))
            self._losses.copy_(recorded[0][0].detach())

        passes = map(self._recorder.record, (forward, lambda: self._differentiate(*recorded.pop())))
        return self._steps.setdefault(shapes, _Step(padded, *passes))

    def _losses_of(self, batch: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        # Aliases: the weights' own gradient nodes belong to a stream that is not being recorded.
        weights = {name: each.detach().requires_grad_() for name, each in self._weights.items()}
        losses = torch.func.functional_call(self._objective, weights, tuple(batch))
        return losses, list(weights.values())

    def _differentiate(self, losses: Tensor, weights: list[Tensor]) -> None:
        with unmixed(losses):
            found = torch.autograd.grad(
                losses, weights, self._loss_gradients, materialize_grads=True
            )
        torch._foreach_copy_(self._gradients, found)
        torch.clear_autocast_cache()


class _Replay(torch.autograd.Function):
    """Hands the graphs' results to autograd, so that loss scales and several ranks work as ever."""

    @staticmethod
    def forward(ctx: Any, losses: Tensor, gradients: Any, *weights: Tensor) -> Tensor:
        ctx.gradients = gradients
        return losses.clone()

    @staticmethod
    def backward(ctx: Any, loss_gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *ctx.gradients(loss_gradients)
