"""Stored verdicts under a new reliance policy, and those that wait for a person. No judge is called."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from inspect_verdict.base import VerdictError, local_workers, map_locally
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

_SHARE = 1000
"""The attempts that a worker takes at a time, which are also the fewest for which another worker pays."""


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
    return [found for found in evaluations(report, policy) if _awaits_review(found.evaluation)]


class ReviewQueue(Struct):
    """How many `verdicts` there are, how many of them a reliance policy `assessed`, and those that it `escalated`."""

    verdicts: int = 0
    assessed: int = 0
    escalated: list[StoredEvaluation] = field(default_factory=list)


def review_queue(report: Report, make_policy: Callable[[], ReliancePolicy] | None) -> ReviewQueue:
    """Go through every verdict, on as many cores as pays. Each worker calls `make_policy` for a policy of its own."""
    shares = [
        Report((Run(run.info, run.attempts[start : start + _SHARE]),), report.logs)
        for run in report.runs
        for start in range(0, len(run.attempts), _SHARE)
    ]
    work = partial(_queue_of, make_policy)
    workers = min(local_workers(), sum(len(run.attempts) for run in report.runs) // _SHARE)
    queues = map_locally(work, shares, workers) if workers > 1 else list(map(work, shares))
    found = [one for queue in queues for one in queue.escalated]
    return ReviewQueue(sum(queue.verdicts for queue in queues), sum(queue.assessed for queue in queues), found)


def _queue_of(make_policy: Callable[[], ReliancePolicy] | None, report: Report) -> ReviewQueue:
    queue = ReviewQueue()
    for found in evaluations(report, make_policy() if make_policy else None):
        queue.verdicts += 1
        queue.assessed += found.evaluation.reliance is not None
        queue.escalated += [found] if _awaits_review(found.evaluation) else []
    return queue


def _awaits_review(evaluation: Evaluation) -> bool:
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
