"""The CPU in a GPU's place: fixed shapes, graphs as tapes of operations, and counted waits."""

from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from bow_fairseq.model import graphs, hardware

_ASKING = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
_INDEXING = {torch.ops.aten.index, torch.ops.aten.index_put_, torch.ops.aten.index_put}


def _tensors(*values):
    return [each for each in tree_leaves(values) if isinstance(each, torch.Tensor)]


def _memory(tensor):
    return tensor.untyped_storage().data_ptr()


def _waits(operation, args):
    if operation.overloadpacket in _INDEXING:
        return any(each.dtype == torch.bool for each in _tensors(args[1]))
    return bool(_ASKING & set(operation.tags))


class Waits(TorchDispatchMode):
    """Counts the operations at which the host would wait for a GPU."""

    count = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.count += _waits(operation, args)
        return operation(*args, **kwargs or {})


class OneDevice(TorchDispatchMode):
    """For work on `meta`, whose own kernels overlook many a tensor from the CPU."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        devices = {each.device.type for each in _tensors(args, kwargs) if each.dim()}
        assert len(devices) <= 1, f"{operation} mixes devices"
        return operation(*args, **kwargs or {})


class _Tape(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls, self.overwritten, self.own = [], [], set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert not _waits(operation, args), f"a graph cannot hold {operation}"
        kwargs = kwargs or {}
        for place, argument in enumerate(operation._schema.arguments):
            if argument.alias_info and argument.alias_info.is_write:
                written = _tensors(args[place] if place < len(args) else kwargs[argument.name])
                self.overwritten += [(t, t.clone()) for t in written if _memory(t) not in self.own]
        result = operation(*args, **kwargs)
        made = {*map(_memory, _tensors(result))} - {*map(_memory, _tensors(args, kwargs))}
        self.own |= made
        if made or operation._schema.is_mutable and torch.Tag.inplace_view not in operation.tags:
            aliases = torch.utils._pytree.tree_map_only(
                torch.Tensor, lambda t: t.data, (args, kwargs, result)
            )
            self.calls.append((operation, *aliases))
        return result

    @torch.no_grad()
    def replay(self):
        for operation, args, kwargs, recorded in self.calls:
            for place, value in zip(
                _tensors(recorded), _tensors(operation(*args, **kwargs)), strict=True
            ):
                if _memory(place) != _memory(value):
                    place.copy_(value)


class TapeRecorder:
    """Like a graph, a tape runs no Python again, and changes nothing until it is replayed."""

    recorded = 0

    def __init__(self, device):
        pass

    def record(self, work):
        TapeRecorder.recorded += 1
        with _Tape() as tape:
            work()
        for tensor, before in reversed(tape.overwritten):
            tensor.data.copy_(before)
        return tape.replay

    def forget(self):
        pass


@contextmanager
def simulated_gpu():
    TapeRecorder.recorded = 0
    with (
        patch.object(hardware, "_SKIPPING_NEEDLESS_WORK", set()),
        patch.multiple(graphs, Recorder=TapeRecorder, _shared_recorder=TapeRecorder),
    ):
        yield TapeRecorder
