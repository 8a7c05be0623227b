"""Synthetic text of an exact vocabulary size, in the forms that each toolkit reads."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .measure import run

BATCH = 64
TEST_LENGTH = 20
_TRAINING_LENGTHS = (10, 15, 20, 25, 30)
_LEXICON_ENTRIES = 20  # for each source word, in Marian's shortlist


@dataclass(frozen=True)
class Corpus:
    """Words follow Zipf's law. Only sizes matter here: no quality is measured on it."""

    folder: Path
    words: int
    updates: int
    test_sentences: int

    @property
    def binarised(self) -> Path:
        return self.folder / "bin"

    def write(self) -> None:
        self.folder.mkdir(parents=True)
        random = np.random.default_rng(1)
        names = np.array([f"w{index}" for index in range(self.words - 4)])
        chances = 1 / np.arange(1, len(names) + 1)

        def draw(*shape: int) -> np.ndarray:
            return random.choice(names, shape, p=chances / chances.sum())

        def write(name: str, lines: list[str]) -> None:
            (self.folder / name).write_text("".join(f"{line}\n" for line in lines))

        shapes = {
            "train": [
                (BATCH, _TRAINING_LENGTHS[update % len(_TRAINING_LENGTHS)])
                for update in range(self.updates)
            ],
            "test": [(self.test_sentences, TEST_LENGTH)],
        }
        for split, blocks in shapes.items():
            for side, change in (("src", (0, 0)), ("tgt", (-3, 3))):
                rows = [
                    " ".join(row[: length + random.integers(change[0], change[1] + 1)])
                    for count, length in blocks
                    for row in draw(count, length + change[1])
                ]
                write(f"{split}.{side}", rows)
        write("dict.txt", [f"{name} 1" for name in names])
        write("vocab.txt", ["</s>", "<unk>", "<s>", "<pad>", *names])
        lexicon = zip(names, draw(len(names), _LEXICON_ENTRIES), strict=True)
        write("lexicon.txt", [f"{t} {source} 0.05" for source, targets in lexicon for t in targets])
        run(
            "fairseq-preprocess -s src -t tgt --trainpref train --testpref test --destdir bin "
            "--srcdict dict.txt --tgtdict dict.txt --user-dir bow_fairseq",
            self.folder,
        )
