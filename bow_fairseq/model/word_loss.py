"""The word loss (Ma et al. 2018, eq. 11) with label smoothing as fairseq defines it."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..symbols import PAD
from .hardware import keeps_shapes, runs_triton
from .precision import at_least_float32, product_dtype

# Scores are made a chunk of rows at a time: few enough to stay in cache, yet enough to
# repay reading the whole output matrix.
_CHUNK_SCORES = {"cpu": 2**21, "other": 2**27}
_FEWEST_ROWS = 384


class Gains(NamedTuple):
    """What a few words' scores gain, for each token."""

    places: Tensor  # (tokens, n)
    terms: Tensor  # (tokens, n)


def _target_distribution(smoothing: float, words: int) -> tuple[float, float]:
    """The mass that every word gets, and what the right word gets on top of it."""
    everywhere = smoothing / (words - 1)
    return everywhere, 1 - smoothing - everywhere


def word_loss(log_probs: Tensor, target: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
    """The smoothed loss and the plain one, summed over `log_probs` (tokens, words)."""
    nll = -log_probs.gather(1, target[:, None]).sum()
    if not smoothing:
        return nll, nll.detach()
    everywhere, on_target = _target_distribution(smoothing, log_probs.size(1))
    return on_target * nll - everywhere * log_probs.sum(), nll.detach()


def chunked_word_loss(
    features: Tensor,
    weight: Tensor,
    bias: Tensor,
    target: Tensor,
    smoothing: float,
    sentences: Tensor,
    gains: Gains | None = None,
) -> tuple[Tensor, Tensor]:
    """`word_loss` of the scores of `features` (tokens, width), which never all exist at once.

    `bias` is (words), or has a row for each sentence; `sentences` says whose each token is.
    Where shapes are kept, `target` may have padding.
    """
    places, terms = gains or (target.new_empty(len(target), 0), features.new_empty(len(target), 0))
    return _ChunkedWordLoss.apply(
        features, weight, bias, terms, places, target, sentences, smoothing, torch.is_grad_enabled()
    )


def _turn_into_errors(scores: Tensor, target: Tensor, smoothing: float, training: bool) -> Tensor:
    """Both losses. In training, `scores` become their gradient: softmax minus what is wanted."""
    everywhere, on_target = _target_distribution(smoothing, scores.size(1))
    if runs_triton(scores):
        from . import kernels

        return kernels.turn_into_errors(scores, target, everywhere, on_target)
    log_probs = torch.log_softmax(scores, 1, out=scores)
    padding = (target == PAD)[:, None] if keeps_shapes(target) else None
    if padding is not None:
        log_probs.masked_fill_(padding, 0)
    losses = torch.stack(word_loss(log_probs, target, smoothing))
    if training:
        errors = log_probs.exp_()
        if smoothing:
            errors -= everywhere
        errors[torch.arange(len(target), device=target.device), target] -= on_target
        if padding is not None:
            errors.masked_fill_(padding, 0)
    return losses


class _ChunkedWordLoss(torch.autograd.Function):
    """Takes each chunk's gradient while it has the chunk."""

    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor,
        terms: Tensor,
        places: Tensor,
        target: Tensor,
        sentences: Tensor,
        smoothing: float,
        training: bool,
    ) -> tuple[Tensor, Tensor]:
        dtype, fused = product_dtype(weight), runs_triton(weight)
        features, weight, wide_bias = features.to(dtype), weight.to(dtype), at_least_float32(bias)
        words = len(weight)
        rows = max(_FEWEST_ROWS, _CHUNK_SCORES["cpu" if weight.is_cpu else "other"] // words)
        chunks = -(-len(target) // rows)

        losses, feature_grads, term_grads = [], [], []
        bias_grad = torch.zeros_like(wide_bias)
        weight_grad = bias_grad.new_zeros(weight.shape if training else 0)
        # Buffers serve all chunks: fresh memory of this size costs a page fault for each page.
        narrow = features.new_empty(-(-len(target) // chunks), words)
        wide = narrow if fused else at_least_float32(narrow)  # the same, unless precision is mixed
        widening = dtype != bias_grad.dtype
        narrow_grad = torch.empty_like(weight_grad, dtype=dtype) if widening else None
        shared, bias = bias.dim() == 1, bias.to(wide.dtype)
        pieces = (each.chunk(chunks) for each in (features, target, sentences, terms, places))
        for inputs, right, owners, gained, gainers in zip(*pieces, strict=True):
            products, offsets = (
                narrow[: len(inputs)],
                bias if shared else bias.index_select(0, owners),
            )
            if fused:
                error = torch.addmm(offsets, inputs, weight.T, out=products)
            else:
                error = wide[: len(inputs)].copy_(torch.mm(inputs, weight.T, out=products))
                error += offsets
            error.scatter_add_(1, gainers, gained.to(error))
            losses.append(_turn_into_errors(error, right, smoothing, training))
            if not training:
                continue
            term_grads.append(error.gather(1, gainers))
            if shared:
                bias_grad += error.sum(0, dtype=bias_grad.dtype)
            else:
                bias_grad.index_add_(0, owners, error.to(bias_grad))
            error = products.copy_(error)
            feature_grads.append(error @ weight)
            if narrow_grad is None:
                weight_grad.addmm_(error.T, inputs)
            else:
                weight_grad += torch.mm(error.T, inputs, out=narrow_grad)
        if training:
            grads = torch.cat(feature_grads), weight_grad, bias_grad, torch.cat(term_grads)
            ctx.save_for_backward(*grads)
        loss, nll = torch.stack(losses).sum(0).unbind()
        ctx.mark_non_differentiable(nll)
        return loss.clone(), nll

    @staticmethod
    def backward(ctx: Any, loss_grad: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        return (*(grad.mul_(loss_grad) for grad in ctx.saved_tensors), *[None] * 5)
