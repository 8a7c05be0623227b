"""Learning a corpus's subwords: one set for two languages of one script, or else one for each."""

from collections.abc import Sequence

from ..symbols import SPECIAL_SYMBOLS
from ..text.conventions import Conventions
from ..text.scripts import is_chinese
from ..text.slots import SLOTS
from ..text.subwords import Subwords
from ..text.tokenizer import Tokenizer
from ..text.vocabulary import Vocabulary
from .plan import Effort, merges_for, shared_merges


def learn_tokenizers(
    sample: Sequence[tuple[str, str]],
    pairs: int,
    effort: Effort,
    conventions: Conventions,
    share: float = 1.0,
) -> list[Tokenizer]:
    """From a masked `sample` of so many `pairs`, with this `share` of the usual merges."""
    sources, targets = zip(*sample, strict=True)
    merges = [round(share * merges_for(side, pairs, effort)) for side in (sources, targets)]
    if conventions.source_script == conventions.target_script:
        both = Subwords.learn(sources + targets, shared_merges(*merges), exact=True, symbols=SLOTS)
        learned = [both.folding(), both]
    else:
        # A character's form matters only to a target that is Chinese too.
        simplified = is_chinese(sources)
        learned = [
            Subwords.learn(sources, merges[0], exact=False, simplified=simplified, symbols=SLOTS),
            Subwords.learn(targets, merges[1], exact=True, symbols=SLOTS),
        ]
    return [Tokenizer(Vocabulary(each.tokens[len(SPECIAL_SYMBOLS) :]), each) for each in learned]
