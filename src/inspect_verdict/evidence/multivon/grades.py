"""An execution's grades as facts. multivon-eval stores a skip or an error as a failing zero with a flag."""

import re
from collections import defaultdict

from inspect_verdict.evidence.multivon.layout import Execution, Grade, InspectEnding, SavedRow, SavedTrial
from inspect_verdict.evidence.records import Result, Score
from inspect_verdict.judging import Status

_VOTE = re.compile(r"avg over \d+ runs \(passed (\d+)/(\d+)\)")
_ERROR_REASONS = ("[judge unavailable", "[evaluator error")
_WORST_FIRST = (Status.FAIL, Status.ERROR, Status.ABSTAIN, Status.PASS)


def result_of(execution: Execution) -> Result:
    statuses = [status_of(grade, execution) for grade in execution.evaluators]
    named = defaultdict(list)
    for grade, status in zip(execution.evaluators, statuses, strict=True):
        named[grade.name].append(Score(grade.name, grade.score if status.measured else None, status))
    ending = inspect_ending(execution)
    invalidated = ending.invalidation is not None or bool(ending.compatibility_issues)
    # An error that no grade owns, and that is not Inspect's limit or invalidation, spoils every grade.
    unowned = _grading_failed(execution) and Status.ERROR not in statuses and not invalidated and ending.limit is None
    return Result(
        tuple(min(scores, key=_rank) for scores in named.values()),
        errored=unowned or execution.status == "timeout" or (execution.model_error, ending.error) != (None, None),
        invalidated=invalidated,
        limits=(ending.limit.type,) if ending.limit else (),
    )


def inspect_ending(execution: Execution) -> InspectEnding:
    """How the sample ended, if the trial was converted from an Inspect log."""
    upstream = execution.upstream if isinstance(execution, SavedTrial) else None
    return (upstream and upstream.execution) or InspectEnding()


def status_of(grade: Grade, execution: Execution) -> Status:
    reason = grade.reason or ""
    if grade.metadata.get("skipped") or reason.startswith("[skipped"):
        return Status.ABSTAIN
    if grade.metadata.get("error_kind") or reason.startswith(_ERROR_REASONS):
        return Status.ERROR
    if isinstance(execution, SavedRow) and execution.runs > 1:
        return _over_runs(reason, execution)
    if execution.status == "skipped":
        return Status.ABSTAIN
    return Status.PASS if grade.passed else Status.FAIL


def _over_runs(reason: str, row: SavedRow) -> Status:
    """Read a grade over several runs.

    Its `passed` is a majority vote in which an error fails, and only its reason keeps the count.
    """
    vote = _VOTE.fullmatch(reason)
    if vote is None:
        return Status.ABSTAIN
    passes, graded = int(vote[1]), int(vote[2])
    if passes < graded:
        return Status.ERROR if _grading_failed(row) else Status.FAIL
    return Status.PASS if graded >= row.runs else Status.ABSTAIN


def _grading_failed(execution: Execution) -> bool:
    return execution.judge_error is not None or execution.evaluator_error is not None


def _rank(score: Score) -> tuple[int, float]:
    """How bad a score is. Evaluators that share a name are one check, which is as good as the worst of them."""
    return _WORST_FIRST.index(score.status), float(score.value or 0)
