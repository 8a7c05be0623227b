"""Lets `--eval-bleu` score the text that subwords spell, as `bow-fairseq score` would."""

from dataclasses import dataclass
from pathlib import Path

from fairseq.dataclass import FairseqDataclass
from sacrebleu import BLEU

from .model import option

DETOKENIZER = "bow_subwords"


@dataclass
class DetokenizerConfig(FairseqDataclass):
    subword_model: str = option("", "the target's sentencepiece model, if it has one")
    bleu_tokenizer: str = option("13a", "sacreBLEU's tokenizer for the target language")


class SubwordDetokenizer:
    """Its output is tokenised for BLEU already, so it goes with `--eval-tokenized-bleu`."""

    def __init__(self, cfg: DetokenizerConfig) -> None:
        from ..text.subwords import Subwords  # a user directory must load without sentencepiece

        self.subwords = Subwords.load(Path(cfg.subword_model)) if cfg.subword_model else None
        self.for_bleu = BLEU(tokenize=cfg.bleu_tokenizer).tokenizer

    def decode(self, tokens: str) -> str:
        text = self.subwords.join(tokens.split()) if self.subwords else tokens
        # fairseq logs no BLEU at all, and then fails on its lack, if every hypothesis is empty.
        return self.for_bleu(text) or "<empty>"
