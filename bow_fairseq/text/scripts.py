"""Telling scripts that put spaces between words from those that do not."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
_OTHER_UNSPACED = f"\u3040-\u30ff{_SOUTHEAST_ASIAN}"  # and kana
# Tibetan, Tai, Balinese, Yi and Javanese too. Stored selectors count these in words.
_SCORED_BY_CHARACTER = (
    f"{_OTHER_UNSPACED}\u0f00-\u0fff\u1950-\u19df\u1a20-\u1aaf\u1b00-\u1b7f"
    "\ua000-\ua4cf\ua980-\ua9df\uaa80-\uaadf"
)
_WIDE_PUNCTUATION = "\u3000-\u303f\uff00-\uff65"
_UNSPACED = re.compile(f"[{_HAN}{_OTHER_UNSPACED}{_WIDE_PUNCTUATION}]")


def is_unspaced(character: str) -> bool:
    return bool(_UNSPACED.match(character))


def spaces_sentences_only(character: str) -> bool:
    """True of scripts whose words run together, and whose sentences end with a space."""
    return bool(re.match(f"[{_SOUTHEAST_ASIAN}]", character))


def count_unspaced(text: str) -> int:
    return len(_UNSPACED.findall(text))


@cache
def _word_pattern() -> Any:
    import regex  # `re` knows no marks, and would cut Indic words at each vowel sign

    return regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_HAN}{_OTHER_UNSPACED}]]+|[^ ]", regex.V1)


def plain_words(text: str) -> list[str]:
    """Words in one case and form, and each sign, and each character of unspaced text."""
    return _word_pattern().findall(" ".join(unicodedata.normalize("NFKC", text).casefold().split()))


@cache
def script_of(letter: str) -> str:
    """As Unicode's names have it: LATIN, CYRILLIC. Chinese characters and kana are all CJK."""
    script = unicodedata.name(letter, "?").removeprefix("FULLWIDTH ").split()[0]
    return "CJK" if script in ("HIRAGANA", "KATAKANA") else script


def main_script(lines: Iterable[str]) -> str:
    scripts = Counter[str]()
    for character, count in Counter("".join(lines)).items():
        if character.isalpha():  # one of unspaced text says as much as a short word
            scripts[script_of(character)] += count * (3 if is_unspaced(character) else 1)
    return max(scripts, key=scripts.__getitem__, default="LATIN")


def is_chinese(lines: Iterable[str]) -> bool:
    return bleu_tokenizer_for(lines) == "zh"


def bleu_tokenizer_for(lines: Iterable[str]) -> str:
    """sacreBLEU's tokenizer for this text: `zh`, `char` for other unspaced scripts, or `13a`."""
    text = "\n".join(lines)
    han, other = (len(re.findall(f"[{script}]", text)) for script in (_HAN, _SCORED_BY_CHARACTER))
    spaced_words = len(re.findall(rf"[^\W\d{_HAN}{_SCORED_BY_CHARACTER}]+", text))
    if 2 * (han + other) <= spaced_words:
        return "13a"
    return "char" if 5 * other > han else "zh"
