"""Which stretches of a line a model is given, one at a time."""

from functools import cache
from typing import NamedTuple

from ..storage.model_folder import Model
from ..text.invisible import visible, visible_places
from ..text.sentences import Span, halved, sentence_spans

_FAMILIAR_LENGTHS = (16, 256)  # the bounds to which a model's own figure is held
_PARAGRAPH = 56  # tokens; a corpus with such lines is taken to have several sentences in them


class Sentence(NamedTuple):
    text: str  # as the user wrote it
    tokens: list[str]


class Cutter:
    """A model omits much of an input with more sentences, or more tokens, than it is used to."""

    def __init__(self, model: Model) -> None:
        self._source = model.source
        least, most = _FAMILIAR_LENGTHS
        self._familiar = min(max(int(model.network.familiar_length), least), most)
        untried = model.whole_lines is None
        self._whole_lines = self._familiar >= _PARAGRAPH if untried else model.whole_lines

    def __call__(self, line: str) -> list[tuple[int, Sentence]]:
        """Each part, and where it starts in `line`."""
        read = cache(self._source.read)
        seen = visible(line, self._source.word_breaks)
        spans = sentence_spans(seen, self._source.knows)
        if self._whole_lines and len(spans) > 1 and len(read(seen)) <= self._familiar:
            spans = [(spans[0][0], spans[-1][1])]
        # Cutting inside a sentence costs more, so only a very long one is halved.
        parts: list[Span] = [
            part
            for span in spans
            for part in halved(seen, span, lambda text: len(read(text)) <= 2 * self._familiar)
        ]
        if len(seen) < len(line):
            places = visible_places(line, self._source.word_breaks)
            parts = [(places[start], places[end - 1] + 1) for start, end in parts]
        found = ((start, Sentence(line[start:end], read(line[start:end]))) for start, end in parts)
        return [(start, sentence) for start, sentence in found if sentence.tokens]
