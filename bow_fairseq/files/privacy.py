"""Keeping what is made from a text no more readable than that text."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from .reading import STANDARD_STREAM, is_live, status_of

ALL_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def withheld_from(inputs: Iterable[Path], out: Path) -> int:
    """The permission bits that `out` must lack, as a umask. A pipe says nothing of its text."""
    place = out.resolve()
    standing = next(each for each in place.parents or [place] if each.exists()).stat()
    group = standing.st_gid if standing.st_mode & stat.S_ISGID else getattr(os, "getegid", int)()
    withheld = 0
    for path in inputs:
        if is_live(path):
            continue
        withheld |= _barred(status_of(path), stat.S_IRGRP, stat.S_IROTH, group)
        for folder in [] if path == STANDARD_STREAM else path.resolve().parents:
            if folder not in place.parents:  # a folder that holds both guards both
                withheld |= _barred(folder.stat(), stat.S_IXGRP, stat.S_IXOTH, group)
    return withheld


def _barred(status: os.stat_result, for_group: int, for_others: int, group: int) -> int:
    if status.st_gid != group:  # to this file, the new one's group are among the others
        return 0 if status.st_mode & for_others else ALL_OTHERS
    lacking = ~status.st_mode
    return stat.S_IRWXG * bool(lacking & for_group) | stat.S_IRWXO * bool(lacking & for_others)


def withhold(bits: int) -> None:
    """From all that this process makes from now on. Only a command may do that to its process."""
    os.umask(os.umask(0o777) | bits)
