"""Refusing, before `fairseq-preprocess` starts, the files that it would misalign."""

from argparse import Namespace
from pathlib import Path

from ..errors import UserError
from ..text.reading import exact_lines, require_equal_counts


def check_inputs(args: Namespace) -> None:
    languages = [args.source_lang] if args.only_source else [args.source_lang, args.target_lang]
    others = ",".join(filter(None, [args.validpref, args.testpref])).split(",")
    for prefix in filter(None, [args.trainpref, *others]):
        paths = [Path(f"{prefix}.{language}" if language else prefix) for language in languages]
        require_equal_counts([(path, _count_lines(path)) for path in paths])


def _count_lines(path: Path) -> int:
    if path.suffix == ".gz":
        raise UserError(f"{path}: fairseq-preprocess reads plain text; unpack the file")
    count = 0
    for count, line in enumerate(exact_lines(path), 1):
        if "\r" in line:
            raise UserError(
                f"{path}, line {count}: fairseq would break this line at its carriage return and "
                "shift every pair after it; remove that character"
            )
    if not count:
        raise UserError(f"{path} is empty")
    return count
