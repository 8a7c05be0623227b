"""Every patch to fairseq itself, each with its cause. All else is done by subclassing."""

from . import command_line, data, decoding, literals, loading, preprocessing, ranks, saving, steps


def install() -> None:
    for part in (
        command_line,
        data,
        decoding,
        literals,
        loading,
        preprocessing,
        ranks,
        saving,
        steps,
    ):
        part.install()
