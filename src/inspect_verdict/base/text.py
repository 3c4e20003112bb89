"""Wording shared by messages."""

import re
from collections.abc import Iterable, Sequence

_NUMBER = re.compile(r"[0-9]+")


def count(number: int, noun: str) -> str:
    """A number with its noun, as in "3 cases"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(rate: float) -> str:
    """Write a rate as a percentage that never rounds to 0% or 100% unless it is."""
    digits = 1
    while 0 < rate < 1 and round(rate * 100, digits) in (0, 100):
        digits += 1
    return f"{rate * 100:.{digits}f}".removesuffix(".0") + "%"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def listing(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(clip(name, 60) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def natural(name: str) -> str:
    """A key by which q2 sorts before q10."""
    return _NUMBER.sub(lambda digits: digits[0].zfill(20), name)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    from difflib import get_close_matches

    folded = {other.casefold(): other for other in known}
    if nearest := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[nearest[0]]!r}?"
    return f"Known: {listing(list(folded.values()), 20)}." if folded else "There are none."


def points(change: float) -> str:
    """A change in a rate, in percentage points."""
    return f"{change * 100:+.{1 if abs(change) >= 0.001 or not change else 3}f}"
