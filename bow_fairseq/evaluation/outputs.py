"""Lining up hypotheses, references and sources, from plain files and NIST sets alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..text.nist import Key, Segments, read_versions
from ..text.reading import name_of, require_equal_counts


@dataclass(frozen=True)
class Outputs:
    systems: list[tuple[str, list[str]]]  # name and hypotheses
    references: list[list[str]]
    sources: list[str] | None = None

    @classmethod
    def read(
        cls,
        hypotheses: Sequence[Path],
        references: Sequence[Path],
        source: Path | None = None,
        encoding: str = "utf-8",
    ) -> "Outputs":
        """Sets are matched by their ids. Plain lines follow the source's order, if it has ids."""
        sources = [source] if source else []
        roles = {"srcset": sources, "refset": references, "tstset": hypotheses}
        files = {
            (path, kind): read_versions(path, encoding, kind)
            for kind, paths in roles.items()
            for path in paths
        }
        counts = [(path, len(version)) for (path, _), file in files.items() for version in file]
        require_equal_counts(counts)
        if not counts[0][1]:
            raise UserError(f"{name_of(counts[0][0])} is empty; there is nothing to score")
        keys = next((list(file[0]) for file in files.values() if isinstance(file[0], dict)), [])

        def texts(path: Path, kind: str) -> list[list[str]]:
            return [_in_order(version, keys, path) for version in files[path, kind]]

        systems = [
            (name_of(path) + (f" #{number}" if len(files[path, "tstset"]) > 1 else ""), lines)
            for path in hypotheses
            for number, lines in enumerate(texts(path, "tstset"), 1)
        ]
        return cls(
            systems,
            [lines for path in references for lines in texts(path, "refset")],
            texts(source, "srcset")[0] if source else None,
        )


def _in_order(version: Segments | list[str], keys: list[Key], path: Path) -> list[str]:
    if isinstance(version, list):
        return version
    for document, segment in keys:
        if (document, segment) not in version:
            raise UserError(
                f"{path} lacks segment {segment} of document {document}; "
                "all files must be of the same test set"
            )
    return [version[key] for key in keys]
