"""Pairs of source and target, from one file or two of any format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from ..errors import UserError
from ..files.reading import aligned, require_equal_counts
from .documents import NIST, Document, format_of
from .nist import in_order
from .tables import read_table

_ADVICE = ". `bow-fairseq check` finds where they part"


def numbered_pairs(
    paths: Sequence[Path],
    encoding: str = "utf-8",
    say: Callable[[str], None] = lambda note: None,
    padded: bool = False,
) -> Iterator[tuple[int, str, str]]:
    """Stream each pair's line, source and target, trimmed of white space.

    Files of unequal length are refused, unless the shorter is to be `padded` with blank lines.
    """
    if len(paths) not in (1, 2):
        raise UserError("a corpus is two aligned files, or one file of pairs")
    if len(paths) == 1 and format_of(paths[0]) != NIST:
        yield from read_table(paths[0], encoding, say)
        return
    both = [paths[0], paths[-1]]
    sides = _sides(*(Document.open(path, encoding) for path in both))
    lines = zip_longest(*sides, fillvalue="") if padded else aligned(both, sides, _ADVICE)
    for line, (source, target) in enumerate(lines, 1):
        yield line, source.strip(), target.strip()


def read_pairs(paths: Sequence[Path], encoding: str = "utf-8") -> Iterator[tuple[str, str]]:
    return ((source, target) for _, source, target in numbered_pairs(paths, encoding))


def _sides(source: Document, target: Document) -> list[Iterable[str]]:
    if source.path == target.path and len(source.sets) == 1:
        raise UserError(f"{source.path} holds one side only; give the srcset, then the refset")
    if source.sets and "srcset" not in source.sets and "srcset" in target.sets:
        raise UserError(f"{target.path} is the srcset; give it first, and then {source.path}")
    sources = source.segments() if source.sets else source.single_texts()
    if not target.sets:
        return [sources, target.single_texts()]
    (reference, *_) = target.sets.get("refset") or chain(*target.sets.values())
    keys = source.keyed() if source.sets else reference
    require_equal_counts([(source.path, len(keys)), (target.path, len(reference))])
    return [sources, in_order(reference, keys, target.path)]
