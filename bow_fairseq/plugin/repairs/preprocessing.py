"""`fairseq-preprocess`: checked before it starts, and written whole."""

import logging
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from fairseq import options

from ...atomic import half_moved, staged
from ...errors import UserError
from ...text.reading import exact_lines, require_equal_counts
from .command_line import end_quietly
from .wrapping import refusing, running, wrap

logger = logging.getLogger(__name__)


def install() -> None:
    wrap(options, "add_preprocess_args", _check_after_parsing)


def _check_after_parsing(original: Any, parser: Any) -> Any:
    # fairseq-preprocess breaks lines at a lone CR, compares no line counts, and has no hook.
    def parse_and_check(parse: Any, *args: Any, **kwargs: Any) -> Namespace:
        parsed = parse(*args, **kwargs)
        if not args and not kwargs:
            end_quietly()
        for command in running("preprocess"):
            wrap(command, "main", _write_whole)
        with refusing():
            _check_inputs(parsed)
        return parsed

    parser.parse_args = partial(parse_and_check, parser.parse_args)
    return original(parser)


def _write_whole(original: Any, args: Namespace) -> None:
    # The dictionaries are written first, and after a kill they block the same command.
    folder = Path(args.destdir)
    built = [args.source_lang] * (not args.srcdict)
    built += [args.target_lang] * (not args.tgtdict and not args.only_source)
    with refusing():
        for language in built:
            path = folder / (f"dict.{language}.txt" if language else "dict.txt")
            if path.exists() and not half_moved(folder):
                raise UserError(
                    f"{path} exists already; choose another --destdir, "
                    "or give the dictionaries as --srcdict and --tgtdict"
                )
        with staged(folder, last="dict*.txt") as draft:
            original(Namespace(**{**vars(args), "destdir": str(draft)}))
    logger.info("Moved it into %s", folder)


def _check_inputs(args: Namespace) -> None:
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
