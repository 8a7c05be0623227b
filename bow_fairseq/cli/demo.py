"""`bow-fairseq demo`: the whole job on a synthetic corpus."""

import sys
import tempfile
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from ..errors import UserError
from ..evaluation.outputs import Outputs
from ..evaluation.report import write_report
from ..evaluation.verdict import Verdict
from ..files.writing import writing
from ..training.single import train
from ..training.travel_phrases import travel_phrases
from .score import as_text
from .train import Terminal
from .translate import write_pictures

_EPOCHS = 8
_SHOWN = 6
_CORPUS = "synthetic-train.tsv"


def run(args: Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _demonstrate(args.out or Path(scratch), args.device, args.threads)
    if args.out:
        print(f"The corpus, the model and two HTML pages are in {args.out}", file=sys.stderr)


def _demonstrate(folder: Path, device: str | None, threads: int | None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()) and not (folder / _CORPUS).exists():
        raise UserError(f"{folder} is not empty; choose another --out")
    training, test = travel_phrases()
    sources, references = map(list, zip(*test, strict=True))
    _write(folder / _CORPUS, ["\t".join(pair) for pair in training])
    with closing(Terminal()) as terminal:
        translator = train(
            folder / _CORPUS, folder / "model", epochs=_EPOCHS, device=device, threads=threads,
            progress=terminal.show,
        )  # fmt: skip

    results = translator.analyse(sources)
    hypotheses = [result.text for result in results]
    verdict = Verdict(Outputs([("demo", hypotheses)], [references], sources))
    for name, lines in (("test.zh", sources), ("test.en", references), ("output.en", hypotheses)):
        _write(folder / name, lines)
    write_report(verdict, folder / "scores.html")
    write_pictures(folder / "translations.html", results, len(results))

    for result in results[:_SHOWN]:
        print(f"{result.source}\n  {result.text}")
    print(f"\n{as_text(verdict)}\n")
    print(
        f"These {len(test)} sentences were unseen in training, but the corpus is synthetic: "
        "the score shows that everything runs, not how well real text is translated."
    )


def _write(path: Path, lines: list[str]) -> None:
    with writing(path) as file:
        file.writelines(f"{line}\n" for line in lines)
