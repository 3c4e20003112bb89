"""A metric against a bound: the one rule for a rate, a mean, a corrected rate and a margin."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from inspect_verdict.base import count
from inspect_verdict.decide.criteria.risk import Risk
from inspect_verdict.decide.metrics.metric import SHOWN_CONFIDENCE, Metric
from inspect_verdict.decide.results import Assessment, Finding, FindingKind, Standing, Subject
from inspect_verdict.stats import extra_sources_needed


def missed(subject: Subject, code: str, problem: str, blamed: Iterable[str]) -> Finding:
    """The finding for a threshold that was missed, which names the cases to blame."""
    cases = tuple(blamed)
    return subject.finding(FindingKind.QUALITY, code, problem, "Fix these cases." if cases else "", cases, ". Cases")


@dataclass(frozen=True)
class Threshold:
    """The requirement that a metric is at least `bound` or, as a `ceiling`, at most.

    With a `risk` it must hold for cases like these, so the metric's confidence bounds decide in place of its value.
    `label` names the bound in messages, and `unit` the independent units.
    """

    metric: Metric
    bound: float
    risk: Risk | None = None
    label: str = ""
    ceiling: bool = False
    unit: str = "source"

    def _end(self, favourable: bool) -> float:
        """The metric at its most or its least favourable."""
        level = self.risk and (self.risk.to_reject if favourable else self.risk.confidence)
        interval = self.metric.interval(level) if level else None
        return interval[favourable != self.ceiling] if interval else self.metric.value or 0.0

    def _meets(self, value: float) -> bool:
        slack = self.metric.rounding * abs(self.bound)
        return value <= self.bound + slack if self.ceiling else value >= self.bound - slack

    @cached_property
    def holds(self) -> bool:
        """Whether the metric meets the bound even at its least favourable."""
        return self.metric.value is not None and self._meets(self._end(False))

    @cached_property
    def refuted(self) -> bool:
        """Whether the metric misses the bound even at its most favourable."""
        return self.metric.value is not None and not self._meets(self._end(True))

    def on(self, metric: Metric) -> "Threshold":
        """The same threshold on another metric."""
        return dataclasses.replace(self, metric=metric)

    def assess(
        self, subject: Subject, sufficient: bool, codes: tuple[str, str], blamed: Callable[[], Iterable[str]] = tuple
    ) -> Assessment:
        """Fail if it is refuted, even at its best case; be met if it holds, even at its worst; else stay undecided.

        Args:
            subject: What the metric is of.
            sufficient: Whether the evidence suffices. If it does not, only the best case can decide.
            codes: The codes of the findings for a failure, and for bounds that lie either side.
            blamed: Gives the cases to name in a failure.
        """
        metric, findings = self.metric, list[Finding]()
        best = self.on(metric.best) if metric.best and not self._meets(metric.best.value or 0.0) else None
        worst = self.on(metric.worst) if metric.worst else self
        if refuted := next((one for one in (self if sufficient else None, best) if one and one.refuted), None):
            status, findings = Standing.FAILED, [missed(subject, codes[0], refuted._failure(), blamed())]
        elif sufficient and self.holds and worst.holds:
            status = Standing.MET
        else:
            status = Standing.UNDECIDED
            findings = [self.undecided_finding(subject, codes[1])] if sufficient else []
        interval = metric.interval(self.risk.confidence if self.risk else SHOWN_CONFIDENCE)
        return subject.assessed(metric.name, findings, status, metric.value, self.bound, interval)

    def _failure(self) -> str:
        end, (extreme, side) = self._end(True), ("least", "over") if self.ceiling else ("most", "under")
        sure = f", so at {extreme} {self.metric.show(end)} at {self.risk}" if end != self.metric.value else ""
        return f"{self.metric.description}{sure}, {side} {self.label}"

    def undecided_finding(self, subject: Subject, code: str) -> Finding:
        """The finding for a threshold that neither holds nor is refuted."""
        metric = self.metric
        if metric.value is None:
            return subject.shortfall(
                code, metric.description or f"nothing was measured to hold to {self.label}", metric.remedy
            )
        ends = [self._end(True), self._end(False), *([self.on(metric.worst)._end(False)] if metric.worst else [])]
        span = f"from {metric.show(min(ends))} to {metric.show(max(ends))}" + (f" at {self.risk}" if self.risk else "")
        size = f" with {count(round(sum(metric.sources.values())), self.unit)}" if metric.sources else ""
        problem = f"{metric.description}, but{size} it could be anywhere {span}, either side of {self.label}"
        return subject.shortfall(code, problem, self._remedy())

    def _remedy(self) -> str:
        def grown(sources: Mapping[Any, float]) -> Threshold:
            return self.on(dataclasses.replace(self.metric, count_sources=lambda: sources))

        worst = self.metric.worst
        # More cases would not help if it is the unmeasured ones that could take the figure past its bound.
        if self.holds or (worst and self._meets(self.metric.value or 0.0) and not self._meets(worst.value or 0.0)):
            return "Measuring the unmeasured cases could settle it."
        if not (sources := self.metric.sources):
            return "Label more cases."
        for answer, settled in (("an accept", "holds"), ("a reject", "refuted")):
            if extra := extra_sources_needed(sources, lambda more: bool(getattr(grown(more), settled))):  # noqa: B023
                needed = count(extra, f"more {self.unit}")
                return f"If results stay like these, about {needed} would settle it as {answer}."
        return f"The result is so near the threshold that no practical number of {self.unit}s would settle it."
