"""Reading and batching data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from fairseq.data import data_utils
from fairseq.file_chunker_utils import ChunkLineIterator
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..wrapping import wrap


def install() -> None:
    wrap(data_utils, "batch_by_size", _keep_last_batch)
    wrap(data_utils, "collate_tokens", _pad_at_once)
    wrap(ChunkLineIterator, "__iter__", _count_bytes_ourselves)


def _keep_last_batch(original: Any, indices: Any, *args: Any, **kwargs: Any) -> list[Any]:
    # fairseq discards a last batch whose size is no multiple of 8, sentences and all.
    indices = indices if isinstance(indices, np.ndarray) else np.fromiter(indices, np.int64)
    batches = list(original(indices, *args, **kwargs)) if len(indices) else []
    rest = indices[sum(map(len, batches)) :]
    return [*batches, rest] if len(rest) else batches


def _pad_at_once(
    original: Any,
    values: list[Tensor],
    pad_idx: int,
    eos_idx: int | None = None,
    left_pad: bool = False,
    move_eos_to_beginning: bool = False,
    pad_to_length: int | None = None,
    pad_to_multiple: int = 1,
    pad_to_bsz: int | None = None,
) -> Tensor:
    # fairseq copies a batch row by row in Python: a tenth of a small network's step.
    shapes = pad_to_length, pad_to_multiple, pad_to_bsz
    if left_pad or eos_idx is None or shapes != (None, 1, None):
        return original(values, pad_idx, eos_idx, left_pad, move_eos_to_beginning, *shapes)
    rows = pad_sequence(values, batch_first=True, padding_value=pad_idx)
    if move_eos_to_beginning:
        lasts = torch.tensor([value.size(0) - 1 for value in values], device=rows.device)
        rows = rows.scatter_(1, lasts[:, None], pad_idx).roll(1, 1)
        rows[:, 0] = eos_idx
    return rows


def _count_bytes_ourselves(original: Any, chunk: Any) -> Iterator[str]:
    # fairseq asks a text file for its position at every line: half of preprocessing's time.
    position, end = chunk._start_offset, chunk._end_offset
    if not 0 < end < 2**63 or position >= 2**63:  # no plain byte offsets
        yield from original(chunk)
        return
    chunk._fd.buffer.seek(position)
    for line in chunk._fd.buffer:
        position += len(line)
        if position > end:
            return
        yield line.decode()
