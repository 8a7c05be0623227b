"""Reading and batching data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from fairseq.data import data_utils
from fairseq.file_chunker_utils import ChunkLineIterator

from ..wrapping import wrap


def install() -> None:
    wrap(data_utils, "batch_by_size", _keep_last_batch)
    wrap(ChunkLineIterator, "__iter__", _count_bytes_ourselves)


def _keep_last_batch(original: Any, indices: Any, *args: Any, **kwargs: Any) -> list[Any]:
    # fairseq discards a last batch whose size is no multiple of 8, sentences and all.
    indices = indices if isinstance(indices, np.ndarray) else np.fromiter(indices, np.int64)
    batches = list(original(indices, *args, **kwargs)) if len(indices) else []
    rest = indices[sum(map(len, batches)) :]
    return [*batches, rest] if len(rest) else batches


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
