"""The gate: from a report to scorecards, to assessments, to one decision."""

from inspect_verdict.base import Location, paused_collector
from inspect_verdict.decide.compare import comparison_of, pairs_of
from inspect_verdict.decide.criteria.complete import baseline_given, runs_present
from inspect_verdict.decide.criteria.notes import waivers
from inspect_verdict.decide.criteria.suite import runs_that_count, tasks_match
from inspect_verdict.decide.decision import Decision
from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.policy.models import AcceptancePolicy, as_policy
from inspect_verdict.decide.results import as_advice
from inspect_verdict.decide.runs import assess_run
from inspect_verdict.evidence import Report, as_report


def gate(
    evidence: Report | Location,
    policy: AcceptancePolicy | Location | None = None,
    baseline: Report | Location | None = None,
) -> Decision:
    """Decide whether a release can ship: accept, reject or indeterminate.

    Args:
        evidence: A report, or the path of a log, a folder of logs or a stored report.
        policy: A policy, or the path of one. By default every case must pass every check.
        baseline: Earlier evidence that this must be no worse than.
    """
    loaded = LoadedPolicy.load(as_policy(policy), compared=baseline is not None)
    return decide(as_report(evidence), loaded, None if baseline is None else as_report(baseline))


@paused_collector()
def decide(report: Report, loaded: LoadedPolicy, baseline: Report | None) -> Decision:
    """Assess each run by itself and against its baseline. The decision is the worst assessment that counts."""
    policy, everything, comparison = loaded.policy, report, None
    report, notes = loaded.with_overrides(runs_that_count(everything, policy))
    pairs = {pair.candidate.run.info.id: pair for pair in pairs_of(baseline, report, loaded)} if baseline else {}
    runs = [assess_run(run, report, loaded, pairs.get(run.info.id)) for run in report.runs]
    cards, stops = tuple(run.card for run in runs), tuple(run.stop for run in runs if run.stop)
    assessments = [
        runs_present(report),
        *tasks_match(report, everything, policy),
        *(a for run in runs for a in run.own),
    ]
    assessments += [*waivers(cards, policy.waivers, loaded.in_force.waivers), *notes]
    if baseline is None:
        assessments += baseline_given(policy)
    else:
        comparison = comparison_of(baseline, report, policy, [*pairs.values()], [a for r in runs for a in r.compared])
        assessments += comparison.assessments if comparison.decision else as_advice(comparison.assessments)
    measurements = tuple(measurement for run in runs for measurement in run.measurements)
    return Decision(
        policy, tuple(assessments), loaded.digest, loaded.time, measurements, report, cards, comparison, stops
    )
