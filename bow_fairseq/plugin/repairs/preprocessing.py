"""`fairseq-preprocess`: checked before it starts, and written whole."""

import logging
import os
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from fairseq import options

from ...errors import UserError
from ...files.compression import is_packed
from ...files.folders import half_moved, staged
from ...files.privacy import withheld_from, withhold
from ...files.reading import plain_lines, require_equal_counts
from ..wrapping import refusing, running, wrap
from .ending import end_quietly

logger = logging.getLogger(__name__)


def install() -> None:
    wrap(options, "add_preprocess_args", _check_after_parsing)


def _check_after_parsing(original: Any, parser: Any) -> Any:
    # fairseq-preprocess breaks lines at a lone CR, compares no line counts, and has no hook.
    def parse_and_check(parse: Any, *args: Any, **kwargs: Any) -> Namespace:
        parsed = parse(*args, **kwargs)
        for command in running("preprocess"):
            wrap(command, "main", _write_whole)
        with refusing():
            paths = _check_inputs(parsed)
        if not args and not kwargs:  # so this process is a command
            end_quietly()
            withhold(withheld_from(paths, Path(parsed.destdir)))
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


def keep_as_private_as_the_data(args: Namespace) -> None:
    # Checkpoints and results would be readable by all, whoever may read the data.
    out = getattr(args, "results_path", None) or getattr(args, "save_dir", None)
    folders = str(getattr(args, "data", None) or "").split(os.pathsep)
    files = [path for name in filter(None, folders) for path in Path(name).glob("dict*.txt")]
    if out:
        withhold(withheld_from(files, Path(out)))


def _check_inputs(args: Namespace) -> list[Path]:
    checked = []
    languages = [args.source_lang] if args.only_source else [args.source_lang, args.target_lang]
    others = ",".join(filter(None, [args.validpref, args.testpref])).split(",")
    for prefix in filter(None, [args.trainpref, *others]):
        paths = [Path(f"{prefix}.{language}" if language else prefix) for language in languages]
        require_equal_counts([(path, _count_lines(path)) for path in paths])
        checked += paths
    return checked


def _count_lines(path: Path) -> int:
    if is_packed(path):
        raise UserError(f"{path}: fairseq-preprocess reads plain text; unpack the file")
    count = 0
    for count, line in enumerate(plain_lines(path), 1):
        if "\r" in line:
            raise UserError(
                f"{path}, line {count}: fairseq would break this line at its carriage return and "
                "shift every pair after it; remove that character"
            )
    if not count:
        raise UserError(f"{path} is empty")
    return count
