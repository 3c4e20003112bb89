"""The ways in which a case can come out on a check."""

from enum import StrEnum

from msgspec import Struct

from inspect_verdict.evidence import Result


class Outcome(StrEnum):
    """How a case came out on a check. One that is `scored` was measured, but nothing says which scores pass."""

    PASSED = "passed"
    FAILED = "failed"
    UNMEASURED = "unmeasured"
    NOT_APPLICABLE = "not_applicable"
    SCORED = "scored"


class Cause(StrEnum):
    """Why something was not measured. Errors come last: a case is put down to one only if nothing else is wrong."""

    OTHER_CASE = "other_case"
    OTHER_GRADER = "other_grader"
    NOT_RUN = "not_run"
    STOPPED = "stopped"
    CANCELLED = "cancelled"
    INVALIDATED = "invalidated"
    LIMIT = "limit"
    OTHER_MODEL = "other_model"
    NO_OUTPUT = "no_output"
    EDITED = "edited"
    OVERRULED = "overruled"
    WITHHELD = "withheld"
    ABSTAINED = "abstained"
    GRADED = "graded"
    OUT_OF_SCALE = "out_of_scale"
    UNKNOWN_VALUE = "unknown_value"
    UNKNOWN_REASON = "unknown_reason"
    UNSCORED = "unscored"
    ERROR = "error"
    GRADER_ERROR = "grader_error"
    EARLIER_ERROR = "earlier_error"


ERRORS = (Cause.ERROR, Cause.GRADER_ERROR, Cause.EARLIER_ERROR)


class CaseResult(Struct, frozen=True, gc=False, cache_hash=True):
    """How one attempt, or one case, came out on one check.

    `value` is the graded score, and exists only if nothing is missing. `cause` says what is missing: always when
    unmeasured, and also for a case that failed one epoch and lacks another. `epochs_passed` and `epochs_failed`
    count a case's trials. `rate` is what a case adds to the pass rate: 1 or 0, or what a reducer makes of its epochs.
    A `waived` case counts as not applicable.

    A case with some epochs measured and others missing has two pairs of results, each with the worse first: `extremes`,
    had the missing ones scored at either end of the scale, and `repeats`, had they gone like its worst or its best.
    """

    outcome: Outcome
    cause: Cause | None = None
    value: float | None = None
    errored: bool = False
    epochs_passed: int = 0
    epochs_failed: int = 0
    rate: float | None = None
    waived: bool = False
    extremes: "tuple[CaseResult, CaseResult] | None" = None
    repeats: "tuple[CaseResult, CaseResult] | None" = None


History = tuple[tuple[int, bool, Result], ...]
"""A case's attempts in order: the epoch, whether it is the trial's last, and the result."""


def unmeasured(cause: Cause, errored: bool = False) -> CaseResult:
    """The result of a case or an attempt that was not measured."""
    return CaseResult(Outcome.UNMEASURED, cause, None, errored or cause in ERRORS)
