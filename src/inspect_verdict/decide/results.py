"""Findings and assessments, and the one rule that turns assessments into an answer and an exit code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NoReturn, Protocol, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.base import listing, natural
from inspect_verdict.stats import Bounds


class FindingKind(StrEnum):
    """What a finding is about, worst first: a measured failure, a lack of evidence, or neither."""

    QUALITY = "quality"
    EVIDENCE = "evidence"
    NOTE = "note"


class Finding(Struct, frozen=True, cache_hash=True):
    """One thing that a reader should know. `message` is the `problem`, the first of its `cases` and the `remedy`.

    `scope` is `all` or `tag:NAME`. With `of_baseline`, the cases go by their ids in the baseline.
    """

    kind: FindingKind
    code: str
    message: str
    scope: str = "all"
    cases: tuple[str, ...] = ()
    run: str | None = None
    check: str | None = None
    problem: str = ""
    remedy: str = ""
    of_baseline: bool = False

    def __repr__(self) -> str:
        return f"Finding({self.kind}, {self.code}, {self.message!r})"


class Standing(StrEnum):
    """Whether a criterion held, worst first."""

    FAILED = "failed"
    UNDECIDED = "undecided"
    MET = "met"

    @classmethod
    def worst(cls, assessments: Iterable["Assessment"]) -> "Standing":
        present = {assessment.status for assessment in assessments}
        return next((status for status in cls if status in present), cls.MET)


class Assessment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Whether one criterion held, for a run, one of its checks or one slice of that.

    Its `status` is `met`, `failed` or `undecided`.
    `value` and `interval` are what was held to the `bound`. `baseline_run` is set if it compares two runs. An
    `advisory` one never changes the decision. One that failed or is undecided has no `findings` if others explain it.
    """

    run: str | None
    task: str | None
    check: str | None
    scope: str
    criterion: str
    status: Standing
    value: float | None
    interval: Bounds | None
    bound: float | None
    advisory: bool
    baseline_run: str | None
    findings: tuple[Finding, ...] = ()

    def __repr__(self) -> str:
        subject = self.check or self.task or "the evidence"
        return f"Assessment({self.criterion} of {subject} in {self.scope}: {self.status})"

    def __bool__(self) -> NoReturn:
        raise TypeError("An assessment is neither true nor false. Test its `status`, or the decision itself.")


class Subject(Struct, frozen=True):
    """What an assessment or a finding is about."""

    run: str | None = None
    task: str | None = None
    check: str | None = None
    scope: str = "all"
    baseline_run: str | None = None

    def finding(
        self, kind: FindingKind, code: str, problem: str, remedy: str = "", cases: Iterable[str] = (), prefix: str = ""
    ) -> Finding:
        """Word a finding. `problem` follows the check's name and has no full stop. `prefix` comes before the cases."""
        if self.check:
            problem = f"{self.check}: {problem}" if self.scope == "all" else f"{self.check} in {self.scope}: {problem}"
        cases = tuple(cases)
        named = f"{prefix}: {listing(sorted(cases, key=natural))}" if cases else ""
        message = f"{problem}{named}. {remedy}".rstrip()
        return Finding(kind, code, message, self.scope, cases, self.run, self.check, problem, remedy)

    def failure(self, code: str, problem: str, remedy: str, cases: Iterable[str] = ()) -> Finding:
        """A finding of measured poor quality, which rejects."""
        return self.finding(FindingKind.QUALITY, code, problem, remedy, cases)

    def shortfall(self, code: str, problem: str, remedy: str = "", cases: Iterable[str] = ()) -> Finding:
        """A finding of missing evidence, which makes the decision indeterminate."""
        return self.finding(FindingKind.EVIDENCE, code, problem, remedy, cases)

    def note(self, code: str, problem: str, remedy: str = "", cases: Iterable[str] = ()) -> Finding:
        """A finding that changes no decision."""
        return self.finding(FindingKind.NOTE, code, problem, remedy, cases)

    def assessed(
        self,
        criterion: str,
        findings: Iterable[Finding] = (),
        status: Standing | None = None,
        value: float | None = None,
        bound: float | None = None,
        interval: Bounds | None = None,
    ) -> Assessment:
        """An assessment of this subject. Unless `status` is given, the worst of the findings sets it."""
        findings = tuple(findings)
        kinds = {finding.kind for finding in findings}
        implied = Standing.UNDECIDED if FindingKind.EVIDENCE in kinds else Standing.MET
        return Assessment(
            run=self.run,
            task=self.task,
            check=self.check,
            scope=self.scope,
            criterion=criterion,
            status=status or (Standing.FAILED if FindingKind.QUALITY in kinds else implied),
            value=value,
            interval=interval,
            bound=bound,
            advisory=False,
            baseline_run=self.baseline_run,
            findings=findings,
        )


def as_advice(assessments: Iterable[Assessment]) -> list[Assessment]:
    """Copy assessments as advisory, so that they are shown and never decide."""
    return [replace(assessment, advisory=True) for assessment in assessments]


def undecided_if(blocked: bool, assessment: Assessment) -> Assessment:
    """The assessment, but as undecided where it was met and something else has `blocked` it."""
    return replace(assessment, status=Standing.UNDECIDED) if blocked and all_met([assessment]) else assessment


def all_met(assessments: Iterable[Assessment]) -> bool:
    return Standing.worst(assessments) is Standing.MET


class Answer(StrEnum):
    """The gate's three answers."""

    ACCEPT = "accept"
    REJECT = "reject"
    INDETERMINATE = "indeterminate"

    @classmethod
    def of(cls, assessments: Iterable[Assessment]) -> "Answer":
        """The worst of the assessments that count."""
        worst = Standing.worst(assessment for assessment in assessments if not assessment.advisory)
        return {Standing.FAILED: cls.REJECT, Standing.UNDECIDED: cls.INDETERMINATE, Standing.MET: cls.ACCEPT}[worst]

    @property
    def exit_code(self) -> int:
        return {Answer.ACCEPT: 0, Answer.REJECT: 1, Answer.INDETERMINATE: 2}[self]


def findings_of(assessments: Iterable[Assessment]) -> tuple[Finding, ...]:
    """Each finding once, worst first. Those that only an advisory assessment has are notes."""
    listed: dict[Finding, Finding] = {}
    for assessment in sorted(assessments, key=lambda one: one.advisory):
        for found in assessment.findings:
            listed.setdefault(found, replace(found, kind=FindingKind.NOTE) if assessment.advisory else found)
    return tuple(sorted(listed.values(), key=lambda found: list(FindingKind).index(found.kind)))


class _OfRun(Protocol):
    @property
    def run(self) -> str | None: ...


R = TypeVar("R", bound=_OfRun)


def by_run(items: Iterable[R]) -> Mapping[str | None, Sequence[R]]:
    """Group findings, assessments or measurements by their run's id."""
    found: dict[str | None, list[R]] = defaultdict(list)
    for item in items:
        found[item.run].append(item)
    return found
