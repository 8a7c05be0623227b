"""Learning a corpus's conventions from a sample of its pairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..text.conventions import COLON, ELLIPSIS, Conventions, capitalised_words, ending_of
from ..text.literals import Kind, find_literals
from ..text.numbers import same_number, swapped
from ..text.scripts import main_script, plain_words

Pairs = Sequence[tuple[str, str]]

_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"\w+")
_TELLING_PAIRS = 2000  # for a script, and for how common a word is
_FEWEST_CASES = 10  # that show a habit
_FEWEST_USES = 3
_KEPT_SHARE = 0.8
_WRITTEN_OUT_SHARE = 0.15


def _copies_names(sample: Pairs) -> bool:
    """Not so if the source's language capitalises its nouns, or the target's inflects names."""
    counts = Counter(word for source, _ in sample for word in _WORD.findall(source.lower()))
    kept = [
        name.text in _WORD.findall(target)
        for source, target in sample
        for name in capitalised_words(source)
        if counts[name.text.lower()] == 1
    ]
    return len(kept) >= _FEWEST_CASES and sum(kept) > len(kept) / 2


def learn_conventions(sample: Pairs, letters: str) -> Conventions:
    first = sample[:: 1 + len(sample) // _TELLING_PAIRS]
    source_script, target_script = map(main_script, zip(*first, strict=True))
    found = Conventions(source_script, target_script, letters)
    found = replace(found, copies_names=source_script == target_script and _copies_names(sample))
    seen, lost, swaps = Counter[str](), Counter[str](), 0
    written_out: dict[str, list[set[str]]] = defaultdict(list)
    for source, target in dict(sample).items():
        if found.source_script == "LATIN" and not _DIGIT.search(source):
            continue
        for kind, text, _ in found.literals_in(source):
            seen[text] += 1
            if kind == Kind.NAME:
                lost[text] += text not in target
            elif kind == Kind.NUMBER:
                numbers = [each.text for each in find_literals(target) if each.kind == kind]
                swaps += text not in numbers and swapped(text) in numbers
                if len(text) <= 4 and not any(same_number(text, other) for other in numbers):
                    written_out[text].append(set(plain_words(target)))
    often = {n: own for n, own in written_out.items() if len(own) >= _WRITTEN_OUT_SHARE * seen[n]}
    marked = sum(
        count for text, count in seen.items() if text[0].isdigit() and swapped(text) != text
    )
    return replace(
        found,
        swaps_marks=swaps > 0.05 * marked,  # the others may be versions
        number_words=_number_words(often, [target for _, target in first]),
        translated_names=sorted(
            text for text in lost if lost[text] >= max(_FEWEST_USES, seen[text] / 2)
        ),
        endings=_endings(sample, found.target_script),
    )


def _number_words(written_out: dict[str, list[set[str]]], usual: list[str]) -> dict[str, list[str]]:
    """Words that come with one number more than with all others, and far more than elsewhere."""
    common = Counter(word for text in usual for word in set(plain_words(text)))
    overall = Counter(word for own in written_out.values() for words in own for word in words)
    found = defaultdict(list)
    for number, unexplained in sorted(written_out.items()):
        total = len(unexplained)
        for word, _ in Counter(w for words in unexplained for w in sorted(words)).most_common(20):
            count = sum(word in words for words in unexplained)
            least = max(_FEWEST_USES, 0.1 * total, 0.6 * overall[word])
            if word.isalpha() and count >= least and count / total > 8 * common[word] / len(usual):
                found[number].append(word)
                unexplained = [words for words in unexplained if word not in words]
    return dict(found)


def _endings(sample: Pairs, target_script: str) -> dict[str, str]:
    spellings = (
        {COLON: "：", ELLIPSIS: "……"} if target_script == "CJK" else {COLON: ":", ELLIPSIS: "..."}
    )
    answers: dict[str, Counter[str | None]] = {name: Counter() for name in spellings}
    for source, target in sample:
        if ending := ending_of(source):
            name, written = ending_of(target) or (None, None)
            answers[ending[0]][written if name == ending[0] else None] += 1
    for name, counts in answers.items():
        total, dropped = counts.total(), counts.pop(None, 0)
        if total >= _FEWEST_CASES and total - dropped < _KEPT_SHARE * total:
            del spellings[name]
        elif counts:
            spellings[name] = str(counts.most_common(1)[0][0])
    return spellings
