"""Giving text in capitals, or in title case, the case that a model is used to."""

import re
from collections.abc import Sequence

from .literals import Literal
from .slots import replaced
from .tokenizer import Tokenizer

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_SHORT = 3  # letters; titles leave such words in lower case


def _words(text: str, literals: Sequence[Literal]) -> list[re.Match[str]]:
    blanks = [" " * len(literal.text) for literal in literals]
    return list(_WORD.finditer(replaced(text, literals, blanks) if literals else text))


def from_capitals(text: str, literals: Sequence[Literal], tokenizer: Tokenizer) -> str:
    """If all words are in capitals, each in its commonest case. The length stays."""
    words = _words(text, literals)
    if not all(word[0].isupper() for word in words):
        return text
    letters = list(text)
    for word in words:
        forms = [word[0].lower(), word[0].capitalize(), word[0]]
        forms = [form for form in forms if len(form) == len(word[0])]
        best = min(forms, key=tokenizer.rarity)
        if word is words[0] and best.islower():  # a sentence may begin either way
            best = min(best.capitalize(), best, key=lambda form: tokenizer.rarity(form)[0])
        letters[word.start() : word.end()] = best
    return "".join(letters)


def from_title(text: str, literals: Sequence[Literal], tokenizer: Tokenizer) -> str:
    """If all longer words are capitalised, those that are commoner in lower case get that."""
    if text[1:].islower():
        return text
    words = _words(text, literals)
    if not all(word[0][0].isupper() for word in words if len(word[0]) > _SHORT):
        return text
    letters = list(text)
    for word in words[1:]:
        lower = word[0].lower()
        common = word[0].istitle() and len(lower) == len(word[0]) and tokenizer.knows(lower)
        if common and tokenizer.rarity(lower) < tokenizer.rarity(word[0]):
            letters[word.start() : word.end()] = lower
    return "".join(letters)
