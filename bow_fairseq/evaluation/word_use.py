"""Which of the reference's words a translation has, omits and repeats."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


def bag_of(tokens: Iterable[str]) -> Counter[str]:
    """Words, with case folded and without punctuation."""
    return Counter(token.casefold() for token in tokens if any(map(str.isalnum, token)))


def closest_reference(hypothesis: Counter[str], references: Sequence[Counter[str]]) -> int:
    """The index of the reference that shares most words with `hypothesis`, for their lengths."""
    overlaps = [  # a blank one loses even to one that shares nothing
        (hypothesis & reference).total() / (hypothesis.total() + reference.total())
        if reference
        else -1
        for reference in references
    ]
    return overlaps.index(max(overlaps))


@dataclass(frozen=True)
class WordUse:
    """Percentages over a corpus."""

    bag_precision: float  # of the translations' distinct words, those in the reference
    bag_recall: float  # of the references' distinct words, those in the translation
    omitted: float  # of the references' words, those left without a match
    repeated: float  # of the translations' words, those said again more often than the reference

    @classmethod
    def of(cls, pairs: Iterable[tuple[Counter[str], Counter[str]]]) -> "WordUse":
        """From each sentence's hypothesis and reference."""
        sums: Counter[str] = Counter()
        for hypothesis, reference in pairs:
            sums.update(
                shared=len(hypothesis.keys() & reference.keys()),
                distinct=len(hypothesis),
                distinct_wanted=len(reference),
                omitted=(reference - hypothesis).total(),
                wanted=reference.total(),
                repeated=sum(max(0, n - max(1, reference[w])) for w, n in hypothesis.items()),
                written=hypothesis.total(),
            )

        def percent(part: str, whole: str) -> float:
            return 100 * sums[part] / (sums[whole] or 1)

        return cls(
            percent("shared", "distinct"),
            percent("shared", "distinct_wanted"),
            percent("omitted", "wanted"),
            percent("repeated", "written"),
        )
