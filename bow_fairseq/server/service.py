"""What the service does, apart from HTTP."""

import asyncio
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import UserError
from ..formats.languages import Languages, is_kin
from ..formats.reading import Draft, Filled, on_one_line
from ..formats.web_pages import draft_fragment
from ..text.scripts import main_script
from ..text.sentences import join_parts
from ..translation.results import Translation
from ..translation.translator import Translator
from ..translation.whole_documents import opened
from .batching import Batcher, Manner
from .corrections import Corrections

MOST_ALTERNATIVES = 10
LONGEST_CORRECTION = 5000  # characters
_LONGEST_LINE = 2000  # characters; a longer one takes turns, sentence by sentence
_DOUBTFUL = 0.4  # confidence
_MOST_REVIEWED = 500  # sentences
_KEPT_FILES, _KEPT_SECONDS = 16, 1800
_UNNAMED = Languages("source", "target")


class Download(NamedTuple):
    name: str
    content: bytes
    made: float


class Service:
    def __init__(self, translator: Translator, corrections: Corrections) -> None:
        self._translator, self.corrections, self._batcher = translator, corrections, Batcher()
        self.languages = translator.languages.filled_from(_UNNAMED)
        self._downloads: dict[str, Download] = {}
        self._correcting = asyncio.Lock()
        for pair in corrections.pairs.items():
            translator.remember(*pair)

    def require_direction(self, source: str, target: str) -> None:
        """A model with no language tags takes any."""
        for own, asked in zip(self._translator.languages, (source, target), strict=True):
            if own and asked not in ("", "auto") and not is_kin(own.partition("-")[0], asked):
                raise UserError(
                    f"{asked} is not supported here; this model is from {self.languages}"
                )

    def detect(self, text: str) -> dict[str, Any]:
        """By script alone, so between two languages of one script it guesses the source."""
        source, target = self._translator.scripts
        script = main_script([text]) if source != target else None
        language = self.languages.target if script == target else self.languages.source
        return {"confidence": 90.0 if script in (source, target) else 50.0, "language": language}

    async def translate(
        self, texts: Sequence[str], html: bool, alternatives: int
    ) -> list[list[str]]:
        """For each text, its translation and then any others."""
        with self._batcher.admitting(sum(map(len, texts))):
            drafts = (
                await asyncio.to_thread(list, map(draft_fragment, texts))
                if html
                else list(map(_draft_text, texts))
            )
            lines = [line for draft in drafts for line in draft.texts]
            results = iter(await self._ranked(lines, Manner(self._translator, 1 + alternatives)))
        versions = []
        for draft in drafts:
            own = list(islice(results, len(draft.texts)))
            ranks = range(max(map(len, own), default=1))
            filled = (draft.filled([each[: rank + 1][-1] for each in own]) for rank in ranks)
            versions.append(list(dict.fromkeys(each.content.decode() for each in filled)))
        return versions

    async def _ranked(self, lines: Sequence[str], manner: Manner) -> list[list[str]]:
        cut = [
            [line]
            if len(line) <= _LONGEST_LINE
            else await asyncio.to_thread(self._translator.sentences, line)
            for line in lines
        ]
        results = iter(await self._batcher.translate([part for own in cut for part in own], manner))
        ranked = []
        for parts in cut:
            own = list(islice(results, len(parts)))
            ranked.append(
                [each.text for each in own[0].nbest]
                if len(own) == 1
                else [join_parts(each.text for each in own)]
            )
        return ranked

    async def review(self, text: str) -> list[dict[str, Any]]:
        """Each sentence with its translation, and all that a reviser should know of it."""
        with self._batcher.admitting(len(text)):
            lines = await asyncio.to_thread(
                list, map(self._translator.sentences, text.splitlines())
            )
            if sum(map(len, lines)) > _MOST_REVIEWED:
                raise UserError(f"over {_MOST_REVIEWED} sentences; send them as a file")
            numbers = [number for number, own in enumerate(lines) for _ in own]
            results = await self._batcher.translate(
                [each for own in lines for each in own], Manner(self._translator, explained=True)
            )
        return [
            {**_reviewed(each), "line": number}
            for each, number in zip(results, numbers, strict=True)
        ]

    async def translate_file(
        self, name: str, content: bytes, reviewing: bool
    ) -> tuple[str, dict[str, Any]]:
        """The token for its download, and what else there is to say."""
        with self._batcher.admitting(len(content)):
            draft, translator = await asyncio.to_thread(
                opened, content, Path(name), self._translator, "utf-8"
            )
            shown = _MOST_REVIEWED * reviewing
            results = await self._batcher.translate(
                draft.texts[:shown], Manner(translator, explained=True)
            )
            rest = await self._ranked(draft.texts[shown:], Manner(translator))
            filled = await asyncio.to_thread(
                draft.filled, [each.text for each in results] + [each[0] for each in rest]
            )
        token = secrets.token_urlsafe()
        self._downloads[token] = Download(name, filled.content, time.monotonic())
        self._forget_downloads()
        asyncio.get_running_loop().call_later(_KEPT_SECONDS + 1, self._forget_downloads)
        sentences = [_reviewed(each) for each in results if each.source.strip()]
        return token, {
            "unfilledLines": filled.unfilled,
            **({"sentences": sentences} if reviewing else {}),
        }

    def _forget_downloads(self) -> None:
        latest = list(self._downloads.items())[-_KEPT_FILES:]
        self._downloads = {
            k: each for k, each in latest if time.monotonic() - each.made < _KEPT_SECONDS
        }

    def download(self, token: str) -> Download | None:
        return self._downloads.get(token)

    async def correct(self, source: str, target: str) -> None:
        source, target = (on_one_line(text).strip() for text in (source, target))
        if max(len(source), len(target)) > LONGEST_CORRECTION:
            raise UserError(f"a correction may have {LONGEST_CORRECTION:,} characters at most")
        Translator.require_pair(source, target)
        async with self._correcting:  # so that the file's latest is the memory's latest
            await asyncio.to_thread(self.corrections.add, source, target)
            self._translator.remember(source, target)


def _draft_text(text: str) -> Draft:
    parts = re.split(r"(\r\n|[\n\r\u2028\u2029])", text)

    def filled(lines: Sequence[str]) -> Filled:
        ends = [*parts[1::2], ""]
        return Filled("".join(line + end for line, end in zip(lines, ends, strict=True)).encode())

    return Draft(parts[::2], filled)


def _reviewed(result: Translation) -> dict[str, Any]:
    confidence = result.confidence
    return {
        "source": result.source,
        "translation": result.text,
        "confidence": confidence,
        "doubtful": confidence is not None and confidence < _DOUBTFUL,
        "warnings": list(result.warnings),
        "matches": list(map(asdict, result.matches)),
    }
