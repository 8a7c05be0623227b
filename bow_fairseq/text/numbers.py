"""What a number is worth, and the forms in which a translation may give it."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

_UNITS = {"百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}  # powers of ten
_UNIT = re.compile(f"([\\d.,]+)([{''.join(_UNITS)}]*)")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([., '])\d{3})(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_DECIMAL = re.compile(r"(\d+)[.,](\d+)")
_SWAP = str.maketrans(".,", ",.")
_LONGEST = 100  # characters; a longer one is only itself


@lru_cache(2**14)
def values_of(number: str) -> frozenset[str]:
    """`1,000` may be a thousand or one, since the language decides. `3.1.4` is just itself."""
    text = unicodedata.normalize("NFKC", number)
    if text[-1] in _UNITS or not text.isascii():
        return frozenset({_multiplied(text) or text})
    values = {text}
    if found := _GROUPED.fullmatch(text):
        values.add(found[1].replace(found[2], "") + (f".{found[3]}" if found[3] else ""))
    if found := _DECIMAL.fullmatch(text):
        values.add(f"{found[1]}.{found[2]}")
    return frozenset(values)


def _multiplied(text: str) -> str | None:
    """3万5千 is 35000, and so is 3万5."""
    total, previous = Decimal(0), 0
    for digits, units in _UNIT.findall(text):
        if len(text) > _LONGEST or digits.count(".") > 1:
            return None
        power = sum(_UNITS[unit] for unit in units) or (previous - 1) * (len(digits) == 1)
        value = Decimal(digits.replace(",", ""))
        total = (total + value).scaleb(power) if power > previous else total + value.scaleb(power)
        previous = power
    return f"{total.normalize():f}"


def same_number(first: str, second: str) -> bool:
    return bool(values_of(first) & values_of(second))


def swapped(number: str) -> str:
    return number.translate(_SWAP)


def forms_of(number: str, swaps_marks: bool, has_units: bool) -> tuple[str | None, str | None]:
    """As it stands, and as the target's language has it; None where that would be wrong.

    That language `swaps_marks` if its decimal mark is not the source's, and `has_units` if it
    counts in 万 too.
    """
    if has_units:
        return number, None
    if any(unit in number for unit in _UNITS):
        value = _multiplied(unicodedata.normalize("NFKC", number))
        grouped = value and f"{Decimal(value):,f}"
        return (None, swapped(grouped) if swaps_marks else grouped) if grouped else (number, None)
    plain = re.sub("[０-９]", lambda digit: str(int(digit[0])), number)
    other = swapped(plain)
    if not swaps_marks or other == plain or not same_number(plain, other):
        return plain, None
    # 2.5 may be a version and 10.100.100.200 an address, but 1,000 would change its value.
    thousands = _GROUPED.fullmatch(plain) and plain.count(".") < 3
    return None if thousands else plain, other
