"""The training step, and when the trainer stops."""

from typing import Any

import torch
from fairseq import utils
from fairseq.optim.amp_optimizer import AMPOptimizer
from fairseq.trainer import Trainer

from ..model import BowLstmModel
from ..wrapping import wrap


def install() -> None:
    wrap(Trainer, "train_step", _stop_when_out_of_memory)
    wrap(Trainer, "lr_step", _step_and_excuse_the_warm_up)
    wrap(utils, "clip_grad_norm_", _clip_on_the_gradients_device)
    wrap(Trainer, "clip_grad_norm", _fetch_the_norm_once)
    wrap(Trainer, "_set_seed", _seed_the_devices_in_use)
    wrap(AMPOptimizer, "step", _unscale_once)


def _clip_on_the_gradients_device(
    original: Any, weights: Any, most: float, aggregate_norm_fn: Any = None
) -> Any:
    # fairseq moves the norm to a GPU if there is one, and so fails under --cpu.
    weights = [weights] if torch.is_tensor(weights) else list(weights)
    gradients = [each.grad for each in weights if each is not None and each.grad is not None]
    if aggregate_norm_fn or not gradients or any(hasattr(each, "expert") for each in weights):
        return original(weights, most, aggregate_norm_fn)
    norm = torch.stack(torch._foreach_norm(gradients, 2, torch.float32)).norm()
    if most > 0:
        torch._foreach_mul_(gradients, (most / (norm + 1e-6)).clamp_(max=1))
    return norm


def _seed_the_devices_in_use(original: Any, trainer: Any) -> None:
    # `torch.manual_seed` formats a stack trace for each kind of device that is absent: 1 ms a step.
    if trainer.tpu:
        return original(trainer)
    seed = trainer.cfg.common.seed + trainer.get_num_updates()
    torch.default_generator.manual_seed(seed)
    return torch.cuda.manual_seed(seed) if trainer.cuda else None


def _fetch_the_norm_once(original: Any, trainer: Any, most: float) -> Any:
    # The trainer tests and logs it, and would wait for the GPU each time.
    return original(trainer, most).cpu()


def _unscale_once(original: Any, amp: Any) -> None:
    # Clipping unscales under torch's optimiser's name, and fairseq steps under its own.
    amp.scaler.step(amp.optimizer)
    amp.scaler.update()


def _stop_when_out_of_memory(
    original: Any, trainer: Any, samples: Any, raise_oom: bool = False
) -> Any:
    # fairseq skips such a batch, and would go through every epoch without learning from it.
    if not isinstance(trainer.get_model(), BowLstmModel):
        return original(trainer, samples, raise_oom)
    try:
        return original(trainer, samples, raise_oom=True)
    except torch.OutOfMemoryError:
        raise SystemExit(
            "error: a batch does not fit the GPU's memory; give fairseq-train a smaller "
            "--max-tokens or --batch-size, and an --update-freq that makes up for it"
        ) from None


def _step_and_excuse_the_warm_up(original: Any, trainer: Any, *args: Any, **kwargs: Any) -> Any:
    rate = original(trainer, *args, **kwargs)
    excuse_the_warm_up(trainer)
    return rate


def excuse_the_warm_up(trainer: Any) -> None:
    # --stop-min-lr takes a rate that has yet to rise for one that has run out.
    limits, schedule = trainer.cfg.optimization, trainer.lr_scheduler
    least = vars(trainer).setdefault("given_stop_min_lr", limits.stop_min_lr)
    early = trainer.get_num_updates() < (getattr(schedule.cfg, "warmup_updates", None) or 0)
    limits.stop_min_lr = -1.0 if getattr(schedule, "warming_up", early) else least
