"""Stored verdicts under a new reliance policy, and those that wait for a person. No judge is called."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.base import VerdictError
from inspect_verdict.evidence import Attempt, Detail, Fault, Report, Run, RunInfo, Score
from inspect_verdict.judging import (
    Action,
    Evaluation,
    ReliancePolicy,
    conclusions,
    decode_evaluation,
    grader_of,
    member_path,
)


class StoredEvaluation(Struct, frozen=True):
    """What the scorer `check` stored for one attempt."""

    run: RunInfo
    attempt: Attempt
    detail: Detail
    check: str
    evaluation: Evaluation


def evaluations(report: Report, policy: ReliancePolicy | None = None) -> Iterator[StoredEvaluation]:
    """Every verdict in a log or a report: as it was stored or, given `policy`, evaluated afresh."""
    for run in report.runs:
        yield from _evaluations(report, run, policy)


def escalated(report: Report, policy: ReliancePolicy | None = None) -> list[StoredEvaluation]:
    """The verdicts that were escalated, and those on which the policy itself failed."""
    return [found for found in evaluations(report, policy) if awaits_review(found.evaluation)]


def awaits_review(evaluation: Evaluation) -> bool:
    """Whether a verdict was withheld for a person to settle."""
    return evaluation.withheld and evaluation.action is not Action.ABSTAIN


def with_reliance(report: Report, policy: ReliancePolicy) -> Report:
    """The report as it would be had its scorers run under `policy`, ready for a gate. Nothing on disk changes."""
    runs = tuple(_reevaluated(report, run, policy) for run in report.runs)
    if not any(evaluations(report)):
        raise VerdictError("The evidence holds no verdict of ours, so a reliance policy has nothing to act on.")
    return Report(runs, report.logs, unstarted=report.unstarted)


def _evaluations(report: Report, run: Run, policy: ReliancePolicy | None) -> Iterator[StoredEvaluation]:
    judged = (attempt for attempt in run.attempts if any(score.status for score in attempt.result.scores))
    for attempt, detail in report.details(judged):
        for score in detail.scores:
            if score.verdict:
                stored = decode_evaluation(score.verdict.encode())[0]
                evaluation = policy.apply(stored.verdict) if policy else stored
                yield StoredEvaluation(run.info, attempt, detail, score.scorer, evaluation)


def _reevaluated(report: Report, run: Run, policy: ReliancePolicy) -> Run:
    scores: dict[int, dict[str, Score]] = defaultdict(dict)
    graders: dict[str, set[tuple[str, str]]] = defaultdict(set)
    plans: dict[str, object] = {}
    for found in _evaluations(report, run, policy):
        if plans.get(found.check) is not (plan := found.evaluation.verdict.plan):
            plans[found.check] = plan
            graders[found.check].add(grader_of(plan, policy.description))
        for result in conclusions(found.evaluation):
            check = member_path(found.check, result.member) if result.member else found.check
            fault = Fault.WITHHELD if result.withheld else None
            scores[id(found.attempt)][check] = Score(check, result.score, result.status, fault)
    checks = []
    for one in run.info.checks:
        configurations, engines = (tuple(sorted({pair[side] for pair in graders[one.scorer]})) for side in (0, 1))
        checks.append(replace(one, configurations=configurations, engines=engines) if engines else one)
    attempts = [_rescored(attempt, scores[id(attempt)]) for attempt in run.attempts]
    return Run(replace(run.info, checks=tuple(checks)), attempts)


def _rescored(attempt: Attempt, fresh: dict[str, Score]) -> Attempt:
    """Copy an attempt with its judges' fresh scores. A stock score, or a person's edit, stays as it is."""
    scores = tuple(
        replace(fresh[old.check], edited=old.edited) if old.status and old.check in fresh else old
        for old in attempt.result.scores
    )
    return replace(attempt, result=replace(attempt.result, scores=scores))
