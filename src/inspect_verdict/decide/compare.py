"""Comparing a candidate with a baseline."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from inspect_verdict.base import Location, paused_collector
from inspect_verdict.decide.calibration.gating import trust_problems
from inspect_verdict.decide.criteria.comparable import cases_paired, checks_comparable, runs_comparable
from inspect_verdict.decide.criteria.complete import runs_present
from inspect_verdict.decide.criteria.coverage import Coverage
from inspect_verdict.decide.criteria.notes import amendments, unused_margins, waivers
from inspect_verdict.decide.criteria.regression import no_regressions, within_margin
from inspect_verdict.decide.criteria.risk import Risk, Risks, margin_confidence
from inspect_verdict.decide.criteria.suite import is_advisory, runs_that_count, task_not_listed, tasks_match
from inspect_verdict.decide.decision import Comparison
from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.metrics.check_change import changes_of
from inspect_verdict.decide.policy.models import AcceptancePolicy, BaselineRequirement, as_policy
from inspect_verdict.decide.results import Assessment, Subject, all_met, as_advice, undecided_if
from inspect_verdict.decide.scorecard.matching import baseline_run
from inspect_verdict.decide.scorecard.paired_runs import PairedRuns, pair_runs
from inspect_verdict.decide.scorecard.scopes import scopes_of
from inspect_verdict.decide.stopping.verification import VerifiedStop
from inspect_verdict.evidence import Report, as_report


@paused_collector()
def compare(
    baseline: Report | Location,
    candidate: Report | Location,
    policy: AcceptancePolicy | Location | None = None,
    *,
    fail_on_regression: bool = False,
    margin: float | None = None,
    confidence: float | None = None,
    allow_engine_change: bool = False,
    allow_legacy_identity: bool = False,
) -> Comparison:
    """Compare two runs, or two folders task by task. With neither `fail_on_regression` nor a margin, only describe.

    Args:
        baseline: The earlier evidence: a report, or the path of a log, a folder of logs or a stored report.
        candidate: The newer evidence.
        policy: A policy, or its path, that says which evidence counts. The keywords add to its `baseline` table.
            Its limits, such as `min`, are not applied: `gate` with a baseline does that.
        fail_on_regression: Reject if any case got worse.
        margin: Accept a fall that is surely under this, such as 0.02.
        confidence: Of each one-sided bound.
        allow_engine_change: Compare stock scorers across releases of Inspect.
        allow_legacy_identity: Pair records that have no identity by prompt and order.
    """
    policy = as_policy(policy).with_baseline(
        fail_on_regression=fail_on_regression,
        margin=margin,
        confidence=confidence,
        allow_engine_change=allow_engine_change,
        allow_legacy_identity=allow_legacy_identity,
    )
    loaded, before, everything = LoadedPolicy.load(policy), as_report(baseline), as_report(candidate)
    after, notes = loaded.with_overrides(runs_that_count(everything, policy))
    pairs = pairs_of(before, after, loaded)
    assessments = [*tasks_match(after, everything, policy), *notes]
    for pair in pairs:
        card = pair.candidate
        assessments += assess_pair(pair, Risks.of(card.policy, (), pair).margins)
        assessments += [*amendments(pair), *unused_margins(card, True)]
        assessments += (
            [task_not_listed(card.subject)] if policy.tasks and not policy.task_for(card.run.info.task) else []
        )
    assessments += waivers([pair.candidate for pair in pairs], policy.waivers, loaded.in_force.waivers)
    return comparison_of(before, after, policy, pairs, assessments)


def pairs_of(baseline: Report, candidate: Report, loaded: LoadedPolicy) -> list[PairedRuns]:
    """Each run of the candidate that has a partner in the baseline, paired with it."""
    by_task = bool(loaded.policy.tasks) or any(
        len({run.info.task for run in side.runs}) > 1 for side in (baseline, candidate)
    )
    baseline, trust = loaded.with_overrides(baseline)[0], partial(trust_problems, loaded.calibrations, candidate)
    return [
        pair_runs((partner, run), (baseline, candidate), loaded.in_force, loaded.manifest_for(run.info.task), trust)
        for run in candidate.runs
        if (partner := baseline_run(run, baseline, by_task))
    ]


def assess_pair(
    pair: PairedRuns, risk: Risk, stop: VerifiedStop | None = None, gated: bool = False
) -> list[Assessment]:
    """Assess two runs as a whole, and then each check and slice.

    A verified `stop` settles the changes. A candidate that is also `gated` by itself may have new cases.
    """
    assessments, policy = list(_assess_pair(pair, risk, stop, gated)), pair.candidate.policy
    # One task of a suite may be only described, while others decide.
    described = bool(policy.tasks) and not (policy.baseline and policy.baseline.decides)
    return as_advice(assessments) if described or is_advisory(policy, pair.candidate.run.info.task) else assessments


def _assess_pair(pair: PairedRuns, risk: Risk, stop: VerifiedStop | None, gated: bool) -> Iterator[Assessment]:
    rules = pair.candidate.policy.baseline or BaselineRequirement()
    yield (whole := runs_comparable(pair, rules, gated))
    yield from checks_comparable(pair, all_met([whole]))
    if pair.legacy and not rules.allow_legacy_identity:
        return

    @cache
    def coverage(side: str) -> dict[tuple[str, str], Coverage]:
        return {(scope.check, scope.name): Coverage(scope) for scope in scopes_of(getattr(pair, side))}

    overall = {scope.check: scope for scope in pair.scopes if scope.name == "all"}
    # A case that ran in neither run has unknown tags, so it may belong to any slice.
    untagged = {check: sum(not row.case.digest for row in scope.missing) for check, scope in overall.items()}
    for scope in (scope for scope in pair.scopes if scope.required and scope.comparable):
        sides = ("baseline", "candidate") if scope.missing or scope.unnamed else ()
        paired = cases_paired(scope, {side: coverage(side)[scope.check, scope.name] for side in sides}, bool(stop))
        yield paired
        if scope.margin is not None:
            hidden = pair.pairing.unnamed + (0 if scope.name == "all" else untagged[scope.check])
            changes = list(within_margin(scope, scope.margin, risk, hidden, all_met([paired]), bool(stop)))
        else:
            sufficient = all_met([paired]) and not stop
            changes = list(no_regressions(scope, overall[scope.check], sufficient)) if rules.decides else []
        changes = stop.settle(scope.subject, changes) if stop and changes else changes
        yield from (undecided_if(not all_met([whole, paired]), change) for change in changes)


def comparison_of(
    baseline: Report,
    candidate: Report,
    policy: AcceptancePolicy,
    pairs: Sequence[PairedRuns],
    assessments: Sequence[Assessment],
) -> Comparison:
    """Build the comparison of paired runs from their assessments."""
    confidence = margin_confidence(policy)
    changes = [changes_of(pair, margin_confidence(pair.candidate.policy)) for pair in pairs]
    checks, tags = (tuple(change for both in changes for change in both[part]) for part in (0, 1))
    whole = (runs_present(candidate), *_runs_paired(baseline, candidate, policy, pairs), *assessments)
    return Comparison(policy, whole, confidence, checks, tags, baseline, candidate, tuple(pairs))


def _runs_paired(
    baseline: Report, candidate: Report, policy: AcceptancePolicy, pairs: Sequence[PairedRuns]
) -> Iterator[Assessment]:
    """Assess whether every run has a partner, apart from a task or a model that the policy no longer covers."""
    if not baseline.runs:
        yield Subject().assessed("runs_paired", [Subject().shortfall("no_runs", "The baseline holds no run")])
    compared = {pair.baseline.run.info.task for pair in pairs}
    for side, other, code, report in (
        ("baseline", "candidate", "run_removed", baseline),
        ("candidate", "baseline", "run_added", candidate),
    ):
        used = {getattr(pair, side).run.info.id for pair in pairs}
        for info in (run.info for run in report.runs if run.info.id not in used):
            if side == "baseline" and info.task in compared and not policy.counts_model(info.model):
                continue
            subject = Subject(info.id if side == "candidate" else None, info.task)
            problem = f"The {side}'s run of {info.task} on {info.model} has no partner in the {other}"
            remedy = "Run it there too, or name only the logs to compare."
            found = [subject.assessed("runs_paired", [subject.shortfall(code, problem, remedy)])]
            dropped = side == "baseline" and policy.tasks and not policy.task_for(info.task)
            yield from as_advice(found) if dropped or is_advisory(policy, info.task) else found
