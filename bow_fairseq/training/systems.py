"""`bow_fairseq.train_system`."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..files.privacy import withheld_from
from ..formats.corpus import Corpus, File, GivenCorpus
from ..formats.reading import Reading
from ..storage.system_folder import SELECTOR_FOLDER
from ..variants import ALIGNERS
from .children import Job, run_side_by_side
from .clock import Clock
from .progress import Report, Reporter
from .stage import check_numbers

if TYPE_CHECKING:
    from ..variants.selector import Selector


@dataclass(frozen=True)
class SystemOrder:
    variants: Mapping[str, Corpus]
    valid: Corpus
    out: Path
    engines: int
    merged: bool
    clock: Clock
    epochs: int | None
    seed: int
    aligner: str
    device: str | None
    scratch: Path  # a private folder that outlasts the work


def train_system(
    variants: Mapping[str, GivenCorpus],
    valid: GivenCorpus,
    out: File,
    *,
    engines: int = 3,
    merged: bool = True,
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 1,
    aligner: str = ALIGNERS[0],
    encoding: str = "utf-8",
    device: str | None = None,
    threads: int | None = None,
    progress: Report | None = None,
) -> "Selector":
    """Make the system `out`, or carry on making it.

    It has `engines` for each variant and, if `merged`, one more that learns from them all.
    The other arguments are those of `train`.
    """
    clock, say = Clock(minutes), Reporter(progress).say
    check_numbers(minutes, seed, epochs=epochs, engines=engines, threads=threads)
    with tempfile.TemporaryDirectory() as scratch:
        reading = Reading(encoding, say=say)
        corpora = {k: Corpus.of(v, reading, Path(scratch)) for k, v in variants.items()}
        held_out = Corpus.of(valid, reading, Path(scratch))
        merged = merged and len(corpora) > 1
        order = SystemOrder(
            corpora, held_out, Path(out), engines, merged, clock, epochs, seed, aligner, device,
            Path(scratch),
        )  # fmt: skip
        withheld = withheld_from(Corpus.joined([*corpora.values(), held_out]).paths, order.out)
        job = Job(f"{__package__}.making_systems:make_system", [order], threads, withheld)
        run_side_by_side([job], progress or (lambda event: None))
    from ..variants.selector import Selector

    return Selector.load(order.out / SELECTOR_FOLDER)
