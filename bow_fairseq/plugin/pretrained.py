"""Starting from word vectors in a text file."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..errors import UserError
from ..files.reading import read_lines


@torch.no_grad()
def load_vectors(path: Path, dictionary: Any, table: Tensor) -> None:
    """Put word2vec's or GloVe's vectors in `table`, at the mean length of the rows they replace."""
    found = {}
    for number, line in enumerate(read_lines(path), 1):
        word, *values = line.rstrip().split(" ")
        is_header = number == 1 and len(values) == 1
        if is_header or word not in dictionary.indices:
            continue
        try:
            found[dictionary.indices[word]] = torch.tensor(list(map(float, values))).view_as(
                table[0]
            )
        except (ValueError, RuntimeError):
            raise UserError(
                f"{path}, line {number}: expected a word and {table.size(1)} numbers, "
                "as many as the embedding has"
            ) from None
    if not found:
        raise UserError(f"{path} has none of the dictionary's words")
    rows, vectors = list(found), torch.stack(list(found.values())).to(table.device)
    scale = table[rows].float().norm(dim=1).mean() / vectors.norm(dim=1).mean().clamp(min=1e-9)
    table[rows] = (vectors * scale).to(table.dtype)
