"""fairseq's translation task, made to know the epoch and to keep every sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from torch import Tensor

from ..core.checkpoint import check_stamp, stamp
from ..errors import UserError
from ..text.vocabulary import fingerprint
from .dictionary import TextDictionary
from .generator import Generator, with_length_limit
from .model import BowLstmModel, option

_COUNTED_SENTENCES = 100_000


@dataclass
class BowTranslationConfig(TranslationConfig):
    fast: bool = option(False, "decode in int8, over a shortlist if the model has a bag predictor")
    float32: bool = option(False, "train in float32 even on a processor that has bfloat16")


class BowTranslationTask(TranslationTask):
    def __init__(self, cfg: BowTranslationConfig, src_dict: Any, tgt_dict: Any) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        # fairseq reads attention against the padded source, so padding on the left, which
        # recurrent encoders undo, makes alignments depend on the batch.
        cfg.left_pad_source = False
        self.finished_epochs = 0
        self._training_batches: Any = None
        self._building_model = False
        self._model: Any = None
        self._dictionaries = {
            "source": fingerprint(src_dict.symbols),
            "target": fingerprint(tgt_dict.symbols),
        }

    @classmethod
    def load_dictionary(cls, filename: str) -> TextDictionary:
        return TextDictionary.load(filename)

    @classmethod
    def build_dictionary(
        cls, filenames: Sequence[str], workers: int = 1, **limits: int
    ) -> TextDictionary:
        return TextDictionary.of_files(filenames, **limits)

    def build_model(self, *args: Any, **kwargs: Any) -> Any:
        self._building_model = True  # a generator that is built now is for --eval-bleu
        try:
            self._model = super().build_model(*args, **kwargs)
        finally:
            self._building_model = False
        return self._model

    @cached_property
    def word_counts(self) -> Tensor:
        """How often each target word comes in the training data, or in an even sample of it."""
        targets = self.dataset(self.cfg.train_subset).tgt
        places = range(0, len(targets), 1 + len(targets) // _COUNTED_SENTENCES)
        words = torch.cat([targets[place] for place in places])
        return torch.bincount(words, minlength=len(self.tgt_dict))

    def build_dataset_for_inference(self, *args: Any, **kwargs: Any) -> Any:
        dataset = super().build_dataset_for_inference(*args, **kwargs)
        dataset.left_pad_source = False
        return dataset

    def get_batch_iterator(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        batches = super().get_batch_iterator(dataset, *args, **kwargs)
        if dataset is self.datasets.get(self.cfg.train_subset):
            self._training_batches = batches
            # Now: after any checkpoint is loaded, and before --fp16 copies the weights.
            if getattr(self._model, "starts_informed", False):
                self._model.network.start_informed(self.word_counts)
        return batches

    def begin_epoch(self, epoch: int, model: Any) -> None:
        self.finished_epochs = epoch - 1
        if isinstance(model, BowLstmModel):
            pairs = self.dataset(self.cfg.train_subset)
            model.network.note_lengths(pairs.src_sizes, pairs.tgt_sizes)

    def epochs_trained(self) -> float:
        """Finished epochs, plus the share of this one."""
        batches = self._training_batches
        return batches.epoch - 1 + batches.iterations_in_epoch / len(batches) if batches else 0.0

    def state_dict(self) -> dict[str, Any]:
        # fairseq-validate calls no epoch hook, but does restore this.
        return {**stamp(self._dictionaries), "finished_epochs": self.finished_epochs}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        try:
            check_stamp(state_dict, self._dictionaries, self.cfg.data)
        except UserError as error:
            raise SystemExit(f"error: {error}") from None
        self.finished_epochs = state_dict.get("finished_epochs", 0)

    def build_generator(self, models: Sequence[Any], args: Any, *more: Any, **extras: Any) -> Any:
        build_stock = super().build_generator

        def stock() -> Any:
            if self.cfg.fast:
                raise SystemExit("--fast is for plain beam search with bow_lstm models; drop it")
            return build_stock(models, with_length_limit(args, models), *more, **extras)

        if not more and Generator.can_serve(models, args, extras):
            return Generator(models, args, stock, self.cfg.fast, learning=self._building_model)
        return stock()
