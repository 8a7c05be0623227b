"""Speed against BLEU for a trained model on real text, exact and with `--fast`."""

import argparse
import statistics
import time
from pathlib import Path

import torch
from matplotlib.figure import Figure
from sacrebleu import BLEU

from bow_fairseq import Translator
from bow_fairseq.formats.pairs import read_pairs
from bow_fairseq.model.ensemble import Decoding, Ensemble
from bow_fairseq.storage.model_folder import Model
from bow_fairseq.symbols import EOS
from bow_fairseq.text.scripts import bleu_tokenizer_for

BEAMS = (1, 2, 5, 10)
TIMED_ALONE = 100


@torch.no_grad()
def shortlist_recall(model: Model, sources: list[str], targets: list[str]) -> float:
    """The percentage of the tokens of `targets` that are on their source's shortlist."""
    ensemble = Ensemble([model.network], fast=True)
    found = total = 0
    for source, target in zip(sources, targets, strict=True):
        indices = [*model.source.vocabulary.indices(model.source.split(source)), EOS]
        started = ensemble.start(torch.tensor([indices]), BEAMS[-1])
        shortlists = Decoding(ensemble, started, BEAMS[-1]).shortlists
        if shortlists is None:
            return 100.0  # every word is scored
        listed = set(shortlists[0].tolist())
        wanted = model.target.vocabulary.indices(model.target.split(target))
        found += sum(word in listed for word in wanted)
        total += len(wanted)
    return 100 * found / total


def timed(translator: Translator, lines: list[str], beam: int) -> tuple[list[str], float]:
    start = time.perf_counter()
    return translator.translate(lines, beam=beam), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.trade_off", description=__doc__)
    for name in ("model", "source", "reference"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--plot", type=Path, help="a picture to write")
    args = parser.parse_args()
    pairs = list(read_pairs([args.source, args.reference]))
    sources, references = [source for source, _ in pairs], [target for _, target in pairs]
    bleu = BLEU(tokenize=bleu_tokenizer_for(references), references=[references])
    model = Model.load(args.model)
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()

    print("| search | beam | BLEU | sentences/s | ms for one sentence |")
    print("| --- | ---: | ---: | ---: | ---: |")
    outputs = {}
    for name, fast in (("exact", False), ("--fast", True)):
        translator = Translator(model, "cpu", fast)
        points = []
        for beam in BEAMS:
            alone = [timed(translator, [line], beam)[1] for line in sources[:TIMED_ALONE]]
            outputs[name], seconds = timed(translator, sources, beam)
            pace, score = len(sources) / seconds, bleu.corpus_score(outputs[name], None).score
            latency = 1000 * statistics.median(alone)
            print(f"| {name} | {beam} | {score:.2f} | {pace:,.0f} | {latency:.1f} |", flush=True)
            points.append((pace, score))
            axes.annotate(f"beam {beam}", (pace, score), (4, 4), textcoords="offset points", size=8)
        axes.plot(*zip(*points, strict=True), "o-", label=name)
    for name, targets in (("the references", references), ("exact output", outputs["exact"])):
        print(f"Shortlist recall of {name}: {shortlist_recall(model, sources, targets):.1f}%")
    if args.plot:
        axes.set(xlabel="sentences a second", ylabel="BLEU")
        axes.margins(0.12)
        axes.legend()
        figure.savefig(args.plot, dpi=100)


if __name__ == "__main__":
    main()
