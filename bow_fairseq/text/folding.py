"""Reading traditional Chinese characters as their simplified forms."""

from itertools import chain

import opencc
import sentencepiece

_HAN = (range(0x3400, 0xA000), range(0x20000, 0x2A6E0))


def simplifying_normalizer() -> sentencepiece.SentencePieceNormalizer:
    """Sentencepiece's NFKC rules, and then OpenCC's for single characters.

    A subword model stores its rules, so only training needs OpenCC.
    """
    characters = [chr(code) for code in chain(*_HAN)]
    converted = opencc.OpenCC("t2s").convert("\n".join(characters)).split("\n")
    simpler = {a: b for a, b in zip(characters, converted, strict=True) if a != b}
    table = str.maketrans(simpler)
    sentencepiece.set_min_log_level(2)
    nfkc = sentencepiece.SentencePieceNormalizer(rule_name="nmt_nfkc").Decompile()
    rules = {text: normal.translate(table) for text, normal in nfkc} | simpler
    return sentencepiece.SentencePieceNormalizer(
        norm_map=list(rules.items()),
        add_dummy_prefix=True,
        escape_whitespaces=True,
        remove_extra_whitespaces=True,
    )
