"""Whether what was measured meets a check's thresholds."""

from collections.abc import Callable, Iterator

from inspect_verdict.base.text import count, listing, percent
from inspect_verdict.decide.claims import Claim, Standard
from inspect_verdict.decide.findings import Finding, Kind
from inspect_verdict.decide.measure import Scope
from inspect_verdict.decide.outcomes import Outcome
from inspect_verdict.decide.sufficiency import scope_finding
from inspect_verdict.stats.bounds import rate_bounds

_ROUNDING = 1e-12


def claims(scope: Scope) -> int:
    """How many of the scope's thresholds are claims about cases like these, when the policy sets `confidence`."""
    return _claims_rate(scope) + (scope.limits.min_mean is not None)


def _claims_rate(scope: Scope) -> bool:
    """No sample can show a rate of 1, so that threshold is about these very cases, as a critical check is."""
    return not scope.limits.critical and 0 < (scope.limits.min_pass_rate or 0) < 1


def quality(scope: Scope, suffices: bool, standard: Standard | None) -> Iterator[Finding]:
    """The measured failures that reject a release and, under a `standard`, the claims that stay open."""
    limits, counted = scope.limits, scope.measurement
    if limits.critical and counted.failed:
        if scope.name == "all":
            problem = f"this critical check failed {count(counted.failed, 'case')}"
            yield rejection(scope, "critical", problem, "Fix every one.")
    elif limits.min_pass_rate is not None and counted.pass_rate is not None:
        yield from _rate(scope, counted.pass_rate, limits.min_pass_rate, suffices, standard)
    # A graded score has no known ceiling, so there is no best case to reject on.
    if suffices and limits.min_mean is not None and counted.mean is not None:
        yield from _mean(scope, counted.mean, limits.min_mean, standard)


def _rate(scope: Scope, rate: float, least: float, suffices: bool, standard: Standard | None) -> Iterator[Finding]:
    counted = scope.measurement
    possible = counted.cases + scope.unplaced
    best = (possible - counted.failed) / possible
    seen = f"{counted.passed:,} of {count(counted.passed + counted.failed, 'case')} passed ({percent(rate)})"
    even_if = f"the pass rate would be {percent(best)} even if every unmeasured case passed"
    bar, remedy = f"min_pass_rate {percent(least)}", "Fix these cases, or lower min_pass_rate."
    if standard is None or not _claims_rate(scope):
        if suffices and rate < least:
            yield rejection(scope, "pass_rate", f"{seen}, under {bar}", remedy)
        elif best < least:
            yield rejection(scope, "pass_rate", f"{even_if}, under {bar}", remedy)
        return
    claim = Claim(scope.sources, rate_bounds, least, standard)
    if suffices and claim.refuted:
        yield rejection(scope, "pass_rate", f"{seen}, {_at_most(claim, percent)}, under {bar}", remedy)
    elif best < least and (hoped := Claim(scope.best_sources(), rate_bounds, least, standard)).refuted:
        yield rejection(scope, "pass_rate", f"{even_if}, {_at_most(hoped, percent)}, under {bar}", remedy)
    elif suffices and not claim.holds:
        yield _open(scope, claim, seen, bar, percent)


def _mean(scope: Scope, mean: float, least: float, standard: Standard | None) -> Iterator[Finding]:
    seen, bar, remedy = f"the mean score is {mean:.6g}", f"min_mean {least:g}", "Raise the scores, or lower min_mean."
    if standard is None:
        if mean < least - _ROUNDING * abs(least):
            yield rejection(scope, "mean", f"{seen}, under {bar}", remedy)
        return
    claim = Claim(scope.scores, scope.score_bounds, least, standard)
    if claim.refuted:
        yield rejection(scope, "mean", f"{seen}, {_at_most(claim, '{:.4g}'.format)}, under {bar}", remedy)
    elif not claim.holds:
        yield _open(scope, claim, seen, bar, "{:.4g}".format)


def _at_most(claim: Claim, show: Callable[[float], str]) -> str:
    return f"so at most {show(claim.upper)} at {claim.standard.rejecting}"


def _open(scope: Scope, claim: Claim, seen: str, bar: str, show: Callable[[float], str]) -> Finding:
    message = (
        f"{seen}, but with {count(scope.measurement.sources, 'source')} it could be anywhere from {show(claim.lower)} "
        f"to {show(claim.upper)} at {claim.standard.rejecting}, either side of {bar}. {claim.outlook()}"
    )
    return scope_finding(scope, Kind.EVIDENCE, "confidence", message)


def rejection(scope: Scope, code: str, problem: str, remedy: str, failed: tuple[str, ...] | None = None) -> Finding:
    if failed is None:
        failed = scope.ids(lambda reading: reading.outcome is Outcome.FAILED)
    named = f" Failed: {listing(failed)}." if failed else ""
    return scope_finding(scope, Kind.QUALITY, code, f"{problem}.{named} {remedy}", failed)
