"""Lining up hypotheses, references and sources, from plain files and NIST sets alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..files.reading import name_of, output_encoding, require_equal_counts
from ..formats.documents import Document
from ..formats.nist import in_order
from .in_step import first_slip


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
        encodings = {path: output_encoding(path, encoding) for path in hypotheses}
        files = {
            (path, kind): Document.open(path, encodings.get(path, encoding)).versions(kind)
            for kind, paths in roles.items()
            for path in paths
        }
        counts = [(path, len(version)) for (path, _), file in files.items() for version in file]
        require_equal_counts(counts)
        if not counts[0][1]:
            raise UserError(f"{name_of(counts[0][0])} is empty; there is nothing to score")
        keys = next((list(file[0]) for file in files.values() if isinstance(file[0], dict)), [])

        def texts(path: Path, kind: str) -> list[list[str]]:
            versions = files[path, kind]
            return [v if isinstance(v, list) else in_order(v, keys, path) for v in versions]

        systems = [
            (name_of(path) + (f" #{number}" if len(files[path, "tstset"]) > 1 else ""), lines)
            for path in hypotheses
            for number, lines in enumerate(texts(path, "tstset"), 1)
        ]
        wanted = [(path, lines) for path in references for lines in texts(path, "refset")]
        if not any(line.strip() for _, lines in wanted for line in lines):
            raise UserError(f"{name_of(references[0])} has only blank lines; give the references")
        for name, lines in systems:
            for path, reference in wanted:
                _require_in_step(name, lines, path, reference)
        return cls(
            systems, [lines for _, lines in wanted], texts(source, "srcset")[0] if source else None
        )


def _require_in_step(name: str, lines: list[str], path: Path, reference: list[str]) -> None:
    if slip := first_slip(lines, reference):
        raise UserError(
            f"{name} and {name_of(path)} are out of step: line {slip.line} of the first matches "
            f"line {slip.reference_line} of the second, and later lines are displaced too; "
            "put both in the order of the source"
        )
