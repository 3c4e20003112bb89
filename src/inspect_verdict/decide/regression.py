"""What a comparison finds: regressions, and every way in which its evidence can fall short."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from msgspec.structs import replace

from inspect_verdict.base.text import count, listing
from inspect_verdict.decide.causes import EXPLANATIONS
from inspect_verdict.decide.changes import PairedScope
from inspect_verdict.decide.claims import Claim, Standard
from inspect_verdict.decide.findings import Finding, Kind
from inspect_verdict.decide.measure import scopes
from inspect_verdict.decide.outcomes import ERRORS, Cause, Outcome
from inspect_verdict.decide.paired_runs import PairedRuns
from inspect_verdict.decide.policy import AcceptancePolicy, BaselineRequirement
from inspect_verdict.decide.sufficiency import check_shortfall, run_shortfalls, scope_shortfalls
from inspect_verdict.stats.bounds import average
from inspect_verdict.stats.paired import change_bounds, net_changes


def points(change: float) -> str:
    """A change in a rate, in percentage points."""
    return f"{change * 100:+.{1 if abs(change) >= 0.001 or not change else 3}f}"


def pair_findings(pair: PairedRuns, policy: AcceptancePolicy, standard: Standard) -> Iterator[Finding]:
    rules = policy.baseline or BaselineRequirement()
    yield from _run_findings(pair, policy, rules)
    if pair.legacy and not rules.allow_legacy_identity:
        return

    @cache
    def intolerable() -> set[tuple[str, str]]:
        """The checks and scopes in which either run lacks more than the policy allows."""
        sides = (scopes(side, policy) for side in (pair.baseline, pair.candidate))
        gaps = (found for side in sides for scope in side for found in scope_shortfalls(scope))
        return {(found.check or "", found.scope) for found in gaps if found.kind is Kind.EVIDENCE}

    # A case that ran in neither run has unknown tags, so it may belong to any slice.
    untagged = {s.check: sum(not row.case.digest for row in s.missing) for s in pair.scopes if s.name == "all"}
    for scope in pair.scopes:
        if scope.required and scope.comparable:
            gaps = bool(scope.missing or scope.unnamed)
            tolerated = scope.margin is not None and not (gaps and (scope.check, scope.name) in intolerable())
            shortfalls = [*_unmeasured(scope, tolerated), *_too_few(scope)]
            yield from shortfalls
            if scope.margin is not None:
                complete = all(found.kind is Kind.NOTE for found in shortfalls)
                hidden = pair.pairing.unnamed + (0 if scope.name == "all" else untagged[scope.check])
                yield from _at_margin(scope, scope.margin, standard, hidden, complete)
            elif scope.name == "all" and rules.decides:
                yield from _any_regression(scope)


def _run_findings(pair: PairedRuns, policy: AcceptancePolicy, rules: BaselineRequirement) -> Iterator[Finding]:
    run = pair.candidate.run.info.id
    for side, counted in (("baseline", pair.baseline), ("candidate", pair.candidate)):
        pins = (check_shortfall(counted, column) for column in counted.columns if column.check)
        for found in (*run_shortfalls(counted, policy), *filter(None, pins)):
            if found.code != "no_identity":
                yield replace(found, code=_code(side, found.code), message=f"{side.title()}: {found.message}", run=run)
    if pair.baseline.run.info == pair.candidate.run.info:
        yield Finding(Kind.NOTE, "same_run", "The baseline and the candidate are the same run.", run=run)
    if pair.legacy and rules.allow_legacy_identity:
        message = "Cases were paired by prompt text and order. This is unverified: a changed target would go unseen."
        yield Finding(Kind.NOTE, "legacy_identity", message, run=run)
    elif pair.legacy:
        message = (
            "These records never identified their cases, so nothing can be paired. Run the evaluation again, or "
            "pair by prompt text and order with allow_legacy_identity (--allow-legacy-identity)."
        )
        yield Finding(Kind.EVIDENCE, "no_identity", message, run=run)
    for code, cases, what in (
        ("cases_changed", pair.pairing.changed, "with the same id but other content"),
        ("cases_removed", pair.pairing.removed, "only in the baseline"),
        ("cases_added", pair.pairing.added, "only in the candidate"),
    ):
        if cases:
            message = f"{count(len(cases), 'case')} {what}: {listing(cases)}. Run both on the same cases."
            yield Finding(Kind.EVIDENCE, code, message, cases=cases, run=run)
    for check, reasons in pair.obstacles.items():
        for reason in reasons:
            yield Finding(Kind.EVIDENCE, "incomparable", f"{check} is incomparable: {reason}", run=run, check=check)


def _code(side: str, code: str) -> str:
    """The candidate's shortfalls have the codes that the gate gives them."""
    return f"baseline_{code}" if side == "baseline" else code


def _finding(scope: PairedScope, kind: Kind, code: str, message: str, cases: Iterable[str] = ()) -> Finding:
    subject = scope.check if scope.name == "all" else f"{scope.check} in {scope.name}"
    return Finding(kind, code, f"{subject}: {message}", scope.name, tuple(cases), scope.run, scope.check)


