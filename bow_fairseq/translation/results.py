"""What a detailed translation holds."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from ..text.subwords import WORD_START

if TYPE_CHECKING:
    from ..variants.selector import Decision

EXPECTED = 0.5  # from this probability on, a word's absence is reported


@dataclass(frozen=True)
class Alternative:
    text: str
    score: float  # natural log-probability for each token
    merit: float = field(default=0.0, compare=False, repr=False)  # by which the search ranked it
    length: int = field(default=0, compare=False, repr=False)  # in tokens


@dataclass(frozen=True)
class Match:
    """The stored pair whose source is most like a sentence."""

    source: str
    translation: str
    similarity: int  # in percent
    origin: str  # "memory", the user's, or "corpus"
    file: str
    line: int
    reused: bool = False  # its translation was given back, and the network not asked


@dataclass(frozen=True)
class Part:
    """What the network did on one sentence, or on one part of a long sentence."""

    source_words: list[str]
    target_words: list[str]
    attention: list[list[float]]  # a row for each target word, a column for each source word
    bag: dict[str, float]  # equation 10's probability of each token in the translation
    predicted_bag: dict[str, float] | None  # the predictor's, for those and for likely others
    source_spans: Sequence[tuple[int, int]] = ()  # where its line has each source word


@dataclass(frozen=True)
class Translation:
    source: str
    nbest: list[Alternative]  # best first, never empty
    parts: list[Part]
    decision: "Decision | None" = None  # which engine of a system made it, and why
    warnings: Sequence[str] = ()  # each about a literal or term that could not be kept
    matches: Sequence[Match] = ()  # for each sentence that has one

    @property
    def text(self) -> str:
        return self.nbest[0].text

    @property
    def score(self) -> float:
        return self.nbest[0].score

    @property
    def source_words(self) -> list[str]:
        return [word for part in self.parts for word in part.source_words]

    @property
    def source_spans(self) -> list[tuple[int, int]]:
        """For each source word, its start and end in `source`."""
        return [span for part in self.parts for span in part.source_spans]

    @property
    def target_words(self) -> list[str]:
        return [word for part in self.parts for word in part.target_words]

    @property
    def alignment(self) -> list[tuple[int, int]]:
        """(source word, target word): for each target word, the one that it attended to most."""
        links: list[tuple[int, int]] = []
        offset = 0
        for part in self.parts:
            for row in part.attention:
                links.append((offset + row.index(max(row)), len(links)))
            offset += len(part.source_words)
        return links

    @property
    def bag(self) -> dict[str, float]:
        return _highest([part.bag for part in self.parts])

    @property
    def predicted_bag(self) -> dict[str, float] | None:
        """None if the model has no bag predictor."""
        return _highest([part.predicted_bag or {} for part in self.parts]) or None

    @property
    def omitted(self) -> list[str] | None:
        """Words that the predictor expected and the translation lacks, likeliest first."""
        if self.predicted_bag is None:
            return None
        missed = []
        for part in self.parts:
            written = {_spelling(token).casefold() for token in [*part.bag, *part.target_words]}
            missed += [
                (-chance, word)
                for token, chance in (part.predicted_bag or {}).items()
                if chance >= EXPECTED
                and (word := _spelling(token)).isalnum()
                and word.casefold() not in written
            ]
        return list(dict.fromkeys(word for _, word in sorted(missed)))

    @property
    def confidence(self) -> float | None:
        """From 0 to 1: the probability of an average token, times the root of the share of the
        predicted bag that is covered."""
        bags = [(part.bag, part.predicted_bag or {}) for part in self.parts]
        if not (expected := sum(sum(predicted.values()) for _, predicted in bags)):
            return 1.0 if not bags and any(each.reused for each in self.matches) else None
        covered = sum(predicted[token] for bag, predicted in bags for token in bag)
        return round(math.exp(self.score) * math.sqrt(covered / expected), 4)

    def as_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "translation": self.text,
            "score": self.score,
            "nbest": [{"text": each.text, "score": each.score} for each in self.nbest],
            "source_words": self.source_words,
            "source_spans": self.source_spans,
            "target_words": self.target_words,
            "alignment": self.alignment,
            "bag": self.bag,
            "predicted_bag": self.predicted_bag,
            "omitted": self.omitted,
            "confidence": self.confidence,
            "warnings": list(self.warnings),
            "matches": list(map(asdict, self.matches)),
            **({"decision": self.decision.as_json()} if self.decision else {}),
        }


def _spelling(token: str) -> str:
    return token.removeprefix(WORD_START)


def _highest(bags: list[dict[str, float]]) -> dict[str, float]:
    merged: dict[str, float] = {}
    for token, probability in sorted((i for bag in bags for i in bag.items()), key=lambda i: -i[1]):
        merged.setdefault(token, probability)
    return merged
