"""Sentencepiece models whose pieces are safe as fairseq tokens and give the text back."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import sentencepiece

from ..errors import UserError
from ..symbols import BOS, EOS, PAD, SPECIAL_SYMBOLS, UNK

WORD_START = "▁"
_BYTES = 256
_FOLDING_RULES = "nmt_nfkc"
_COVERAGE = 0.9998  # rarer characters are spelled in bytes

# Sentencepiece reads a literal ▁ as a space, and fairseq splits tokens at any white space,
# so the text's ▁ and the pieces' white space travel under other names.
_ESCAPE = "\ufdd0"
_ESCAPES = {WORD_START: _ESCAPE + "_", _ESCAPE: _ESCAPE + "0"}
_ESCAPE_TABLE = str.maketrans(_ESCAPES)
_SPACE = re.compile(r"\s")


def _token_of(piece: str) -> str:
    return _SPACE.sub(lambda space: f"<U+{ord(space[0]):04X}>", piece)


class Subwords:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        pieces = self._processor.id_to_piece(list(range(len(self._processor))))
        self._renamed = {piece: _token_of(piece) for piece in pieces if _SPACE.search(piece)}
        self._piece_of = {token: piece for piece, token in self._renamed.items()}
        self.tokens = [self._renamed.get(piece, piece) for piece in pieces]

    @classmethod
    def load(cls, path: Path) -> "Subwords":
        try:
            return cls(path.read_bytes() or b"empty")
        except (OSError, RuntimeError, ValueError):
            raise UserError(f"{path} is missing, or is no sentencepiece model") from None

    @classmethod
    def learn(
        cls,
        lines: Sequence[str],
        merges: int,
        *,
        exact: bool,
        simplified: bool = False,
        symbols: Sequence[str] = (),
    ) -> "Subwords":
        """Learn the characters of `lines` and about `merges` longer pieces.

        An `exact` model, for targets, gives any text back unchanged. The others fold forms
        that mean the same (NFKC, runs of spaces), which suits sources; a `simplified` one
        also folds traditional Chinese characters. Digits and `symbols` are pieces of their own.
        """
        rules: dict[str, Any] = {
            "normalization_rule_name": "identity" if exact else _FOLDING_RULES,
            "remove_extra_whitespaces": not exact,
        }
        normalize = str if exact else partial(unicodedata.normalize, "NFKC")
        if simplified:
            from .folding import simplifying_normalizer

            rules = {"normalizer": simplifying_normalizer()}
            normalize = rules["normalizer"].Normalize
        alphabet: Counter[str] = Counter()
        for line in lines:
            alphabet.update(normalize(line))
        model, whole = io.BytesIO(), [*symbols, *(WORD_START + each for each in symbols)]
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(line.translate(_ESCAPE_TABLE) for line in lines),
            model_writer=model,
            model_type="bpe",
            vocab_size=len(SPECIAL_SYMBOLS) + _BYTES + _covering(alphabet) + merges + len(whole),
            user_defined_symbols=whole,
            split_digits=True,
            hard_vocab_limit=False,
            character_coverage=_COVERAGE,
            byte_fallback=True,
            max_sentence_length=2**16,
            bos_id=BOS,
            pad_id=PAD,
            eos_id=EOS,
            unk_id=UNK,
            num_threads=1,
            minloglevel=2,
            **rules,
        )
        return cls(model.getvalue())

    def folding(self) -> "Subwords":
        """The same pieces, for a source."""
        model = self._parsed()
        folder = sentencepiece.SentencePieceNormalizer(
            rule_name=_FOLDING_RULES, add_dummy_prefix=True, escape_whitespaces=True,
            remove_extra_whitespaces=True,
        )  # fmt: skip
        model.normalizer_spec.ParseFromString(folder.serialized_normalizer_spec())
        return Subwords(model.SerializeToString())

    def without_paths(self) -> "Subwords":
        """Sentencepiece's own trainer notes where its files were."""
        model = self._parsed()
        model.DiscardUnknownFields()  # older releases kept sentences, to test themselves with
        for name in ("input", "model_prefix", "seed_sentencepieces_file"):
            model.trainer_spec.ClearField(name)
        for rules in ("normalizer_spec", "denormalizer_spec"):
            if model.HasField(rules):
                getattr(model, rules).ClearField("normalization_rule_tsv")
        return Subwords(model.SerializeToString())

    def _parsed(self) -> Any:
        from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

        return ModelProto.FromString(self.model)

    def split(self, text: str) -> list[str]:
        if WORD_START in text or _ESCAPE in text:
            text = text.translate(_ESCAPE_TABLE)
        pieces = self._processor.encode(text, return_type=str)
        return list(map(self._renamed.get, pieces, pieces)) if self._renamed else pieces

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where in `text` each token of `split` comes from."""
        places = [at for at, each in enumerate(text) for _ in _ESCAPES.get(each, each)]
        places.append(len(text))
        found = self._processor.encode(text.translate(_ESCAPE_TABLE), return_type="offset_mapping")
        return [(places[start], places[end]) for start, end in found["offsets"]]

    def join(self, tokens: Sequence[str]) -> str:
        pieces = [self._piece_of.get(token, token) for token in tokens]
        text = self._processor.decode_pieces(pieces) if pieces else ""
        for plain, escaped in _ESCAPES.items():
            text = text.replace(escaped, plain)
        return text


def _covering(alphabet: Counter[str]) -> int:
    """How many characters sentencepiece will keep, with room for the ones that it adds."""
    needed, size = _COVERAGE * alphabet.total(), 0
    for _, count in alphabet.most_common():
        if needed <= 0:
            break
        needed, size = needed - count, size + 1
    return size + 8
