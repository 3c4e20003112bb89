"""Two runs must be whole, hold the same cases, and measure each check with the same instrument."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice

from msgspec.structs import replace

from inspect_verdict.base import count
from inspect_verdict.decide.criteria.complete import run_shortfalls
from inspect_verdict.decide.criteria.coverage import Coverage, too_few
from inspect_verdict.decide.criteria.readable import check_shortfalls
from inspect_verdict.decide.policy.models import BaselineRequirement
from inspect_verdict.decide.results import Assessment, Finding, FindingKind, Standing, undecided_if
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.decide.scorecard.causes import EXPLANATIONS
from inspect_verdict.decide.scorecard.meaning import STATE_DIRECTION
from inspect_verdict.decide.scorecard.outcomes import ERRORS, Cause, Outcome
from inspect_verdict.decide.scorecard.paired_runs import PairedRuns
from inspect_verdict.decide.scorecard.paired_scopes import PairedScope


def runs_comparable(pair: PairedRuns, rules: BaselineRequirement, gated: bool) -> Assessment:
    """Assess whether two runs can be compared. A candidate that is also `gated` by itself may have new cases."""
    return pair.subject.assessed("runs_comparable", _of_runs(pair, rules, gated))


def _of_runs(pair: PairedRuns, rules: BaselineRequirement, gated: bool) -> Iterator[Finding]:
    subject, pairing = pair.subject, pair.pairing
    # The baseline is read as the candidate is, so what the policy must say of a check is said once.
    shared = {(c.requirement.name, p.code) for c in pair.candidate.columns for p in c.meaning.problems}
    yield from (of_baseline(f, subject.run) for f in _shortfalls(pair.baseline) if (f.check, f.code) not in shared)
    yield from _shortfalls(pair.candidate)
    for column in pair.candidate.columns if rules.decides else ():
        if column.meaning.is_between_bounds:
            problem = "it has both a floor and a ceiling, so nothing says which change is for the worse"
            yield replace(subject, check=column.requirement.name).shortfall("direction", problem, STATE_DIRECTION)
    if pair.baseline.run.info == pair.candidate.run.info:
        yield subject.note("same_run", "The baseline and the candidate are the same run")
    if pair.legacy and rules.allow_legacy_identity:
        problem = "Cases were paired by prompt text and order, which is unverified: a changed target would go unseen"
        yield subject.note("legacy_identity", problem)
    elif pair.legacy:
        remedy = "Run again, or pair by prompt and order with allow_legacy_identity (--allow-legacy-identity)."
        yield subject.shortfall(
            "no_identity", "These records never identified their cases, so nothing can be paired", remedy
        )
    for code, cases, what in (
        ("cases_changed", pairing.changed, "with the same id but other content"),
        ("cases_removed", pairing.removed, "only in the baseline"),
        ("cases_added", pairing.added, "only in the candidate"),
    ):
        if cases and gated and cases is pairing.added:
            yield subject.note(
                code, f"{count(len(cases), 'new case')}, held to the policy's own limits alone", cases=cases
            )
        elif cases:
            found = subject.shortfall(code, f"{count(len(cases), 'case')} {what}", "Run both on the same cases.", cases)
            yield replace(found, of_baseline=cases is pairing.removed)


def _shortfalls(card: Scorecard) -> Iterator[Finding]:
    yield from run_shortfalls(card)
    yield from (found for column in card.columns if column.check for found in check_shortfalls(card, column))


def of_baseline(found: Finding, run: str | None) -> Finding:
    """A finding about the baseline, listed with the candidate `run` that it is compared with."""
    texts = {"message": f"Baseline: {found.message}", "problem": f"Baseline: {found.problem}"}
    return replace(found, code=f"baseline_{found.code}", run=run, of_baseline=True, **texts)


def checks_comparable(pair: PairedRuns, whole: bool) -> Iterator[Assessment]:
    """Whether each check can be compared, which none can unless the runs are comparable as a `whole`."""
    for check, obstacles in pair.obstacles.items():
        subject = replace(pair.subject, check=check)
        findings = (subject.shortfall("incomparable", f"incomparable, as {why}", remedy) for why, remedy in obstacles)
        yield undecided_if(not whole, subject.assessed("comparable", findings))


def cases_paired(scope: PairedScope, sides: Mapping[str, Coverage], stopped: bool) -> Assessment:
    """Assess whether enough cases are measured in both runs.

    Only with a margin may the policy excuse gaps, as it does in the gate.

    Args:
        scope: The paired cases.
        sides: The coverage of this scope in the baseline and in the candidate, which is needed only if it has gaps.
        stopped: Whether the candidate has a verified stop, which accounts for its gaps.
    """
    excused = scope.margin is not None and all(side.assess().status is Standing.MET for side in sides.values())
    findings = [*_gaps(scope, sides, excused, stopped), *_one_sided(scope)]
    if scope.paired:
        sources = len({row.case.source for row in scope.paired})
        findings += islice(too_few(scope.subject, scope.limits, len(scope.paired), sources, "paired"), 1)
    else:
        problem = "no case was measured in both runs, so nothing was compared"
        findings.append(scope.subject.shortfall("no_pairs", problem, "Run both on the same cases."))
    return scope.subject.assessed("paired", findings, None, len(scope.paired), scope.limits.min_cases)


def _gaps(scope: PairedScope, sides: Mapping[str, Coverage], excused: bool, stopped: bool) -> Iterator[Finding]:
    groups: dict[tuple[str, Cause], list[str]] = defaultdict(list)
    for row in scope.missing:
        for side, name, result in (("baseline", row.baseline_id, row.before), ("candidate", row.case.id, row.after)):
            if result.cause and scope.is_unmeasured(result):
                groups[side, result.cause].append(name)
    if scope.unnamed:
        groups.setdefault(("candidate", Cause.NOT_RUN), [])
    for (side, cause), cases in groups.items():
        if stopped and side == "candidate":
            continue
        label, remedy = EXPLANATIONS[cause]
        if excused:
            remedy = "The policy allows this, and an accept counts them at their worst."
        elif cause in ERRORS and scope.margin is None:
            remedy = "Fix the error and run again: without a margin, no error budget excuses a case."
        size = len(cases) + scope.unnamed * ((side, cause) == ("candidate", Cause.NOT_RUN))
        kind = FindingKind.NOTE if excused else FindingKind.EVIDENCE
        own = scope.subject.finding(kind, cause.value, f"{count(size, 'case')} not compared ({label})", remedy, cases)
        # A gap that the run could not pass a gate with has the gate's own finding, unless the other run names more.
        alone = sides[side].gaps[cause] if sides[side].blocks(cause) else None
        found = alone if alone and len(alone.cases) >= len(cases) else own
        yield of_baseline(found, scope.subject.run) if side == "baseline" else found


def _one_sided(scope: PairedScope) -> Iterator[Finding]:
    cases = [
        row.case.id
        for row in scope.rows
        if (row.before.outcome is Outcome.NOT_APPLICABLE) != (row.after.outcome is Outcome.NOT_APPLICABLE)
    ]
    if cases:
        problem = f"{count(len(cases), 'case')} not applicable in one run only, so left out"
        yield scope.subject.note("applicability", problem, cases=cases)
