"""Triton kernels that read half-precision word scores as they are, and work in float32."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from ..symbols import PAD

_LONGEST_BLOCK = 8192
_OPTIONS = {"enable_fp_fusion": True}  # Triton warns unless it is told


@triton.jit
def _normaliser_and_sum(row, WORDS: tl.constexpr, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    highest, powers, total = float("-inf"), 0.0, 0.0
    for start in range(0, WORDS, BLOCK):
        words = start + tl.arange(0, BLOCK)
        scores = tl.load(row + words, words < WORDS, float("-inf")).to(tl.float32)
        higher = tl.maximum(highest, tl.max(scores))
        powers = powers * tl.exp(highest - higher) + tl.sum(tl.exp(scores - higher))
        total += tl.sum(tl.where(words < WORDS, scores, 0.0))
        highest = higher
    return highest + tl.log(powers), total


@triton.jit
def _normalisers(scores, out, WORDS: tl.constexpr, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    token = tl.program_id(0).to(tl.int64)
    normaliser, _ = _normaliser_and_sum(scores + token * WORDS, WORDS, BLOCK)
    tl.store(out + token, normaliser)


@triton.jit(do_not_specialize_on_alignment=["target"])
def _errors(  # type: ignore[no-untyped-def]
    scores, target, out, everywhere, on_target,
    PADDING: tl.constexpr, WORDS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    token = tl.program_id(0).to(tl.int64)
    row, right = scores + token * WORDS, tl.load(target + token).to(tl.int32)
    counted = right != PADDING
    own = tl.load(row + right).to(tl.float32)
    normaliser, total = _normaliser_and_sum(row, WORDS, BLOCK)
    nll = normaliser - own
    loss = on_target * nll + everywhere * (WORDS * normaliser - total)
    tl.store(out + 2 * token, tl.where(counted, loss, 0.0))
    tl.store(out + 2 * token + 1, tl.where(counted, nll, 0.0))
    tl.debug_barrier()  # every thread has read before any writes
    for start in range(0, WORDS, BLOCK):
        words = start + tl.arange(0, BLOCK)
        chances = tl.exp(tl.load(row + words, words < WORDS, 0.0).to(tl.float32) - normaliser)
        errors = chances - everywhere - tl.where(words == right, on_target, 0.0)
        tl.store(row + words, tl.where(counted, errors, 0.0), words < WORDS)


@triton.jit
def _maxima(scores, out, WORDS: tl.constexpr, SIZE: tl.constexpr, BLOCKS: tl.constexpr):  # type: ignore[no-untyped-def]
    token, count = tl.program_id(0).to(tl.int64), tl.cdiv(WORDS, SIZE)
    blocks = tl.program_id(1) * BLOCKS + tl.arange(0, BLOCKS)
    words = blocks[:, None] * SIZE + tl.arange(0, SIZE)[None, :]
    own = tl.load(scores + token * WORDS + words, words < WORDS, float("-inf"))
    tl.store(out + token * count + blocks, tl.max(own, 1), blocks < count)


def block_maxima(scores: Tensor, size: int) -> Tensor:
    """Of each `size` contiguous scores, and of the rest."""
    words, blocks = scores.size(-1), max(1, _LONGEST_BLOCK // size)
    out = scores.new_empty(*scores.shape[:-1], triton.cdiv(words, size))
    with torch.cuda.device_of(scores):
        grid = scores.numel() // words, triton.cdiv(out.size(-1), blocks)
        _maxima[grid](scores, out, words, size, blocks, num_warps=8, **_OPTIONS)
    return out


def _sizes(scores: Tensor) -> dict[str, int]:
    block = min(_LONGEST_BLOCK, triton.next_power_of_2(scores.size(-1)))
    return {"WORDS": scores.size(-1), "BLOCK": block, "num_warps": max(1, block // 512), **_OPTIONS}


def normalisers(scores: Tensor) -> Tensor:
    """`scores.float().logsumexp(-1)`, for contiguous scores."""
    out = scores.new_empty(scores.shape[:-1], dtype=torch.float32)
    with torch.cuda.device_of(scores):
        _normalisers[(out.numel(),)](scores, out, **_sizes(scores))
    return out


def turn_into_errors(scores: Tensor, target: Tensor, everywhere: float, on_target: float) -> Tensor:
    """The smoothed loss and the plain one of `scores` (tokens, words), which become the first's
    gradient. Padding counts for nothing."""
    out = scores.new_empty(len(target), 2, dtype=torch.float32)
    with torch.cuda.device_of(scores):
        _errors[(len(target),)](scores, target, out, everywhere, on_target, PAD, **_sizes(scores))
    return out.sum(0)
