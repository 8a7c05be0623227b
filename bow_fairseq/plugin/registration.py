"""Putting the plugin into fairseq's registries, once."""

from functools import cache

from fairseq import criterions, models, optim, tasks
from fairseq.data import encoders
from fairseq.optim import lr_scheduler

from . import defaults, divergence, events, learning_rate, optimizers, repairs
from .architectures import ARCHITECTURES
from .criterion import CRITERION, BowCriterion, BowCriterionConfig
from .detokenizer import DETOKENIZER, DetokenizerConfig, SubwordDetokenizer
from .learning_rate import SCHEDULER, BudgetSchedule, BudgetScheduleConfig
from .model import BowLstmConfig, BowLstmModel
from .optimizers import OPTIMIZER, FairseqWhitenedAdam, WhitenedAdamConfig
from .task import BowTranslationConfig, BowTranslationTask


@cache
def register_once() -> None:
    models.register_model("bow_lstm", dataclass=BowLstmConfig)(BowLstmModel)
    for name, architecture in ARCHITECTURES.items():
        if name not in models.ARCH_MODEL_REGISTRY:
            models.register_model_architecture("bow_lstm", name)(architecture.fill_in)
    criterions.register_criterion(CRITERION, dataclass=BowCriterionConfig)(BowCriterion)
    optim.register_optimizer(OPTIMIZER, dataclass=WhitenedAdamConfig)(FairseqWhitenedAdam)
    lr_scheduler.register_lr_scheduler(SCHEDULER, dataclass=BudgetScheduleConfig)(BudgetSchedule)
    encoders.register_tokenizer(DETOKENIZER, dataclass=DetokenizerConfig)(SubwordDetokenizer)
    # Only the task learns the epoch and chooses the generator, and users give no --task.
    del tasks.TASK_REGISTRY["translation"]
    tasks.register_task("translation", dataclass=BowTranslationConfig)(BowTranslationTask)
    for part in (repairs, defaults, divergence, events, learning_rate, optimizers):
        part.install()
