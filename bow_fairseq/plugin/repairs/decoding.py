"""`fairseq-generate` and `fairseq-interactive`."""

import logging
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from fairseq import scoring, utils
from fairseq.ngram_repeat_block import NGramRepeatBlock
from torch import Tensor

from ...files.reading import read_lines
from ...files.writing import replacing_alone
from ..wrapping import refusing, running, wrap

logger = logging.getLogger(__name__)


def install() -> None:
    wrap(scoring, "build_scorer", _explain_score)
    wrap(utils, "load_align_dict", _copy_without_a_dictionary)
    wrap(utils, "replace_unk", _replace_by_links)
    wrap(NGramRepeatBlock, "_no_repeat_ngram", _block_repeats)


def adapt_commands() -> None:
    """Importing these modules sets up logging, so only those that are running are touched."""
    for command in running("generate"):
        wrap(command, "main", _write_results_whole)
    for command in running("interactive"):
        wrap(command, "buffered_read", _read_whole_lines)


def _explain_score(original: Any, *args: Any, **kwargs: Any) -> Any:
    # fairseq-generate rebuilds references from the binarised data, unknown words lost.
    logger.info(
        "the closing BLEU uses references rebuilt from the binarised data, where unknown words "
        "read <<unk>>; for a score to publish, run `bow-fairseq score` on the raw references"
    )
    return original(*args, **kwargs)


def _copy_without_a_dictionary(original: Any, path: str | None) -> Any:
    # A bare --replace-unk gets --post-process's value, which is then opened as a file.
    return original("" if path == "@@ " else path)


def _replace_by_links(original: Any, hypothesis: str, source: str, links: Any, *more: Any) -> str:
    # It expects a source position for each word, and is given (source, target) pairs.
    linked = {target: place for place, target in links}
    words = hypothesis.split()
    places = [linked.get(target, 0) for target in range(len(words))]
    return original(hypothesis, source, places, *more)


def _block_repeats(
    original: Any, block: Any, tokens: Tensor, scores: Tensor, batch: int, beam: int, step: int
) -> Tensor:
    # It looks for the last words at the end of the buffer, where there is only padding.
    size, written = block.no_repeat_ngram_size, tokens[:, 1 : step + 1]
    if step >= size:
        grams = written.unfold(1, size, 1)
        again = (grams[..., :-1] == written[:, None, step - size + 1 :]).all(-1)
        rows, places = again.nonzero(as_tuple=True)
        scores[rows, grams[rows, places, -1]] = -math.inf
    return scores


def _write_results_whole(original: Any, args: Any) -> Any:
    # A file of results that a kill has cut short looks like any other.
    if not getattr(args, "results_path", None):
        return original(args)
    name = f"generate-{args.gen_subset}.txt"
    folder = Path(args.results_path)
    folder.mkdir(parents=True, exist_ok=True)
    shard = f".{args.shard_id}" if args.num_shards > 1 else ""  # or each would replace the last
    with refusing(), replacing_alone(folder / f"generate-{args.gen_subset}{shard}.txt") as draft:
        scratch = draft.with_suffix(".folder")
        args.results_path = str(scratch)
        scorer = original(args)
        (scratch / name).replace(draft)
        scratch.rmdir()
    return scorer


def _read_whole_lines(original: Any, path: str, size: int) -> Iterator[list[str]]:
    # It also ends a line at a lone CR, which shifts every translation after it.
    lines = map(str.strip, read_lines(Path(path)))
    with refusing():
        while buffer := list(islice(lines, size)):
            yield buffer
