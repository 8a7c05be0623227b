"""The objective as a fairseq criterion."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from fairseq import utils
from fairseq.criterions import FairseqCriterion
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.logging import metrics
from omegaconf import II
from torch import Tensor

from ..model.objective import Losses, WeightSchedule, losses_from_scores
from ..model.sampling import WordSampler
from .model import option

CRITERION = "bow_cross_entropy"
_LOSSES = ("loss", "nll_loss", "bow_loss", "predictor_loss")
BagLossChoice: Any = ChoiceEnum(["paper", "none"])


@dataclass
class BowCriterionConfig(FairseqDataclass):
    bow_loss: BagLossChoice = option(
        "paper", "paper: equations 10 and 12; none: the weight trains only the bag predictor"
    )
    bow_weight_start: float = option(WeightSchedule.start, "the bag's weight in the first epoch")
    bow_weight_step: float = option(WeightSchedule.step, "what each finished epoch adds to it")
    bow_weight_max: float = option(WeightSchedule.cap, "its cap; 0 trains without the bag")
    label_smoothing: float = option(0.0, "label smoothing of the word loss")
    sampled_words: int = option(
        0, "train on the batch's words and about this many others; 0, or a GPU, scores all"
    )
    sentence_avg: bool = II("optimization.sentence_avg")


class BowCriterion(FairseqCriterion):
    def __init__(self, cfg: BowCriterionConfig, task: Any) -> None:
        super().__init__(task)
        if not hasattr(task, "finished_epochs"):
            raise SystemExit(f"{CRITERION} needs the epoch, which only --task translation tells it")
        self.schedule = WeightSchedule(
            cfg.bow_weight_start, cfg.bow_weight_step, cfg.bow_weight_max
        )
        self.papers_loss = str(cfg.bow_loss) == "paper"
        self.label_smoothing = cfg.label_smoothing
        self.sentence_avg = cfg.sentence_avg
        self.sampled_words = cfg.sampled_words

    @cached_property
    def _sampler(self) -> WordSampler | None:
        worthwhile = 0 < 2 * self.sampled_words < len(self.task.target_dictionary)
        return WordSampler(self.task.word_counts, self.sampled_words) if worthwhile else None

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        losses = self._losses(model, sample)
        weight = self.schedule.at(self.task.finished_epochs)
        counted = losses if self.papers_loss else losses._replace(bag=0 * losses.bag.detach())
        loss = counted.total(weight)
        tokens, sentences = sample["ntokens"], len(sample["target"])
        sample_size = sentences if self.sentence_avg else tokens
        log = {
            "loss": loss.detach(),
            "nll_loss": losses.nll,
            "bow_loss": losses.bag.detach(),
            "bow_weight_sum": weight * tokens,  # logs are summed over batches and ranks
            "ntokens": tokens,
            "nsentences": sentences,
            "sample_size": sample_size,
        }
        if losses.predictor is not None:
            log["predictor_loss"] = losses.predictor.detach()
        return loss, sample_size, log

    def _losses(self, model: Any, sample: dict[str, Any]) -> Losses:
        inputs, target = sample["net_input"], sample["target"]
        if getattr(model, "computes_losses", False):
            sampler = self._sampler if model.training else None
            return model(
                **inputs, target=target, label_smoothing=self.label_smoothing, sampler=sampler
            )
        if self.sampled_words:
            raise SystemExit("--sampled-words needs one of the bow_lstm architectures")
        if getattr(model.decoder, "adaptive_softmax", None) is not None:
            raise SystemExit(f"{CRITERION} sums word scores, which an adaptive softmax lacks")
        return losses_from_scores(model(**inputs)[0], target, self.label_smoothing)

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        sums: dict[str, Any] = {
            key: sum(log.get(key, 0) for log in logging_outputs) for key in logging_outputs[0]
        }
        losses = [key for key in _LOSSES if torch.is_tensor(sums.get(key))]
        if losses:  # fetched together, since each fetch waits for a GPU
            fetched = torch.stack([sums[key] for key in losses]).tolist()
            sums.update(zip(losses, fetched, strict=True))

        def total(key: str) -> float:
            return float(sums.get(key, 0))

        tokens, size = total("ntokens"), total("sample_size")
        metrics.log_scalar("loss", total("loss") / size / math.log(2), size, round=3)
        for key in _LOSSES[1:]:
            if key in logging_outputs[0]:
                metrics.log_scalar(key, total(key) / tokens / math.log(2), tokens, round=3)
        metrics.log_scalar("bow_weight", total("bow_weight_sum") / tokens, weight=0, round=4)
        metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
