"""Common units of measure, so that 5 cents is not taken for $5, nor "3 hours and 30 minutes" for 3."""

from collections.abc import Iterable
from typing import NamedTuple

_UNITS = {
    "time": "second sec|minute min|hour hr h|day|week|month|year",
    "length": "mm millimeter millimetre|cm centimeter centimetre|m meter metre|km kilometer kilometre"
    "|inch inche|foot feet ft|yard yd|mile",
    "mass": "mg milligram|g gram|kg kilogram|ounce oz|pound lb|ton",
    "volume": "ml milliliter millilitre|l liter litre|cup|pint|quart|gallon",
    "money": "cent|dollar usd|euro eur",
    "share": "percent",
    "temperature": "\u00b0c celsiu|\u00b0f fahrenheit",
    "data": "byte|kb kilobyte|mb megabyte|gb gigabyte|tb terabyte",
    "speed": "mph|kph kmh",
    "half of the day": "am|pm",
    "era": "bc bce|ad ce",
}
"""The spellings of each unit, in lower case and without a plural's "s"."""


class Measure(NamedTuple):
    """A unit, with the kind of quantity that it measures."""

    kind: str
    unit: str


_BY_SPELLING = {
    spelling: Measure(kind, unit.split()[0])
    for kind, units in _UNITS.items()
    for unit in units.split("|")
    for spelling in unit.split()
}


def measure_of(words: Iterable[str]) -> Measure | None:
    """The first of `words` that is a known unit."""
    return next(filter(None, (_BY_SPELLING.get(word.lower().removesuffix("s")) for word in words)), None)


def are_different(first: Measure | None, second: Measure | None) -> bool:
    """Whether both units are known, and are not the same unit."""
    return first is not None and second is not None and first != second


def need_converting(first: Measure | None, second: Measure | None) -> bool:
    """Whether two units measure the same kind of quantity, and are not the same unit."""
    return first is not None and second is not None and first.kind == second.kind and first != second