def _unmeasured(scope: PairedScope, tolerated: bool) -> Iterator[Finding]:
    kind = Kind.NOTE if tolerated else Kind.EVIDENCE

    def remedy(cause: Cause) -> str:
        if tolerated:
            return "The policy allows this, and an accept counts them at their worst."
        if cause in ERRORS and scope.margin is None:
            return "Fix the error and run again: without a margin, no error budget excuses a case."
        return EXPLANATIONS[cause].remedy

    groups: dict[tuple[str, Cause], list[str]] = defaultdict(list)
    for row in scope.missing:
        for side, name, reading in (("baseline", row.baseline_id, row.before), ("candidate", row.case.id, row.after)):
            if reading.cause and scope.lacks(reading):
                groups[side, reading.cause].append(name)
    for (side, cause), cases in groups.items():
        message = (
            f"{count(len(cases), 'case')} unmeasured in the {side} ({EXPLANATIONS[cause].label}): {listing(cases)}"
        )
        yield _finding(scope, kind, _code(side, cause.value), f"{message}. {remedy(cause)}", cases)
    if scope.unnamed:
        message = f"{count(scope.unnamed, 'expected case')} that the logs count but do not name never ran."
        yield _finding(scope, kind, Cause.NOT_RUN.value, f"{message} {remedy(Cause.NOT_RUN)}")
    lopsided = [
        row.case.id
        for row in scope.rows
        if (row.before.outcome is Outcome.NOT_APPLICABLE) != (row.after.outcome is Outcome.NOT_APPLICABLE)
    ]
    if lopsided:
        message = f"{count(len(lopsided), 'case')} not applicable in one run only, so left out: {listing(lopsided)}."
        yield _finding(scope, Kind.NOTE, "applicability", message, lopsided)


def _too_few(scope: PairedScope) -> Iterator[Finding]:
    limits, paired = scope.limits, len(scope.paired)
    if not paired:
        message = "no case was measured in both runs, so nothing was compared. Run both on the same cases."
        yield _finding(scope, Kind.EVIDENCE, "no_pairs", message)
    elif paired < limits.min_cases:
        message = f"{count(paired, 'case')} paired, under min_cases {limits.min_cases:,}. Measure more cases."
        yield _finding(scope, Kind.EVIDENCE, "min_cases", message)
    elif limits.min_source_groups > 1 and len({row.case.source for row in scope.paired}) < limits.min_source_groups:
        message = f"the paired cases have fewer sources than min_source_groups {limits.min_source_groups:,}. Add some."
        yield _finding(scope, Kind.EVIDENCE, "min_source_groups", message)


def _any_regression(scope: PairedScope) -> Iterator[Finding]:
    cases = [row.case.id for row in scope.moved[0]]
    if cases and scope.marked:
        remedy = "Fix every one" + ("." if scope.limits.critical else ", or tolerate noise with a margin (--margin).")
        message = f"{count(len(cases), 'case')} went from pass to fail: {listing(cases)}. {remedy}"
        yield _finding(scope, Kind.QUALITY, "regression", message, cases)
    elif cases:
        message = (
            f"the score fell on {count(len(cases), 'case')}, but nothing says which scores pass: {listing(cases)}. "
            "Set pass_at (--pass-at), or compare the means with a margin (--margin)."
        )
        yield _finding(scope, Kind.EVIDENCE, Cause.GRADED.value, message, cases)


def _at_margin(scope: PairedScope, margin: float, standard: Standard, hidden: int, complete: bool) -> Iterator[Finding]:
    """A rejection rests on the paired cases alone; an accept must survive the worst of any that the policy excuses."""
    cases = [row.case.id for row in scope.moved[0]]
    gaps = bool(scope.missing or hidden)

    def judged(name: str, delta: float, show: Callable[[float], str], seen: Claim, worst: Claim) -> Iterator[Finding]:
        change, bar = f"the {name} changed by {show(delta)}", f"the margin of {show(-margin)}"
        if seen.refuted:
            named = f" Regressed: {listing(cases)}." if cases else ""
            message = f"{change}, and at best by {show(seen.upper)} at {standard.rejecting}: beyond {bar}.{named}"
            yield _finding(scope, Kind.QUALITY, "regression", f"{message} Fix them, or widen the margin.", cases)
        elif complete and not (seen.holds and worst.holds):
            lowest = min(seen.lower, worst.lower)
            span = f"could be anywhere from {show(lowest)} to {show(seen.upper)} at {standard.rejecting}"
            outlook = "Measuring the unmeasured cases could settle it." if seen.holds else seen.outlook()
            yield _finding(scope, Kind.EVIDENCE, "margin", f"{change} but {span}, either side of {bar}. {outlook}")

    if scope.claims_rate and scope.paired:
        flips = scope.flips, scope.worst_flips(hidden) if gaps else scope.flips
        claims = (Claim(sources, change_bounds, -margin, standard) for sources in flips)
        yield from judged("pass rate", average(net_changes(scope.flips)), lambda x: f"{points(x)} points", *claims)
    if scope.claims_mean and scope.scored:
        rises = scope.rises, scope.worst_rises(hidden) if gaps else scope.rises
        claims = (Claim(sources, scope.rise_bounds, -margin, standard) for sources in rises)
        yield from judged("mean score", average(scope.rises), lambda x: f"{x:+.3g}", *claims)
    elif scope.claims_mean and scope.paired and complete:
        message = "no case has a score for every epoch of both runs, so the means were not compared. Run them again."
        yield _finding(scope, Kind.EVIDENCE, "no_pairs", message)
