"""`bow_fairseq.train`."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..files.privacy import withheld_from
from ..formats.corpus import Corpus, File, GivenCorpus
from ..formats.languages import Languages
from ..formats.reading import Reading
from ..storage.headers import readable_parts
from .children import Job, run_side_by_side
from .clock import Clock
from .progress import Report, Reporter
from .stage import Stage, check_numbers

if TYPE_CHECKING:
    from ..translation.translator import Translator


def train(
    train: GivenCorpus,
    out: File,
    *,
    valid: GivenCorpus | None = None,
    languages: Sequence[str] | None = None,
    monolingual: File | Iterable[str] | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 1,
    bag: bool = True,
    memory: bool = True,
    init: File | None = None,
    encoding: str = "utf-8",
    device: str | None = None,
    threads: int | None = None,
    fairseq_flags: Sequence[str] = (),
    progress: Report | None = None,
) -> "Translator":
    """Make the model folder `out`, or carry on making it, as `bow-fairseq train` does.

    A corpus is a path, a tuple of two paths, or any iterable of (source, target) tuples.
    The work is done in a child process. `progress` is called in this thread; if it raises,
    training stops, and the same call resumes it.
    """
    clock, say = Clock(minutes), Reporter(progress).say
    check_numbers(minutes, seed, epochs=epochs, threads=threads)
    if isinstance(fairseq_flags, str):
        raise TypeError("expected a list of flags, not one string")
    with tempfile.TemporaryDirectory() as scratch:
        reading = Reading(encoding, Languages.given(languages), say)
        pairs = Corpus.of(train, reading, Path(scratch))
        held_out = None if valid is None else Corpus.of(valid, reading, Path(scratch))
        lines = (
            None if monolingual is None else Corpus.of_lines(monolingual, encoding, Path(scratch))
        )
        stage = Stage(
            pairs, Path(out), held_out, lines,
            init=None if init is None else Path(init), clock=clock,
            epochs=epochs, seed=seed, bag=bag, memory=memory, device=device,
            fairseq_flags=list(map(str, fairseq_flags)),
        )  # fmt: skip
        run_stage(stage, threads, progress)
    from ..translation.translator import Translator

    return Translator.load(out, device)


def run_stage(stage: Stage, threads: int | None, progress: Report | None) -> None:
    corpora = filter(None, (stage.train, stage.valid, stage.monolingual))
    inputs = [path for corpus in corpora for path in corpus.paths]
    inputs += readable_parts(stage.init) if stage.init else ()
    job = Job(
        f"{__package__}.making:make_model", [stage], threads, withheld_from(inputs, stage.out)
    )
    run_side_by_side([job], progress or (lambda event: None))
