"""One pass over a corpus, in flat memory, that learns all that planning and preparing need."""

import hashlib
import heapq
import random
import unicodedata
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..errors import UserError
from ..formats.corpus import Corpus
from ..text.invisible import visible

LONGEST_TEXT = 8192  # characters on one side of a pair
VALIDATION_PAIRS = 1000
_HELD_OUT_SHARE = 0.05
SAMPLED_PAIRS = 100_000  # for learning subwords


def flaw_of(source: str, target: str) -> str | None:
    """Why the text of a pair is of no use, if it is not."""
    if not source or not target:
        return "empty side"
    return "too long" if max(len(source), len(target)) > LONGEST_TEXT else None


def key_of(source: str) -> str:
    """The same for sources that differ only in case, spacing or Unicode form."""
    return "".join(unicodedata.normalize("NFKC", visible(source)).casefold().split())


@dataclass(frozen=True)
class Survey:
    pairs: int  # usable ones
    fingerprint: str
    sample: list[tuple[str, str]]
    candidates: list[str]  # distinct sources in a random order, from which to validate
    characters: int = 0
    letters: str = ""  # all that the sources have, in lower case

    @classmethod
    def of(cls, corpus: Corpus, say: Callable[[str], None] = lambda note: None) -> "Survey":
        digest, draw = hashlib.sha256(), random.Random(0)
        sample: list[tuple[str, str]] = []
        # Drawing by a hash of the source keeps a sentence's copies together, whatever the seed.
        drawn: list[tuple[int, str]] = []
        members: set[str] = set()
        pairs = characters = 0
        alphabet: set[str] = set()
        for _, _, source, target in corpus.counted(say):
            source_bytes = source.encode()
            digest.update(b"%b\n%b\n" % (source_bytes, target.encode()))
            if flaw_of(source, target):
                continue
            pairs += 1
            alphabet.update(source)
            characters += len(source) + len(target)
            if len(sample) < SAMPLED_PAIRS:
                sample.append((source, target))
            elif (place := int(draw.random() * pairs)) < SAMPLED_PAIRS:
                sample[place] = (source, target)
            entry = (zlib.crc32(source_bytes), source)
            if source not in members and (len(drawn) < VALIDATION_PAIRS or entry > drawn[0]):
                members.add(source)
                heapq.heappush(drawn, entry)
                if len(drawn) > VALIDATION_PAIRS:
                    members.remove(heapq.heappop(drawn)[1])
        if not pairs:
            raise UserError(
                f"{corpus.name}: no pair with text on both sides; there is nothing to learn"
            )
        candidates = [source for _, source in sorted(drawn, reverse=True)]
        folded = unicodedata.normalize("NFKC", " ".join(alphabet)).lower()
        letters = "".join(
            sorted({each for each in folded if unicodedata.category(each)[0] in "LM"})
        )
        return cls(pairs, digest.hexdigest(), sample, candidates, characters, letters)

    def within(self, characters: float) -> "Survey":
        """With a sample of about so many characters at most."""
        size = sum(len(source) + len(target) for source, target in self.sample)
        if size <= characters:
            return self
        count = max(1, round(len(self.sample) * characters / size))
        return replace(self, sample=random.Random(0).sample(self.sample, count))

    def held_out(self) -> set[str]:
        """Sources for validation: about a twentieth of the distinct ones, but never all."""
        if len(self.candidates) < 2:
            raise UserError("the corpus has one distinct sentence, too few to hold any out")
        least = (1 - _HELD_OUT_SHARE) * 2**32
        first, *others, _ = self.candidates
        return {first, *(source for source in others if zlib.crc32(source.encode()) >= least)}
