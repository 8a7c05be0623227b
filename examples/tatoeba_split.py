"""Our split of Tatoeba, rebuilt from its pairs and the fingerprints of those that are held out."""

import hashlib
import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import opencc

from bow_fairseq.errors import UserError

Pair = tuple[str, str]
RECORD = Path(__file__).with_name("tatoeba_split.json")


def fingerprint(pair: Pair) -> str:
    return hashlib.sha256("\t".join(pair).encode()).hexdigest()[:10]


def split(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    """Training gets every pair that no chain of shared sentences links to a held-out one."""
    record = json.loads(RECORD.read_text())
    known = dict(sorted((fingerprint(pair), pair) for pair in pairs))  # which shuffles them
    held = {name: record[name].split() for name in ("valid", "test")}
    if missing := sum(mark not in known for marks in held.values() for mark in marks):
        raise UserError(f"the download lacks {missing} of the validation and test pairs")
    splits = {name: [known[mark] for mark in marks] for name, marks in held.items()}
    groups = _groups(known.values())
    taken = {groups[pair] for chosen in splits.values() for pair in chosen}
    splits["train"] = [pair for pair in known.values() if groups[pair] not in taken]
    if checksum(splits["train"]) != record["train"]:
        count = len(splits["train"])
        print(f"These {count:,} training pairs differ from the published ones", file=sys.stderr)
    return splits


def checksum(pairs: Iterable[Pair]) -> str:
    return hashlib.sha256(" ".join(sorted(map(fingerprint, pairs))).encode()).hexdigest()


def _groups(pairs: Iterable[Pair]) -> dict[Pair, str]:
    """One name for all pairs that share a sentence, script, case and punctuation aside."""
    simplified = opencc.OpenCC("t2s").convert
    keys = {
        pair: [re.sub(r"\W", "", text.lower()) for text in (simplified(pair[0]), pair[1])]
        for pair in pairs
    }
    parent: dict[str, str] = {}

    def root(key: str) -> str:
        while parent.setdefault(key, key) != key:
            key = parent[key]
        return key

    for source, target in keys.values():
        parent[root(source)] = root(target)
    return {pair: root(source) for pair, (source, _) in keys.items()}
