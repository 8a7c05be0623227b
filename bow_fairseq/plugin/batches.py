"""fairseq's batches of sentence pairs, read from the binarised files in one step each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import LanguagePairDataset
from fairseq.data.indexed_dataset import MMapIndexedDataset
from torch import Tensor

from ..memory.ragged import Ragged
from ..symbols import EOS, PAD


class BatchedPairs(LanguagePairDataset):
    """fairseq reads and pads row by row in Python, which takes longer than a GPU's whole step."""

    @classmethod
    def instead_of(cls, pairs: Any) -> Any:
        """`pairs` itself, if it has any option that changes a batch."""
        plain = (
            type(pairs) is LanguagePairDataset
            and type(pairs.src) is type(pairs.tgt) is MMapIndexedDataset
            and not (pairs.left_pad_source or pairs.left_pad_target)
            and pairs.align_dataset is None
            and pairs.pad_to_multiple == 1
        )
        if plain:
            pairs.__class__ = cls
        return pairs

    def __getitems__(self, rows: Sequence[int]) -> dict[str, Any]:
        """torch's loader calls this in place of `__getitem__`."""
        if not len(rows):
            return {}
        ids = torch.as_tensor(np.asarray(rows), dtype=torch.long)
        source = _padded(self.src, ids.numpy())
        lengths, order = (source != PAD).sum(1).sort(descending=True)
        ids = ids[order]
        target = _padded(self.tgt, ids.numpy())
        previous = target.roll(1, 1).masked_fill_(target == PAD, PAD)
        previous[:, 0] = EOS
        return {
            "id": ids,
            "nsentences": len(ids),
            "ntokens": int((target != PAD).sum()),
            "net_input": {
                "src_tokens": source[order],
                "src_lengths": lengths,
                "prev_output_tokens": previous,
            },
            "target": target,
        }

    def collater(self, samples: Any, pad_to_length: Any = None) -> dict[str, Any]:
        return samples if isinstance(samples, dict) else super().collater(samples, pad_to_length)


def sentences_of(side: Any) -> Ragged:
    """One side of any data set of pairs."""
    if type(side) is MMapIndexedDataset:
        tokens = np.frombuffer(side._bin_buffer, side._index.dtype)
        return Ragged.from_lengths(tokens.astype(np.int32), side.sizes)
    return Ragged.of([side[row].tolist() for row in range(len(side))])


def _padded(sentences: Any, rows: np.ndarray) -> Tensor:
    index = sentences._index
    tokens = np.frombuffer(sentences._bin_buffer, index.dtype)
    starts, lengths = index._pointers[rows] // tokens.itemsize, index.sizes[rows]
    positions = np.arange(lengths.max())
    read = tokens.take(starts[:, None] + positions, mode="clip").astype(np.int64)
    return torch.from_numpy(np.where(positions < lengths[:, None], read, PAD))
