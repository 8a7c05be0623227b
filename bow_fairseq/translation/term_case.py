"""The case that a term's translation takes in a sentence."""

from ..storage.model_folder import Model


def usual_case(translation: str, model: Model) -> str:
    """Inside a sentence. Many glossaries capitalise every entry."""
    word = translation.split()[0]
    lower = word.istitle() and _is_usually_lower(word, model)
    return translation[0].lower() + translation[1:] if lower else translation


def as_first_word(translation: str, source: str) -> str:
    """With a capital, unless `source` does without one, or the word is spelled like iPhone."""
    first = next(filter(str.isalpha, source), "")
    capital = not first.islower() and translation.split()[0].islower()
    return translation[0].upper() + translation[1:] if capital else translation


def _is_usually_lower(word: str, model: Model) -> bool:
    """By the output biases: a dictionary's order may be that of both languages together."""
    target, biases = model.target, model.network.decoder.output_bias
    if not target.knows(word.lower()):
        return False
    lower, own = (target.encode(each)[0] for each in (word.lower(), word))
    return not target.knows(word) or bool(biases[lower] > biases[own])
