"""What a check finds."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

_MOSTLY = 0.3  # of the pairs


class Reason(StrEnum):
    """A pair is reported for the first that applies."""

    EMPTY = "empty side"
    SLIPPED = "the files have slipped apart"
    MISREAD = "decoded with the wrong encoding"
    UNTRANSLATED = "untranslated"
    SWAPPED = "sides swapped"
    LANGUAGE = "wrong language or script"
    MISMATCH = "the sides do not translate each other"
    LITERALS = "literals differ"
    DUPLICATE = "duplicate"
    IN_TRAINING = "validation source is also in training"


class Suspect(NamedTuple):
    file: str
    line: int
    reason: Reason
    sure: bool  # that it would teach something wrong
    source: str
    target: str
    detail: str = ""


class Slip(NamedTuple):
    file: str
    first_line: int
    last_line: int
    offset: int  # a source's translation stands so many lines further on

    def __str__(self) -> str:
        way = "later" if self.offset > 0 else "earlier"
        return (
            f"{self.file}: from line {self.first_line:,} to {self.last_line:,}, each translation "
            f"stands {abs(self.offset)} line(s) {way} than its source"
        )


@dataclass(frozen=True)
class Findings:
    pairs: int
    suspects: dict[int, Suspect]  # by their places in the corpus, and then in the validation data
    slips: list[Slip]

    @property
    def counts(self) -> dict[Reason, int]:
        counts = Counter(each.reason for each in self.suspects.values())
        return {reason: counts[reason] for reason in Reason if counts[reason]}

    @property
    def has_slipped_far(self) -> bool:
        return self.counts.get(Reason.SLIPPED, 0) > _MOSTLY * self.pairs

    def surely_bad(self) -> dict[int, Reason]:
        """What holds for much of a corpus is its nature: one may normalise spelling, say."""
        rare = {reason for reason, count in self.counts.items() if count <= _MOSTLY * self.pairs}
        return {
            place: each.reason
            for place, each in self.suspects.items()
            if each.sure and each.reason in rare
        }
