"""Can this ship?"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from inspect_verdict.base.canonical import digest_of
from inspect_verdict.cases.manifest import CaseManifest
from inspect_verdict.decide.claims import Standard
from inspect_verdict.decide.compare import compare_reports
from inspect_verdict.decide.comparison import Comparison
from inspect_verdict.decide.decision import Decision
from inspect_verdict.decide.findings import Finding, Kind
from inspect_verdict.decide.measure import Scope, scopes
from inspect_verdict.decide.policy import AcceptancePolicy
from inspect_verdict.decide.quality import claims, quality
from inspect_verdict.decide.sufficiency import check_shortfall, run_shortfalls, scope_shortfalls
from inspect_verdict.decide.tally import Tally, tally
from inspect_verdict.evidence.report import Report


def gate(report: Report, policy: AcceptancePolicy, baseline: Report | None = None) -> Decision:
    """Each run is gated by itself, and the findings of all make one decision."""
    manifest = CaseManifest.load(policy.manifest) if policy.manifest else None
    tallies = tuple(tally(run, policy, manifest) for run in report.runs)
    measured = [scopes(counted, policy) for counted in tallies]
    claimed = {
        counted.run.info.id: sum(map(claims, own)) if policy.confidence else 0
        for counted, own in zip(tallies, measured, strict=True)
    }
    comparison = None
    if baseline is not None:
        if policy.baseline is None or (policy.baseline.fail_on_regression is None and policy.baseline.margin is None):
            policy = policy.with_baseline(fail_on_regression=True)
        comparison = compare_reports(baseline, report, policy, manifest, claimed)
        for pair in comparison.pairs:
            claimed[pair.candidate.run.info.id] += pair.claims
    findings = [] if tallies else [Finding(Kind.EVIDENCE, "no_runs", "The evidence holds no run.")]
    for counted, own in zip(tallies, measured, strict=True):
        standard = Standard(policy.confidence, claimed[counted.run.info.id]) if policy.confidence else None
        findings += _run_findings(counted, own, policy, standard)
    findings += _baseline_findings(policy, comparison, findings)
    # The manifest's digest stands for its path, so the same policy has the same digest on every machine.
    digest = digest_of(replace(policy, manifest=manifest.digest) if manifest else policy)
    ranked = sorted(findings, key=lambda finding: list(Kind).index(finding.kind))
    measurements = tuple(scope.measurement for own in measured for scope in own)
    return Decision(policy, digest, tuple(ranked), measurements, report, tallies, comparison)


def _run_findings(
    counted: Tally, measured: list[Scope], policy: AcceptancePolicy, standard: Standard | None
) -> Iterator[Finding]:
    of_run = list(run_shortfalls(counted, policy))
    yield from of_run
    unreadable = {found.check: found for column in counted.columns if (found := check_shortfall(counted, column))}
    yield from unreadable.values()
    for scope in measured:
        if scope.check not in unreadable:
            shortfalls = list(scope_shortfalls(scope))
            yield from shortfalls
            yield from quality(scope, not of_run and all(found.kind is Kind.NOTE for found in shortfalls), standard)


def _baseline_findings(
    policy: AcceptancePolicy, comparison: Comparison | None, own: Sequence[Finding]
) -> list[Finding]:
    """What the comparison adds to the gate's `own` findings."""
    if comparison is None:
        message = "The policy has a [baseline] table, but there is no baseline. Name the earlier run with --baseline."
        wanted = policy.baseline and (policy.baseline.decides or policy.baseline.fail_on_regression is None)
        return [Finding(Kind.EVIDENCE, "no_baseline", message)] if wanted else []
    said = {(found.kind, found.code, found.run, found.check, found.scope) for found in own}
    new = [f for f in comparison.findings if (f.kind, f.code, f.run, f.check, f.scope) not in said]
    return new if comparison.decision else [replace(found, kind=Kind.NOTE) for found in new]
