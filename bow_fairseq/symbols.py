"""The numbers that text, memory and network agree on."""

from enum import IntEnum

# These open every fairseq dictionary.
SPECIAL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")
BOS, PAD, EOS, UNK = range(4)

RANKS = 6  # neighbours of a sentence
DECILES = 10


class Trait(IntEnum):
    """What a network is told of each token in a neighbour's translation."""

    WORD = 0
    RANK = 1
    DECILE = 2  # of the neighbour's similarity
    SUPPORT = 3
    POSITION = 4  # where the sentence has the word that the token translates


class Support(IntEnum):
    """Whether the sentence has the word that a neighbour's token translates."""

    STALE = 0
    UNKNOWN = 1
    SHARED = 2
