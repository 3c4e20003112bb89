"""A threshold as a claim about cases like these, which bounds can uphold, refute or leave open."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from inspect_verdict.base.text import count, percent
from inspect_verdict.stats.bounds import Bounds, more_sources


@dataclass(frozen=True)
class Standard:
    """The confidence that a run's `claims` are held to.

    An accept needs every claim to hold, so it needs no correction. Any one claim can reject, so they share the risk.
    """

    confidence: float
    claims: int

    @property
    def to_reject(self) -> float:
        return 1 - (1 - self.confidence) / max(self.claims, 1)

    @property
    def rejecting(self) -> str:
        """The confidence of a rejection, in words."""
        shared = f" across {self.claims:,} claims" if self.claims > 1 else ""
        return f"{percent(self.confidence)} confidence{shared}"


@dataclass(frozen=True)
class Claim:
    """That the quantity which `bounds` estimates from `sources` is at least `threshold`."""

    sources: Mapping[Any, float]
    bounds: Callable[[Any, float], Bounds]
    threshold: float
    standard: Standard

    @cached_property
    def lower(self) -> float:
        return self.bounds(self.sources, self.standard.confidence)[0]

    @cached_property
    def upper(self) -> float:
        return self.bounds(self.sources, self.standard.to_reject)[1]

    @property
    def holds(self) -> bool:
        return self.lower >= self.threshold

    @property
    def refuted(self) -> bool:
        return self.upper < self.threshold

    def outlook(self) -> str:
        """A sentence on what would settle an open claim."""

        def grown(sources: Mapping[Any, float]) -> "Claim":
            return Claim(sources, self.bounds, self.threshold, self.standard)

        if extra := more_sources(self.sources, lambda sources: grown(sources).holds):
            return f"If results stay like these, about {count(extra, 'more source')} would settle it as an accept."
        if extra := more_sources(self.sources, lambda sources: grown(sources).refuted):
            return f"If results stay like these, about {count(extra, 'more source')} would settle it as a reject."
        return "The result is so near the threshold that no practical number of sources would settle it."
