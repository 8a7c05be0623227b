"""The model folder: self-contained, movable, and read without pickle or fairseq."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from ..errors import UserError
from ..files.writing import replacing
from ..formats.languages import Languages
from ..memory.store import Memory
from ..model.config import NetworkConfig
from ..model.network import Network
from ..text.conventions import Conventions
from ..text.subwords import Subwords
from ..text.tokenizer import Tokenizer
from ..text.vocabulary import Vocabulary, fingerprint
from .headers import MODEL as CONFIG
from .headers import read_versioned_json, write_json
from .memory_folder import FOLDER as MEMORY
from .memory_folder import load_memory, save_memory
from .migrations import FORMAT_VERSION, upgrade_model
from .model_zip import as_folder

WEIGHTS = "weights.safetensors"
_COMPANION = "/"  # between a further network's number and the names of its weights
SIDES = ("source", "target")
_CHOICES = ("whole_lines", "consults_corpus", "reuses_corpus", "length_penalty", "languages")


def dictionary_path(folder: Path, side: str) -> Path:
    return folder / f"dict.{side}.txt"


def subwords_path(folder: Path, side: str) -> Path:
    return folder / f"{side}.spm"


def save_tokenizer(tokenizer: Tokenizer, folder: Path, side: str) -> None:
    with replacing(dictionary_path(folder, side)) as draft:
        tokenizer.vocabulary.save(draft)
    if tokenizer.subwords:
        with replacing(subwords_path(folder, side)) as draft:
            draft.write_bytes(tokenizer.subwords.model)


def load_tokenizer(folder: Path, side: str, word_breaks: bool = False) -> Tokenizer:
    path = subwords_path(folder, side)
    subwords = Subwords.load(path) if path.exists() else None
    return Tokenizer(Vocabulary.load(dictionary_path(folder, side)), subwords, word_breaks)


def dictionaries_of(tokenizers: Sequence[Tokenizer]) -> list[str]:
    return [fingerprint(each.vocabulary.symbols) for each in tokenizers]


def _fingerprints(tokenizer: Tokenizer) -> dict[str, str | None]:
    subwords = tokenizer.subwords
    return {
        "dictionary": fingerprint(tokenizer.vocabulary.symbols),
        "subwords": hashlib.sha256(subwords.model).hexdigest() if subwords else None,
    }


@dataclass(frozen=True)
class Model:
    network: Network
    source: Tokenizer
    target: Tokenizer
    training: dict[str, Any] = field(default_factory=dict)  # how it was made
    whole_lines: bool | None = None  # better than their sentences one by one; None if untried
    conventions: Conventions | None = None  # None if its corpus was never looked at
    memory: Memory | None = None  # its corpus
    consults_corpus: bool = True  # for neighbours; validation may show that they do not pay
    reuses_corpus: bool = True  # for a sentence that stands in it; likewise
    length_penalty: float = 1.0
    languages: Languages = Languages()
    companions: Sequence[Network] = ()  # like `network`, and searched together with it

    @property
    def networks(self) -> list[Network]:
        return [self.network, *self.companions]

    @cached_property
    def working_conventions(self) -> Conventions:
        return self.conventions or Conventions.guessed(self.source, self.target)

    @classmethod
    def assemble(
        cls, config: NetworkConfig, weights: dict[str, Tensor], source: Tokenizer, target: Tokenizer
    ) -> "Model":
        sizes = len(source.vocabulary), len(target.vocabulary)
        by_network: dict[str, dict[str, Tensor]] = {"": {}}
        for name, weight in weights.items():
            prefix, _, own = name.rpartition(_COMPANION)
            by_network.setdefault(prefix, {})[own] = weight
        first, *others = (
            Network.with_weights(config, *sizes, own) for _, own in sorted(by_network.items())
        )
        return cls(first, source, target, companions=others)

    def _weights(self) -> dict[str, Tensor]:
        return {
            f"{number}{_COMPANION}" * (number > 1) + name: weight
            for number, network in enumerate(self.networks, 1)
            for name, weight in network.state_dict().items()
        }

    @classmethod
    def load(cls, path: Path, with_memory: bool = True) -> "Model":
        """From a folder or a zip."""
        with as_folder(path) as folder:
            model = cls._read(folder)
            dictionaries = dictionaries_of((model.source, model.target))
            memory = load_memory(folder / MEMORY, dictionaries) if with_memory else None
        return replace(model, memory=memory)

    @classmethod
    def _read(cls, folder: Path) -> "Model":
        if not (folder / CONFIG).is_file():
            raise UserError(
                f"{folder} is no model folder (it has no {CONFIG}); make one with "
                "`bow-fairseq train`, or from a checkpoint with `bow-fairseq export`"
            )
        config = read_versioned_json(folder / CONFIG, FORMAT_VERSION)
        try:
            config = upgrade_model(config)
            source = load_tokenizer(folder, "source", config["word_breaks"])
            tokenizers = source, load_tokenizer(folder, "target")
            for side, tokenizer in zip(SIDES, tokenizers, strict=True):
                for part, found in _fingerprints(tokenizer).items():
                    if found != config[side][part]:
                        raise UserError(f"{folder}: the {side} {part} is not this model's own")
            # Not `load_file`, whose tensors change with the file for as long as they live.
            weights = safetensors.torch.load((folder / WEIGHTS).read_bytes())
            model = cls.assemble(NetworkConfig(**config["network"]), weights, *tokenizers)
            conventions = config["conventions"] and Conventions(**config["conventions"])
            choices = {name: config[name] for name in _CHOICES}
            choices["languages"] = Languages(*config["languages"])
        except (safetensors.SafetensorError, OSError, LookupError, TypeError, RuntimeError):
            raise UserError(
                f"{folder}: {WEIGHTS} is missing, cut off, or does not fit {CONFIG}; "
                "copy the folder again"
            ) from None
        return replace(
            model, conventions=conventions, training=config.get("training", {}), **choices
        )

    def save(self, folder: Path) -> None:
        """The configuration comes last: a folder that has one is whole."""
        folder.mkdir(parents=True, exist_ok=True)
        config = {"format_version": FORMAT_VERSION, "network": asdict(self.network.config)}
        config.update(
            word_breaks=self.source.word_breaks, **{name: getattr(self, name) for name in _CHOICES}
        )
        config["conventions"] = self.conventions and asdict(self.conventions)
        for side, tokenizer in zip(SIDES, (self.source, self.target), strict=True):
            save_tokenizer(tokenizer, folder, side)
            config[side] = _fingerprints(tokenizer)
        with replacing(folder / WEIGHTS) as draft:
            # Not `save_file`, which makes the file unreadable to other users.
            draft.write_bytes(safetensors.torch.save(self._weights()))
        if self.memory:
            save_memory(self.memory, folder / MEMORY, dictionaries_of((self.source, self.target)))
        write_json({**config, "training": self.training}, folder / CONFIG)
