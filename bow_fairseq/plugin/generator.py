"""Our beam search as a fairseq generator."""

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import torch
from fairseq.dataclass.configs import GenerationConfig
from torch import Tensor

from ..model.ensemble import Ensemble, default_length_limit
from ..model.search import SearchOptions, beam_search, sentences_at_once
from ..symbols import EOS, PAD
from .model import BowLstmModel

FROM_THE_MODEL = -1  # as --max-len-b: neither length flag was given

_ONLY_IN_FAIRSEQ = (
    "constraints",
    "diverse_beam_groups",
    "diversity_rate",
    "match_source_len",
    "no_repeat_ngram_size",
    "prefix_allowed_tokens_fn",
    "print_alignment",
    "sampling",
    "sampling_topk",
    "sampling_topp",
    "score_reference",
    "temperature",
)


def _setting(args: Any, name: str) -> Any:
    return getattr(args, name, getattr(GenerationConfig, name, None))


def _all_ours(models: Sequence[Any]) -> bool:
    return all(isinstance(model, BowLstmModel) for model in models)


def _given_length_limit(args: Any) -> tuple[float, int] | None:
    slope, offset = _setting(args, "max_len_a"), _setting(args, "max_len_b")
    if offset == FROM_THE_MODEL or not (hasattr(args, "max_len_a") or hasattr(args, "max_len_b")):
        return None
    return slope, offset


def with_length_limit(args: Any, models: Sequence[Any]) -> Any:
    """`args` for fairseq's generator, with the default length limit spelled out."""
    if _given_length_limit(args):
        return args
    args = copy.copy(args)
    if _all_ours(models):
        args.max_len_a, args.max_len_b = default_length_limit([each.network for each in models])
    else:
        args.max_len_b = GenerationConfig.max_len_b
    return args


def empty_translation(device: torch.device) -> dict[str, Any]:
    """For an empty source, to which a model would answer with an invented sentence."""
    zero = torch.zeros(1, device=device)
    return {**_hypothesis(torch.tensor([EOS], device=device), zero, zero.sum()), "alignment": []}


def _hypothesis(tokens: Tensor, log_probs: Tensor, score: Tensor) -> dict[str, Any]:
    return {
        "tokens": tokens,
        "positional_scores": log_probs,
        "score": score,
        "attention": None,
        "alignment": None,
    }


class Generator:
    eos = EOS

    def __init__(
        self,
        models: Sequence[BowLstmModel],
        args: Any,
        stock: Callable[[], Any],
        fast: bool = False,
        learning: bool = False,
    ) -> None:
        """`stock` builds fairseq's generator, for batches that come with prefixes."""
        self.stock = cache(stock)
        self.ensemble = Ensemble(
            [model.network.eval() for model in models], fast, learning=learning
        )
        self.options = SearchOptions(
            beam=_setting(args, "beam"),
            length_penalty=0.0 if _setting(args, "unnormalized") else _setting(args, "lenpen"),
            unknown_penalty=_setting(args, "unkpen"),
            min_length=_setting(args, "min_len"),
            length_limit=_given_length_limit(args),
        )

    @staticmethod
    def can_serve(models: Sequence[Any], args: Any, extras: Mapping[str, Any]) -> bool:
        """False if any option is set that only fairseq's generator has."""
        extras = {**extras, **(extras.get("extra_gen_cls_kwargs") or {})}
        harmless = ("extra_gen_cls_kwargs", "lm_weight")
        return (
            _all_ours(models)
            and all(value is None for name, value in extras.items() if name not in harmless)
            and all(_setting(args, name) == _setting(None, name) for name in _ONLY_IN_FAIRSEQ)
        )

    def generate(
        self, models: Any, sample: dict[str, Any], **forced: Any
    ) -> list[list[dict[str, Any]]]:
        if any(value is not None for value in forced.values()):
            return self.stock().generate(models, sample, **forced)
        source, neighbours = map(sample["net_input"].get, ("src_tokens", "neighbours"))
        size, found = sentences_at_once(source.device, self.options.beam), []
        for rows in (slice(first, first + size) for first in range(0, len(source), size)):
            found += self._search(source[rows], None if neighbours is None else neighbours[rows])
        return found

    @torch.no_grad()
    def _search(self, source: Tensor, neighbours: Tensor | None) -> list[list[dict[str, Any]]]:
        source = source[:, : int((source != PAD).sum(1).max())]
        started = self.ensemble.start(source, self.options.beam, neighbours=neighbours)
        found = beam_search(self.ensemble, source, self.options, started)
        tokens, log_probs, lengths, scores = (part.cpu() for part in found[:4])
        said, used = torch.arange(tokens.size(2)) < lengths[..., None], lengths > 0
        sizes = lengths[used].tolist()
        # Cut in three calls: indexing each hypothesis would take longer than a GPU's search.
        each = zip(
            tokens[said].split(sizes),
            log_probs[said].split(sizes),
            scores[used].unbind(),
            strict=True,
        )
        return [[_hypothesis(*next(each)) for _ in range(count)] for count in used.sum(1).tolist()]
