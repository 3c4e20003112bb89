"""What the gate and a comparison return."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from importlib import import_module

import msgspec
from msgspec.structs import replace

from inspect_verdict.base import VERSION, clip, count, redact
from inspect_verdict.decide.documents import (
    COMPARISON_SCHEMA,
    DECISION_SCHEMA,
    Audit,
    ComparisonDocument,
    DecisionDocument,
    Regression,
    RunPair,
    RunSummary,
)
from inspect_verdict.decide.metrics.check_change import CasePair, CheckChange
from inspect_verdict.decide.metrics.measurement import Measurement
from inspect_verdict.decide.policy.models import AcceptancePolicy
from inspect_verdict.decide.results import Answer, Assessment, Finding, FindingKind, by_run, findings_of
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.decide.scorecard.paired_runs import PairedRuns
from inspect_verdict.decide.stopping.verification import Stop
from inspect_verdict.evidence import Attempt, Detail, Report

MOST_QUOTED = 250
"""The document names every regressed case, but quotes only so many a check. The rest stay in the logs."""
_LONGEST_QUOTE = 2000


@dataclass(frozen=True, repr=False)
class Assessed(ABC):
    """Assessments under a policy, and the answer that they give. It is true only for an accept."""

    policy: AcceptancePolicy
    assessments: tuple[Assessment, ...]

    @property
    @abstractmethod
    def decision(self) -> Answer | None: ...

    @abstractmethod
    def document(self) -> DecisionDocument | ComparisonDocument: ...

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """The findings of all assessments, worst first."""
        return findings_of(self.assessments)

    @property
    def exit_code(self) -> int:
        return self.decision.exit_code if self.decision else 0

    def __bool__(self) -> bool:
        return self.decision is Answer.ACCEPT

    def assert_accepted(self) -> None:
        """Raise an `AssertionError` that lists what blocks, unless the answer is accept."""
        if self.decision is None:
            raise AssertionError("The comparison only describes. To decide, set fail_on_regression or margin.")
        if not self:
            reasons = "".join(f"\n- {one.message}" for one in self.findings if one.kind is not FindingKind.NOTE)
            raise AssertionError(f"The {type(self).__name__.lower()} is {self.decision}:{reasons}")

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self.document())).decode()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.decision or 'described'}, {count(len(self.findings), 'finding')})"

    def _repr_markdown_(self) -> str:
        """The Markdown that a notebook shows. `render` lies above this package, so it is imported by name."""
        return str(import_module("inspect_verdict.render").to_markdown(self))

    def _bare_assessments(self) -> tuple[Assessment, ...]:
        """The assessments without their findings, which a document lists once by themselves."""
        return tuple(replace(assessment, findings=()) for assessment in self.assessments)


@dataclass(frozen=True, repr=False)
class Comparison(Assessed):
    """How a candidate differs from a baseline. `pairs` and the two reports lead back to each case."""

    confidence: float
    checks: tuple[CheckChange, ...]
    tags: tuple[CheckChange, ...]
    baseline: Report = field(compare=False)
    candidate: Report = field(compare=False)
    pairs: tuple[PairedRuns, ...] = field(compare=False)

    @cached_property
    def checks_by_run(self) -> Mapping[str | None, Sequence[CheckChange]]:
        return by_run(self.checks)

    @cached_property
    def tags_by_run(self) -> Mapping[str | None, Sequence[CheckChange]]:
        return by_run(self.tags)

    @property
    def decision(self) -> Answer | None:
        """None when it only describes: neither a margin nor `fail_on_regression` was set."""
        return Answer.of(self.assessments) if self.policy.compares else None

    def details(self, change: CheckChange, cases: Sequence[CasePair]) -> list[tuple[Detail, Detail]]:
        """The baseline's and the candidate's worst attempt at each of `cases`, such as `change.regressed_cases`."""
        pair = next(pair for pair in self.pairs if pair.candidate.run.info.id == change.run)
        before = [pair.baseline.worst_attempt(case.baseline, [change.check]) for case in cases]
        after = [pair.candidate.worst_attempt(case.candidate, [change.check]) for case in cases]
        return list(zip(_in_order(self.baseline, before), _in_order(self.candidate, after), strict=True))

    def regressions(self, most: int | None = None) -> tuple[Regression, ...]:
        """The cases that regressed, with both answers: all of them, or the first `most` of each comparable check."""
        return tuple(
            Regression(
                change.run,
                change.check,
                case.candidate,
                case.baseline,
                _quote(after.input),
                tuple(map(_quote, after.target)),
                before.answer and _quote(before.answer),
                after.answer and _quote(after.answer),
            )
            for change in self.checks
            if change.comparable and (cases := change.regressed_cases[:most])
            for case, (before, after) in zip(cases, self.details(change, cases), strict=True)
        )

    def document(self) -> ComparisonDocument:
        runs = tuple(
            RunPair(
                RunSummary.of(pair.baseline),
                RunSummary.of(pair.candidate),
                pair.pairing.added,
                pair.pairing.removed,
                pair.pairing.changed,
            )
            for pair in self.pairs
        )
        head = (COMPARISON_SCHEMA, self.decision, self.exit_code, self.findings, self.confidence)
        return ComparisonDocument(
            *head, self.checks, self.tags, self.regressions(MOST_QUOTED), runs, self._bare_assessments()
        )


@dataclass(frozen=True, repr=False)
class Decision(Assessed):
    """The gate's answer, which is true only when it accepts.

    `decision` is `accept`, `reject` or `indeterminate`, and `exit_code` 0, 1 or 2. `to_json()` gives the document.
    `report` and `scorecards` lead back to each case, and `stops` are the verified early stops.

    With a baseline, `assessments` and `findings` also hold those of `comparison`.
    """

    policy_digest: str
    time: datetime
    measurements: tuple[Measurement, ...]
    report: Report = field(compare=False)
    scorecards: tuple[Scorecard, ...] = field(compare=False)
    comparison: Comparison | None = None
    stops: tuple[Stop, ...] = ()

    @property
    def decision(self) -> Answer:
        return Answer.of(self.assessments)

    def document(self) -> DecisionDocument:
        return DecisionDocument(
            *(DECISION_SCHEMA, self.decision, self.exit_code, self.policy_digest, self.findings, self.measurements),
            tuple(map(RunSummary.of, self.scorecards)),
            None if self.comparison is None else self.comparison.document(),
            self.stops,
            self._bare_assessments(),
            self.audit,
        )

    @cached_property
    def audit(self) -> Audit:
        """What was decided on, by which release and when."""
        policy = msgspec.json.decode(redact(msgspec.json.encode(self.policy.settings()).decode()))
        baseline = [pair.baseline.run for pair in self.comparison.pairs] if self.comparison is not None else []
        evidence, before = ({run.info.id: run.digest() for run in runs} for runs in (self.report.runs, baseline))
        return Audit(VERSION, self.time, policy, evidence, before)


def _in_order(report: Report, attempts: Sequence[Attempt]) -> list[Detail]:
    details = dict(report.details(attempts))
    return [details[attempt] for attempt in attempts]


def _quote(text: str) -> str:
    return clip(redact(text[: 2 * _LONGEST_QUOTE]), _LONGEST_QUOTE)
