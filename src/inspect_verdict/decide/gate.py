"""Can this ship?"""

from collections.abc import Iterator

from msgspec.structs import replace

from inspect_verdict.base.canonical import digest_of
from inspect_verdict.base.text import count, listing, percent
from inspect_verdict.cases.manifest import CaseManifest
from inspect_verdict.decide.decision import Decision
from inspect_verdict.decide.findings import Finding, Kind
from inspect_verdict.decide.measure import Measurement, Scope, scopes
from inspect_verdict.decide.outcomes import Outcome
from inspect_verdict.decide.policy import AcceptancePolicy
from inspect_verdict.decide.sufficiency import check_shortfall, run_shortfalls, scope_finding, scope_shortfalls
from inspect_verdict.decide.tally import Tally, tally
from inspect_verdict.evidence.report import Report

_ROUNDING = 1e-12


def gate(report: Report, policy: AcceptancePolicy) -> Decision:
    """Each run is gated by itself, and the findings of all make one decision."""
    manifest = CaseManifest.load(policy.manifest) if policy.manifest else None
    tallies = tuple(tally(run, policy, manifest) for run in report.runs)
    findings = [] if tallies else [Finding(Kind.EVIDENCE, "no_runs", "The evidence holds no run.")]
    measurements: list[Measurement] = []
    for counted in tallies:
        measured = scopes(counted, policy.slices, policy.max_error_rate)
        measurements += (scope.measurement for scope in measured)
        findings += _run_findings(counted, measured, policy)
    # The manifest's digest stands for its path, so the same policy has the same digest on every machine.
    digest = digest_of(replace(policy, manifest=manifest.digest) if manifest else policy)
    ranked = sorted(findings, key=lambda finding: list(Kind).index(finding.kind))
    return Decision(policy, digest, tuple(ranked), tuple(measurements), report, tallies)


def _run_findings(counted: Tally, measured: list[Scope], policy: AcceptancePolicy) -> Iterator[Finding]:
    of_run = list(run_shortfalls(counted, policy))
    yield from of_run
    unreadable = {found.check: found for column in counted.columns if (found := check_shortfall(counted, column))}
    yield from unreadable.values()
    for scope in measured:
        if scope.check not in unreadable:
            shortfalls = list(scope_shortfalls(scope))
            yield from shortfalls
            yield from _quality(scope, suffices=not of_run and all(found.kind is Kind.NOTE for found in shortfalls))


def _quality(scope: Scope, suffices: bool) -> Iterator[Finding]:
    """The measured failures that reject a release."""
    limits, counted = scope.limits, scope.measurement

    def rejection(code: str, problem: str, remedy: str) -> Finding:
        failed = scope.ids(lambda reading: reading.outcome is Outcome.FAILED)
        named = f" Failed: {listing(failed)}." if failed else ""
        return scope_finding(scope, Kind.QUALITY, code, f"{problem}.{named} {remedy}", failed)

    if limits.critical and counted.failed:
        if scope.name == "all":
            yield rejection("critical", f"this critical check failed {count(counted.failed, 'case')}", "Fix every one.")
    elif limits.min_pass_rate is not None and counted.pass_rate is not None:
        possible = counted.cases + scope.unplaced
        best = (possible - counted.failed) / possible
        bar = f"under min_pass_rate {percent(limits.min_pass_rate)}"
        remedy = "Fix these cases, or lower min_pass_rate."
        if suffices and counted.pass_rate < limits.min_pass_rate:
            measured = count(counted.passed + counted.failed, "case")
            problem = f"{counted.passed:,} of {measured} passed ({percent(counted.pass_rate)}), {bar}"
            yield rejection("pass_rate", problem, remedy)
        elif best < limits.min_pass_rate:
            problem = f"the pass rate would be {percent(best)} even if every unmeasured case passed, {bar}"
            yield rejection("pass_rate", problem, remedy)
    # A graded score has no known ceiling, so there is no best case to reject on.
    if suffices and limits.min_mean is not None and counted.mean is not None:  # noqa: SIM102
        if counted.mean < limits.min_mean - _ROUNDING * abs(limits.min_mean):
            problem = f"the mean score is {counted.mean:.6g}, under min_mean {limits.min_mean:g}"
            yield rejection("mean", problem, "Raise the scores, or lower min_mean.")
