"""Pairs of source and target, from one file or two of any format."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from ..errors import UserError
from ..files.reading import aligned, require_equal_counts
from .documents import Document
from .kinds import NIST, format_of, reader_of
from .nist import in_order
from .reading import Pairs, Reading
from .tables import read_table

_ADVICE = ". `bow-fairseq check` finds where they part"
_PLAINLY = Reading()


def numbered_pairs(paths: Sequence[Path], reading: Reading = _PLAINLY) -> Pairs:
    """Stream each pair's line, source and target, trimmed of white space."""
    if len(paths) not in (1, 2):
        raise UserError("a corpus is two aligned files, or one file of pairs")
    if len(paths) == 1 and ((reader := reader_of(paths[0])) or format_of(paths[0]) != NIST):
        yield from (reader or read_table)(paths[0], reading)
        return
    both = [paths[0], paths[-1]]
    sides = _sides(*(Document.open(path, reading.encoding) for path in both))
    lines = zip_longest(*sides, fillvalue="") if reading.padded else aligned(both, sides, _ADVICE)
    for line, (source, target) in enumerate(lines, 1):
        yield line, source.strip(), target.strip()


def read_pairs(paths: Sequence[Path], encoding: str = "utf-8") -> Iterator[tuple[str, str]]:
    return ((source, target) for _, source, target in numbered_pairs(paths, Reading(encoding)))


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
