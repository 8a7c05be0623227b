"""Patches that mend fairseq's faults, each with its cause. They add no feature."""

from . import data, decoding, ending, literals, loading, preprocessing, ranks, saving, steps


def install() -> None:
    for part in (data, decoding, ending, literals, loading, preprocessing, ranks, saving, steps):
        part.install()
