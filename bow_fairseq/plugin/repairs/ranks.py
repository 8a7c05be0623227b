"""Training in several processes."""

import os
import tempfile
from pathlib import Path
from typing import Any

import torch
from fairseq.distributed import utils as distributed

from ..wrapping import wrap

_FROM_TORCHRUN = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "RANK")


def install() -> None:
    wrap(distributed, "call_main", _start_ranks)


def _start_ranks(original: Any, cfg: Any, main: Any, **kwargs: Any) -> Any:
    # fairseq counts GPUs to start ranks: without any it asserts, divides by zero or starts none.
    ranks = cfg.distributed_training
    launched = all(name in os.environ for name in _FROM_TORCHRUN)
    if launched and int(os.environ["WORLD_SIZE"]) > 1 and not ranks.distributed_init_method:
        ranks.distributed_init_method, ranks.distributed_no_spawn = "env://", True
        ranks.distributed_world_size = int(os.environ["WORLD_SIZE"])
        ranks.distributed_rank = int(os.environ["RANK"])
        local = ranks.distributed_rank % max(torch.cuda.device_count(), 1)
        ranks.device_id = int(os.environ.get("LOCAL_RANK", local))
    if ranks.distributed_world_size == 1 or cfg.common.tpu:
        return original(cfg, main, **kwargs)
    # A checkpoint is broadcast as a pickle, which torch no longer loads.
    cfg.checkpoint.load_checkpoint_on_all_dp_ranks = True
    if torch.cuda.is_available() and not cfg.common.cpu:
        return original(cfg, main, **kwargs)
    ranks.distributed_backend, ranks.ddp_backend = "gloo", "legacy_ddp"
    if ranks.distributed_init_method:  # each process was started by hand, or by a launcher
        ranks.distributed_no_spawn = True
        return original(cfg, main, **kwargs)
    count = ranks.distributed_world_size
    os.environ["OMP_NUM_THREADS"] = str(max(1, torch.get_num_threads() // count))
    with tempfile.TemporaryDirectory() as folder:
        ranks.distributed_init_method = Path(folder, "meeting").as_uri()
        ranks.distributed_rank = None
        return torch.multiprocessing.spawn(distributed.distributed_main, (main, cfg, kwargs), count)
