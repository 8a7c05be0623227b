"""Recording work on a GPU as CUDA graphs, so that hundreds of kernels take one launch."""

from collections.abc import Callable, Sequence
from functools import cache
from threading import Lock
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_unflatten

Work = Callable[[], None]

ONE_AT_A_TIME = Lock()  # torch records one graph at once, and a recorder's graphs share memory


class Recorder:
    """Its graphs share their working memory: what must outlive a replay is allocated before."""

    def __init__(self, device: torch.device) -> None:
        self._stream = torch.cuda.Stream(device)
        self._latest: torch.cuda.CUDAGraph | None = None  # which keeps that memory

    def record(self, work: Work) -> Work:
        """Returns what replays `work`. Until then its Python has run, but no kernel has."""
        graph, latest = torch.cuda.CUDAGraph(), self._latest
        self.forget()  # if this fails, the memory is free for a smaller try
        main = torch.cuda.current_stream(self._stream.device)
        self._stream.wait_stream(main)
        with torch.cuda.stream(self._stream):
            graph.capture_begin(latest.pool() if latest else None, capture_error_mode="relaxed")
            try:
                work()
            finally:
                graph.capture_end()
        main.wait_stream(self._stream)
        self._latest = graph
        return graph.replay

    def forget(self) -> None:
        self._latest = None


_shared_recorder = cache(Recorder)


def repeatable(step: Work, holders: Sequence[Any], device: torch.device) -> Work:
    """Record a `step` that replaces tensors of `holders` by others of the same shape.

    A graph reads and writes fixed addresses, so each new value is copied over the old one.
    """

    def step_in_place() -> None:
        before, layout = tree_flatten([vars(each) for each in holders])
        step()
        after, _ = tree_flatten([vars(each) for each in holders])
        for old, new in zip(before, after, strict=True):
            if new is not old:
                old.view_as(new).copy_(new)
        for holder, values in zip(holders, tree_unflatten(before, layout), strict=True):
            vars(holder).update(values)

    return _shared_recorder(device).record(step_in_place)
