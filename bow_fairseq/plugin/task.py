"""fairseq's translation task, made to know the epoch and to keep every sentence."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import torch
from fairseq.logging import metrics
from fairseq.search import DiverseBeamSearch
from fairseq.sequence_scorer import SequenceScorer
from fairseq.tasks import FairseqTask
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from torch import Tensor

from ..storage.checkpoints import check_stamp, stamp
from ..symbols import EOS, UNK
from ..text.vocabulary import fingerprint
from .batches import BatchedPairs
from .dictionary import TextDictionary
from .events import Validated, announce, figures_of
from .generator import Generator, empty_translation, with_length_limit
from .merit import MERIT, Merit
from .model import BowLstmModel, option
from .wrapping import refusing

if TYPE_CHECKING:
    from .remembering import Remembering

LONGEST_SOURCE = 4096  # tokens, in decoding
_COUNTED_SENTENCES = 100_000
# Updates for each one with neighbours. The others teach the network to stand alone, and cost less.
_OFTEN, _SELDOM = 4, 12
_WORTH_CONSULTING = 0.15  # nats a token


@dataclass
class BowTranslationConfig(TranslationConfig):
    fast: bool = option(False, "decode in int8, over a shortlist if the model has a bag predictor")
    float32: bool = option(False, "train in float32 even on a device that has bfloat16")
    made_up_pairs: int = option(0, "the first so many training pairs get no neighbours")


def _has_memory(model: Any) -> bool:
    return isinstance(model, BowLstmModel) and model.network.config.bow_memory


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
        self._validated = 0.0, 0  # nats and tokens
        self._validation_began = 0.0
        self._consults_every, self._nats_alone = _OFTEN, 0.0
        self._copies_unknown_words = False
        self._source_words = len(src_dict)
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

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        super().load_dataset(split, *args, **kwargs)
        self.datasets[split] = BatchedPairs.instead_of(self.datasets[split])

    def build_model(self, *args: Any, **kwargs: Any) -> Any:
        self._building_model = True  # a generator that is built now is for --eval-bleu
        try:
            self._model = super().build_model(*args, **kwargs)
        finally:
            self._building_model = False
        return self._model

    @cached_property
    def _remembering(self) -> "Remembering":
        from .remembering import Remembering  # only a memory needs more than fairseq does

        return Remembering(self, [*self._dictionaries.values()])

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

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Any) -> Any:
        # To be copied by --replace-unk, an unknown word needs a number until the search.
        encode = partial(self.src_dict.encode_line, add_if_not_exist=self._copies_unknown_words)
        tokens = [encode(encode_fn(line)).long() for line in lines]
        return tokens, [len(each) for each in tokens]

    def inference_step(
        self, generator: Any, models: Any, sample: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        source = sample["net_input"]["src_tokens"]
        known = source.masked_fill(source >= self._source_words, UNK)
        sample = {**sample, "net_input": {**sample["net_input"], "src_tokens": known}}
        if any(map(_has_memory, models)):
            sample = self._remembering.for_new_text(sample)
        if isinstance(getattr(generator, "search", None), DiverseBeamSearch):
            sample.pop("id", None)  # which it would take for a place in the batch
        found = super().inference_step(generator, models, sample, *args, **kwargs)
        if generator is getattr(self, "sequence_generator", None):  # that of --eval-bleu
            self._merit.add([each[0]["tokens"] for each in found], sample["target"])
        if not isinstance(generator, SequenceScorer):
            for row in (source[:, 0] == EOS).nonzero()[:, 0].tolist():
                found[row] = [empty_translation(source.device) for _ in found[row]]
        return found

    def get_batch_iterator(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        if getattr(self._model, "_is_generation_fast", False):
            return super().get_batch_iterator(dataset, *args, **self._room_for_all(dataset, kwargs))
        if dataset is not self.datasets.get(self.cfg.train_subset):
            return super().get_batch_iterator(dataset, *args, **kwargs)
        # An unbroken run keeps the first epoch's batches, and a resumed one must have the same.
        kept = not (kwargs.get("disable_iterator_cache") or kwargs.get("update_epoch_batch_itr"))
        epoch = kwargs.pop("epoch", 1)
        batches = super().get_batch_iterator(dataset, *args, epoch=1 if kept else epoch, **kwargs)
        if batches is not self._training_batches:
            batches.epoch = max(epoch, 1)
        self._training_batches = batches
        # Now: after any checkpoint is loaded, and before --fp16 copies the weights.
        if isinstance(self._model, BowLstmModel):
            self._model.start_learning(lambda: self.word_counts)
        return batches

    def _room_for_all(self, dataset: Any, limits: dict[str, Any]) -> dict[str, Any]:
        """fairseq drops a long sentence, or stops at it. Our networks have no last position."""
        if not isinstance(self._model, BowLstmModel) or not len(dataset):
            return limits
        if (longest := int(dataset.src_sizes.max()) - 1) > LONGEST_SOURCE:
            raise SystemExit(
                f"error: a source has {longest:,} tokens, and the limit is {LONGEST_SOURCE:,}; "
                "split it, or use `bow-fairseq translate`, which does that itself"
            )
        tokens = limits.get("max_tokens")
        tokens = tokens and max(tokens, int(dataset.sizes.max()))
        return {**limits, "max_positions": None, "max_tokens": tokens}

    def begin_valid_epoch(self, epoch: int, model: Any) -> None:
        self._validated, self._validation_began = (0.0, 0), time.monotonic()
        self._nats_alone = 0.0

    def post_validate(self, model: Any, stats: dict[str, Any], meters: Any) -> None:
        if "bleu" in stats:
            stats.update(self._merit.figures(stats["bleu"], meters))
        nats, tokens = self._validated
        if _has_memory(self._model):
            pays = self._nats_alone - nats > _WORTH_CONSULTING * tokens
            self._consults_every = _OFTEN if pays else _SELDOM
        seconds = time.monotonic() - self._validation_began
        announce(Validated(stats["num_updates"], seconds, figures_of(stats)))

    @cached_property
    def _merit(self) -> Merit:
        return Merit(self)

    def reduce_metrics(self, logging_outputs: Any, criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        if "_bleu_sys_len" in logging_outputs[0]:
            metrics.log_scalar(MERIT, 0.0)  # fairseq reads it once before `post_validate` sets it

    def train_step(
        self, sample: dict[str, Any], model: Any, criterion: Any, optimizer: Any, update_num: int,
        ignore_grad: bool = False,
    ) -> Any:  # fmt: skip
        if _has_memory(self._model) and update_num % self._consults_every == 0:
            sample = self._remembering.for_training(sample)
        return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> Any:
        if _has_memory(self._model):
            alone, _, log = FairseqTask.valid_step(self, sample, model, criterion)
            self._nats_alone += float(log.get("nll_loss", alone))
            sample = self._remembering.for_new_text(sample, validating=True)
        loss, size, log = super().valid_step(sample, model, criterion)
        nats, tokens = self._validated
        self._validated = nats + float(log.get("nll_loss", loss)), tokens + sample["ntokens"]
        return loss, size, log

    @property
    def validation_loss_ratio(self) -> float:
        """The last validation's word loss, over that of guessing evenly."""
        nats, tokens = self._validated
        return nats / max(tokens, 1) / math.log(len(self.tgt_dict))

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
        progress = {"finished_epochs": self.finished_epochs, "consults_every": self._consults_every}
        return {**stamp(self._dictionaries), **progress}

    def check_dictionaries(self, state_dict: dict[str, Any]) -> None:
        with refusing():
            check_stamp(state_dict, self._dictionaries, self.cfg.data)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.check_dictionaries(state_dict)
        self.finished_epochs = state_dict.get("finished_epochs", 0)
        self._consults_every = state_dict.get("consults_every", _OFTEN)

    def build_generator(self, models: Sequence[Any], args: Any, *more: Any, **extras: Any) -> Any:
        build_stock = super().build_generator
        self._copies_unknown_words = getattr(args, "replace_unk", None) is not None

        def stock() -> Any:
            if self.cfg.fast:
                raise SystemExit("--fast is for plain beam search with bow_lstm models; drop it")
            return build_stock(models, with_length_limit(args, models), *more, **extras)

        if not more and Generator.can_serve(models, args, extras):
            return Generator(models, args, stock, self.cfg.fast, learning=self._building_model)
        return stock()
