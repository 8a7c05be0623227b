"""Making sure that a subword model is the one which made fairseq's data."""

from glob import escape
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..symbols import EOS, UNK
from ..text.subwords import Subwords
from ..text.tokenizer import Tokenizer
from ..text.vocabulary import Vocabulary

_TOKENS_TRIED = 20_000
_TOLERATED = 0.005  # of the tokens: a tag, or a rare piece that the dictionary left out
_TYPE_AT, _TYPES = 17, {4: np.int32, 5: np.int64, 8: np.uint16, 9: np.uint32}  # of fairseq's index


def fitting_tokenizer(path: Path, dictionary: Path, vocabulary: Vocabulary, side: str) -> Tokenizer:
    subwords = Subwords.load(path)
    tokenizer, known = Tokenizer(vocabulary, subwords), set(subwords.tokens)
    sentences = _training_sentences(dictionary, vocabulary)
    used = [token for tokens in sentences for token in tokens] or vocabulary.symbols
    # A model with more merges has all of the dictionary's pieces, but cuts text into others.
    again = [token for tokens in sentences for token in subwords.split(subwords.join(tokens))]
    strays = sum(_is_foreign(token, known) for token in used) + vocabulary.indices(again).count(UNK)
    if strays > _TOLERATED * len(used):
        raise UserError(
            f"{path} did not make the {side} dictionary's tokens; "
            "--subwords takes the source's model, then the target's"
        )
    return tokenizer


def _is_foreign(token: str, known: set[str]) -> bool:
    """Characters that a model lacks reach the dictionary all the same, and so do users' tags."""
    tag = token.startswith(("<", "__", "[", "madeupword"))
    return token not in known and not tag and any(each in known for each in token)


def _training_sentences(dictionary: Path, vocabulary: Vocabulary) -> list[list[str]]:
    """The first ones without unknown words, if the binarised data is beside its dictionary."""
    language = dictionary.name.removeprefix("dict.").removesuffix(".txt")
    for index in dictionary.parent.glob(f"train.*.{escape(language)}.idx"):
        with index.open("rb") as file:
            header = file.read(_TYPE_AT + 1)
        if header.startswith(b"MMIDIDX") and header[-1] in _TYPES:
            words: np.ndarray = np.fromfile(
                index.with_suffix(".bin"), _TYPES[header[-1]], _TOKENS_TRIED
            )
            rows = np.split(words, np.flatnonzero(words == EOS) + 1)[:-1]
            return [[vocabulary.symbols[i] for i in row[:-1]] for row in rows if UNK not in row]
    return []
