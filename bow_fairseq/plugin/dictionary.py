"""fairseq's dictionary, made quick, and safe from text that spells a special symbol."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary

from ..files.reading import read_lines
from ..symbols import EOS, SPECIAL_SYMBOLS, UNK


class TextDictionary(Dictionary):
    @classmethod
    def of_files(cls, filenames: Sequence[str], **limits: int) -> "TextDictionary":
        counts: Counter[str] = Counter()
        for filename in filenames:
            for line in read_lines(Path(filename)):
                counts.update(line.split())
        dictionary = cls()
        for word, count in counts.items():
            if word not in SPECIAL_SYMBOLS:
                dictionary.add_symbol(word, count)
        dictionary.finalize(**limits)
        return dictionary

    def encode_line(
        self,
        line: str,
        line_tokenizer: Callable[[str], list[str]] = str.split,
        add_if_not_exist: bool = True,
        consumer: Callable[[str, int], Any] | None = None,
        append_eos: bool = True,
        reverse_order: bool = False,
    ) -> torch.Tensor:
        """As fairseq's, but a literal `<pad>` or `</s>` is unknown, and a BOM is dropped."""
        words = line_tokenizer(line.removeprefix("\ufeff"))[:: -1 if reverse_order else 1]
        if add_if_not_exist:
            indices = [max(self.add_symbol(word), UNK) for word in words]
        else:
            find = self.indices.get
            indices = [index if (index := find(word, UNK)) > UNK else UNK for word in words]
        if consumer:
            for word, index in zip(words, indices, strict=True):
                consumer(word, index)
        return torch.from_numpy(np.array(indices + [EOS] * append_eos, np.int32))
