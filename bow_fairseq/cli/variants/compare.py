"""`bow-fairseq variants compare`."""

import json
from argparse import Namespace
from dataclasses import asdict

from ...variants.comparison import Comparison, compare_variants
from ..columns import as_columns
from ..files import opening_corpora


def run(args: Namespace) -> None:
    with opening_corpora(args.encoding, args.languages) as corpus_of:
        found = compare_variants({k: corpus_of([v]).texts() for k, v in args.variants.items()})
    print(json.dumps(asdict(found), indent=2, ensure_ascii=False) if args.json else as_text(found))


def as_text(comparison: Comparison) -> str:
    sizes = [["variant", "side", "sentences", "counted in", "tokens", "types", "mean length"]]
    typical = []
    for name, variant in comparison.variants.items():
        for label, side in (("source", variant.source), ("target", variant.target)):
            counts = f"{side.tokens:,}", f"{side.types:,}", f"{side.mean_length:.1f}"
            sizes.append([name, label, f"{variant.sentences:,}", side.unit, *counts])
            if side.typical:
                typical.append([f"typical of {name}", label, " ".join(side.typical)])
    shared = ["shared sources", "translated differently", "shared targets"]
    overlaps = [["of", "in", *shared, "source types", "target types"]] + [
        [
            each.variant,
            each.other,
            f"{each.shared_sources:,} ({each.shared_sources_percent:.1f}%)",
            f"{each.translated_differently:,}",
            f"{each.shared_targets:,} ({each.shared_targets_percent:.1f}%)",
            f"{each.source_vocabulary_covered:.1f}%",
            f"{each.target_vocabulary_covered:.1f}%",
        ]
        for each in comparison.overlaps
    ]
    tables = sizes, overlaps if comparison.overlaps else [], typical
    return "\n\n".join(as_columns(table) for table in tables if table)
