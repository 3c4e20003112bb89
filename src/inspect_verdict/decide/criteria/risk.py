"""How sure a run's thresholds must be before they accept or reject."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspect_verdict.base import percent
from inspect_verdict.decide.metrics.metric import SHOWN_CONFIDENCE
from inspect_verdict.decide.policy.models import AcceptancePolicy
from inspect_verdict.decide.scorecard.paired_runs import PairedRuns
from inspect_verdict.decide.scorecard.scopes import Scope


@dataclass(frozen=True)
class Risk:
    """The confidence that a number of thresholds are held to.

    An accept needs every one to hold, so it needs no correction. Any one can reject, so they share that risk.
    `rejecting` is the confidence for a reject, before that sharing, where it is not `confidence`.
    """

    confidence: float
    thresholds: int = 1
    rejecting: float | None = None

    @property
    def to_reject(self) -> float:
        return 1 - (1 - (self.rejecting or self.confidence)) / max(self.thresholds, 1)

    def after_stop(self, accepts: bool, rejects: bool) -> "Risk":
        """The risk that is left for the final test of a run that could have accepted or rejected early."""
        raised = final_confidence(self.confidence)
        return Risk(raised if accepts else self.confidence, self.thresholds, raised if rejects else self.confidence)

    def __str__(self) -> str:
        shared = f" across {self.thresholds:,} thresholds" if self.thresholds > 1 else ""
        return f"{percent(self.confidence)} confidence{shared}"


def final_confidence(confidence: float) -> float:
    """The confidence of the final test of a run that may stop early. Each of the two gets half the risk."""
    return (1 + confidence) / 2


class Risks(NamedTuple):
    """The risk for a run's own thresholds, which is None without `confidence`, and that for its margins."""

    own: Risk | None
    margins: Risk

    @classmethod
    def of(cls, policy: AcceptancePolicy, scopes: Sequence[Scope], pair: PairedRuns | None) -> "Risks":
        shared = sum(scope.margins for scope in pair.scopes) if pair else 0
        if policy.confidence:
            shared += sum(rate_is_estimated(scope) + _other_bounds(scope) for scope in scopes)
        own = Risk(policy.confidence, shared) if policy.confidence else None
        return cls(own, Risk(margin_confidence(policy), shared))


def _other_bounds(scope: Scope) -> int:
    limits = scope.limits
    return sum(bound is not None for bound in (limits.min_mean, limits.max_mean, limits.min, limits.max))


def margin_confidence(policy: AcceptancePolicy) -> float:
    """The confidence that a margin is held to."""
    return (policy.baseline and policy.baseline.confidence) or policy.confidence or SHOWN_CONFIDENCE


def rate_is_estimated(scope: Scope) -> bool:
    """Whether `confidence` applies to the pass rate. No sample can show a rate of 1, as a critical check needs."""
    return not scope.limits.critical and 0 < (scope.limits.min_pass_rate or 0) < 1
