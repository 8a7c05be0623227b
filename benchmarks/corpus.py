"""Token files of an exact vocabulary size, in the forms that each toolkit reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bow_fairseq.formats.pairs import read_pairs
from bow_fairseq.text.subwords import Subwords

from .measure import run

Pairs = list[tuple[Sequence[str], Sequence[str]]]

TIMED_ALONE = 8  # sentences that are translated one at a time
_SENTENCE_LENGTHS = (10, 15, 20, 25, 30)
_PARAGRAPH_LENGTHS = range(60, 141)
_LEXICON_ENTRIES = 20  # for each source word, in Marian's shortlist


@dataclass(frozen=True)
class Corpus:
    """Only sizes matter here: no quality is measured on it."""

    folder: Path
    words: int
    updates: int
    test_sentences: int
    batch: int = 64
    test_length: int = 20

    def write_sentences(self) -> None:
        """Synthetic sentences whose words follow Zipf's law."""
        random = np.random.default_rng(1)

        def block(count: int, length: int) -> Pairs:
            sources, targets = (self._draw(random, count, length + more) for more in (0, 3))
            return [
                (s, t[: length + random.integers(-3, 4)])
                for s, t in zip(sources, targets, strict=True)
            ]

        lengths = np.resize(_SENTENCE_LENGTHS, self.updates)
        training = [pair for length in lengths for pair in block(self.batch, length)]
        self._write(training, block(self.test_sentences, self.test_length))

    def write_paragraphs(self, paths: Sequence[Path]) -> None:
        """The long lines of a real corpus, as subwords."""
        pairs = list(read_pairs(paths))
        sides = []
        for lines in zip(*pairs[:20_000], strict=True):
            subwords = Subwords.learn(lines, self.words // 2, exact=True)
            names = {token: f"w{i % (self.words - 4)}" for i, token in enumerate(subwords.tokens)}
            sides.append([[names[token] for token in subwords.split(line)] for line in lines])
        long: Pairs = [
            (source, target)
            for source, target in zip(*sides, strict=True)
            if len(source) in _PARAGRAPH_LENGTHS and len(target) in _PARAGRAPH_LENGTHS
        ]
        self._write(long[: self.updates * self.batch], long[-self.test_sentences :])

    def _draw(self, random: np.random.Generator, *shape: int) -> list[list[str]]:
        chances = 1 / np.arange(1, self.words - 3)
        drawn = random.choice(len(chances), shape, p=chances / chances.sum())
        return [[f"w{index}" for index in row] for row in drawn]

    def _write(self, training: Pairs, test: Pairs) -> None:
        def write(name: str, lines: Iterable[str]) -> None:
            (self.folder / name).write_text("".join(f"{line}\n" for line in lines))

        self.folder.mkdir(parents=True)
        splits = {"train": training, "test": test, "valid": test[:32], "few": test[:TIMED_ALONE]}
        for split, pairs in splits.items():
            for side, rows in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
                write(f"{split}.{side}", map(" ".join, rows))
        names = [f"w{index}" for index in range(self.words - 4)]
        write("dict.txt", [f"{name} 1" for name in names])
        write("vocab.txt", ["</s>", "<unk>", "<s>", "<pad>", *names])
        entries = self._draw(np.random.default_rng(2), len(names), _LEXICON_ENTRIES)
        lexicon = zip(names, entries, strict=True)
        write("lexicon.txt", [f"{t} {source} 0.05" for source, targets in lexicon for t in targets])
        run(
            "fairseq-preprocess -s src -t tgt --trainpref train --validpref valid "
            "--testpref test,few --destdir bin --srcdict dict.txt --tgtdict dict.txt "
            "--user-dir bow_fairseq",
            self.folder,
        )
