"""A decision and a comparison as JSON."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from inspect_verdict.decide.metrics.check_change import CheckChange
from inspect_verdict.decide.metrics.measurement import Measurement
from inspect_verdict.decide.results import Answer, Assessment, Finding
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.decide.scorecard.meaning import logged_headline
from inspect_verdict.decide.stopping.verification import Stop
from inspect_verdict.evidence import LoggedMetric

DECISION_SCHEMA = "inspect-verdict.decision/v1"
COMPARISON_SCHEMA = "inspect-verdict.comparison/v1"


class RunSummary(Struct, frozen=True):
    """The run that a measurement is of. `graders` gives each required check's digest, as a policy pins it.

    `headline` is the figure that the task means, as Inspect logged it.
    """

    id: str
    task: str
    model: str
    created: str
    status: str
    epochs: int
    logs: tuple[str, ...]
    graders: dict[str, str]
    headline: LoggedMetric | None

    @classmethod
    def of(cls, card: Scorecard) -> "RunSummary":
        info = card.run.info
        graders = {column.check.name: column.check.grader for column in card.columns if column.check}
        return cls(
            info.id,
            info.task,
            info.model,
            info.created,
            info.status,
            info.epochs,
            info.logs,
            graders,
            logged_headline(info),
        )


class Regression(Struct, frozen=True):
    """A case that regressed, with what each run answered."""

    run: str
    check: str
    case: str
    baseline_case: str
    input: str
    target: tuple[str, ...]
    baseline_answer: str | None
    candidate_answer: str | None


class RunPair(Struct, frozen=True):
    """Two runs that were compared, and the cases that did not pair."""

    baseline: RunSummary
    candidate: RunSummary
    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: tuple[str, ...]


class ComparisonDocument(Struct, frozen=True):
    """A comparison as JSON. `decision` is null when it only describes, and `confidence` when bad input stopped it."""

    schema: str
    decision: Answer | None
    exit_code: int
    findings: tuple[Finding, ...]
    confidence: float | None = None
    checks: tuple[CheckChange, ...] = ()
    tags: tuple[CheckChange, ...] = ()
    regressions: tuple[Regression, ...] = ()
    runs: tuple[RunPair, ...] = ()
    assessments: tuple[Assessment, ...] = ()


class Audit(Struct, frozen=True):
    """What a decision rests on: its policy, and the digest of each run of the `evidence` and of the `baseline`."""

    version: str
    time: datetime
    policy: dict[str, Any]
    evidence: dict[str, str]
    baseline: dict[str, str]


class DecisionDocument(Struct, frozen=True):
    """A decision as JSON. `policy_digest` is null only when bad input stopped the gate."""

    schema: str
    decision: Answer
    exit_code: int
    policy_digest: str | None
    findings: tuple[Finding, ...]
    measurements: tuple[Measurement, ...]
    runs: tuple[RunSummary, ...]
    comparison: ComparisonDocument | None = None
    stops: tuple[Stop, ...] = ()
    assessments: tuple[Assessment, ...] = ()
    audit: Audit | None = None
