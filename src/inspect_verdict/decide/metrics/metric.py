"""What every metric offers: its value, its uncertainty, and its extremes given the cases that were not measured."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from inspect_verdict.stats import Bounds

SHOWN_CONFIDENCE = 0.95
"""Of the intervals that are shown when the policy sets no `confidence`."""


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A number that sums cases up.

    `count_sources` gives how many sources came out each way, and `bounds` turns that into one-sided bounds at a
    confidence. A metric without `bounds` has no interval. `best` and `worst` are the metric if the unmeasured cases
    came out that way, where that is known. `description` says in words what was measured, and `show` writes a number in
    the metric's units. A value within `rounding` of a bound, relatively, meets it. `remedy` says how to get a value
    that is missing.
    """

    name: str
    value: float | None
    description: str = ""
    show: Callable[[float], str] = "{:.4g}".format
    count_sources: Callable[[], Mapping[Any, float]] = dict
    bounds: Callable[[Any, float], Bounds] | None = None
    best: "Metric | None" = None
    worst: "Metric | None" = None
    rounding: float = 0.0
    remedy: str = "Measure every case."

    @cached_property
    def sources(self) -> Mapping[Any, float]:
        return self.count_sources()

    def interval(self, confidence: float) -> Bounds | None:
        return None if self.value is None or self.bounds is None else self.bounds(self.sources, confidence)


def totals_by_source(values: Iterable[tuple[str, float]]) -> Counter[tuple[float, float]]:
    """Count how many sources have each total and size, given each case's source and value."""
    totals: dict[str, float] = defaultdict(float)
    sizes: dict[str, int] = defaultdict(int)
    for source, value in values:
        totals[source] += value
        sizes[source] += 1
    return Counter(zip(totals.values(), sizes.values(), strict=True))
