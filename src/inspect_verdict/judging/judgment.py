"""What one judge says about one trial."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any

from inspect_verdict.judging.findings import Finding, Invocation, Number, Support, check_json
from inspect_verdict.judging.requirement import Record, Requirement


class Status(StrEnum):
    """How a judgment came out."""

    PASS = "pass"
    FAIL = "fail"
    ABSTAIN = "abstain"
    NOT_APPLICABLE = "not_applicable"
    ERROR = "error"

    @property
    def measured(self) -> bool:
        return self in _MEASURED


_MEASURED = frozenset({Status.PASS, Status.FAIL})


class Code(StrEnum):
    """Why a judgment is an error or, for `SUBJECT_EMPTY`, a failure."""

    SUBJECT_EMPTY = "subject_empty"
    JUDGE_FAILED = "judge_failed"
    JUDGE_REPORTED = "judge_reported"
    JUDGE_METADATA_UNREADABLE = "judge_metadata_unreadable"
    UNDECLARED_NOT_APPLICABLE = "undeclared_not_applicable"
    NOT_APPLICABLE_REFUSED = "not_applicable_refused"
    AGGREGATION_FAILED = "aggregation_failed"
    STAGE_FAILED = "stage_failed"
    NO_TIER_DECIDED = "no_tier_decided"
    RETURNED_RESULT_REJECTED = "returned_result_rejected"
    POLICY_FAILED = "policy_failed"
    ERRORS_PROPAGATED = "errors_propagated"


JURY_ERRORS = frozenset(
    {
        Code.NOT_APPLICABLE_REFUSED,
        Code.AGGREGATION_FAILED,
        Code.STAGE_FAILED,
        Code.NO_TIER_DECIDED,
        Code.RETURNED_RESULT_REJECTED,
        Code.POLICY_FAILED,
    }
)
"""Faults in how results were combined. No setting turns one into a failing vote."""


class Judgment(Record, frozen=True):
    """One judge's result on one trial. Build one with `of`, `abstain`, `not_applicable` or `error`.

    Only a pass or a failure is measured, and only a pass is true in an `if` or an `assert`.
    `checks` are named child judgments. `causes` counts the root codes behind `ERRORS_PROPAGATED`.
    A judgment owns its `invocations`, and `cites` the ids of those that another one owns.
    """

    status: Status
    reasoning: str = ""
    finding: Finding | None = None
    support: Support | None = None
    code: Code | None = None
    causes: dict[Code, int] = {}
    checks: "dict[str, Judgment]" = {}
    requirement: Requirement | None = None
    invocations: tuple[Invocation, ...] = ()
    cites: tuple[str, ...] = ()
    metadata: dict[str, Any] = {}

    def __post_init__(self) -> None:
        status, code = self.status, self.code
        if not isinstance(status, Status):
            raise ValueError(f"{status!r} is not a Status. Use Judgment.of, .abstain, .not_applicable or .error.")
        if (code or status not in _MEASURED) and not self.reasoning.strip():
            raise ValueError(f"A judgment of {code or status} must give its reasoning.")
        if code or self.causes or status is Status.ERROR:
            self._check_code()
        if self.finding and status in (Status.NOT_APPLICABLE, Status.ERROR):
            raise ValueError(f"A judgment of {status} has no finding.")
        if self.support:
            self.support.check_against(self.finding)
        if self.metadata:
            check_json(self.metadata)

    def __bool__(self) -> bool:
        return self.status is Status.PASS

    def _check_code(self) -> None:
        if self.code is None or self.status is not (Status.FAIL if self.code is Code.SUBJECT_EMPTY else Status.ERROR):
            raise ValueError(f"A judgment of {self.status} cannot have the code {self.code}.")
        wrappers = (Code.ERRORS_PROPAGATED, Code.SUBJECT_EMPTY)
        rooted = all(times > 0 and root not in wrappers for root, times in self.causes.items())
        if not rooted or bool(self.causes) != (self.code is Code.ERRORS_PROPAGATED):
            raise ValueError("Propagated errors, and nothing else, carry a count of their root codes.")

    @classmethod
    def of(
        cls,
        passed: bool,
        reasoning: str = "",
        *,
        score: float | None = None,
        confidence: float | None = None,
        **fields: Any,
    ) -> "Judgment":
        """Build a pass or a failure.

        Args:
            passed: Whether the trial meets what the judge checks.
            reasoning: Why, for the person who reads the result.
            score: How well, from 0 to 1. Higher is better.
            confidence: The chance, from 0 to 1, that `passed` is right.
            **fields: Any other field of the judgment, such as `invocations`.
        """
        if score is not None or confidence is not None:
            number = None if score is None else Number(float(score), better="higher")
            fields.setdefault("finding", Finding(None if confidence is None else bool(passed), number))
        if confidence is not None:
            fields.setdefault("support", Support("boolean", float(confidence)))
        return cls(Status.PASS if passed else Status.FAIL, reasoning, **fields)

    @classmethod
    def abstain(cls, reasoning: str, **fields: Any) -> "Judgment":
        """Build the judgment of a judge that could not tell.

        Args:
            reasoning: What was missing or unclear.
            **fields: Any other field of the judgment.
        """
        return cls(Status.ABSTAIN, reasoning, **fields)

    @classmethod
    def not_applicable(cls, reasoning: str, **fields: Any) -> "Judgment":
        """Build the judgment for a trial that the judge's question does not concern.

        Args:
            reasoning: Why it does not.
            **fields: Any other field of the judgment.
        """
        return cls(Status.NOT_APPLICABLE, reasoning, **fields)

    @classmethod
    def error(cls, reasoning: str, code: Code = Code.JUDGE_REPORTED, **fields: Any) -> "Judgment":
        """Build the judgment of a judge that broke.

        Args:
            reasoning: What went wrong.
            code: The kind of error.
            **fields: Any other field of the judgment.
        """
        return cls(Status.ERROR, reasoning, code=code, **fields)

    @property
    def measured(self) -> bool:
        return self.status in _MEASURED

    @property
    def passed(self) -> bool | None:
        return self.status is Status.PASS if self.measured else None

    @property
    def graded(self) -> float | None:
        """The finding's number on a scale of 0 to 1, if it has a direction and the judgment is measured."""
        return self.finding.number.score if self.finding and self.finding.number and self.measured else None

    @property
    def score(self) -> float | None:
        """What score rules vote on: `graded` if there is one, else 1 for a pass and 0 for a failure."""
        if not self.measured:
            return None
        return float(self.status is Status.PASS) if (graded := self.graded) is None else graded

    @property
    def label(self) -> str | None:
        return self.finding.category.choice if self.finding and self.finding.category else None

    @property
    def confidence(self) -> float | None:
        return self.support.confidence if self.support else None

    @property
    def root_causes(self) -> dict[Code, int]:
        """The codes that an error comes down to. Empty for any other status."""
        return self.causes or ({self.code: 1} if self.code and self.status is Status.ERROR else {})

    def walk(self) -> "Iterator[Judgment]":
        """This judgment and all its checks, depth first."""
        yield self
        for check in self.checks.values():
            yield from check.walk()
