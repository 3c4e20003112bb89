"""How one check changed over one scope, as a comparison reports it."""

from collections.abc import Sequence
from math import fsum
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from inspect_verdict.decide.metrics.change import has_fractions, logged_change, logged_levels, mean_change, rate_change
from inspect_verdict.decide.metrics.measurement import Repeats
from inspect_verdict.decide.metrics.metric import Metric
from inspect_verdict.decide.policy.keys import Better
from inspect_verdict.decide.scorecard.paired_runs import PairedRuns
from inspect_verdict.decide.scorecard.paired_scopes import PairedScope
from inspect_verdict.stats import Bounds, detectable_change, holm, mean_change_p, net_changes, sign_flip_p


class CasePair(Struct, frozen=True, gc=False):
    """One case's id in each run. They differ when it paired by content alone."""

    baseline: str
    candidate: str


class Change(Struct, frozen=True, kw_only=True):
    """A pass rate or a mean score, over the paired cases. An incomparable check has no `delta` or what follows it.

    `interval` holds the one-sided lower and upper bounds on `delta`. `detectable` is roughly the least change that the
    two-sided `test` would have found four times in five.
    """

    baseline: float | None = None
    candidate: float | None = None
    delta: float | None = None
    interval: Bounds | None = None
    p_value: float | None = None
    test: Literal["mcnemar", "sign_flip", "paired_t"] | None = None
    detectable: float | None = None


class CheckChange(Change, frozen=True, kw_only=True):
    """One check over all cases or over one tag. `run` is the candidate's.

    `measure` is "mean" for a graded score with no pass mark: a case then regressed if its score fell. Where it has
    one, `mean` gives the change in the score beside that in the pass rate. `margin` is set where one was applied.
    It is also "mean" where lower is better, and "logged" for a metric that is read from the log. `better` is the
    direction of `delta`. With too few sources to be `testable`, no change could be significant.
    `p_adjusted` allows for having looked at every check, or at every check and tag.
    """

    run: str
    baseline_run: str
    check: str
    scope: str
    comparable: bool
    measure: Literal["pass_rate", "mean", "logged"]
    better: Better | None
    testable: bool
    paired: int
    regressed: int
    improved: int
    unmeasured: int
    not_applicable: int
    sources: int
    p_adjusted: float | None = None
    margin: float | None
    mean: Change | None
    baseline_repeats: Repeats | None = None
    candidate_repeats: Repeats | None = None
    regressed_cases: tuple[CasePair, ...]
    improved_cases: tuple[CasePair, ...]


def changes_of(pair: PairedRuns, confidence: float) -> tuple[list[CheckChange], list[CheckChange]]:
    """Each check's change over all cases, and then over each tag."""
    changes = [_check_change(scope, confidence) for scope in pair.scopes]
    checks = _adjusted([change for change in changes if change.scope == "all"])
    for index, change in enumerate(checks):
        if change.measure == "pass_rate":
            sides = (pair.baseline, pair.candidate)
            before, after = (Repeats.of(s.cases, s.columns[index].results, s.run.info.epochs) for s in sides)
            checks[index] = replace(change, baseline_repeats=before, candidate_repeats=after)
    return checks, _adjusted([change for change in changes if change.scope != "all"])


def _adjusted(changes: Sequence[CheckChange]) -> list[CheckChange]:
    adjusted = iter(holm([change.p_value for change in changes if change.p_value is not None]))
    return [change if change.p_value is None else replace(change, p_adjusted=next(adjusted)) for change in changes]


def _check_change(scope: PairedScope, confidence: float) -> CheckChange:
    mean = _in_mean(scope, confidence) if scope.grades else None
    measure: Literal["pass_rate", "mean", "logged"] = "pass_rate" if scope.has_pass_mark else "mean"
    main = _in_rate(scope, confidence) if scope.has_pass_mark or mean is None else mean
    if scope.names_logged:
        was, now = logged_levels(scope) or (None, None)
        measure = "logged"
        main = Change(baseline=was, candidate=now, delta=logged_change(scope).value if scope.comparable else None)
    elif scope.lower and scope.grades is None and not scope.after.requirement.pass_values:
        measure, main = "mean", _mirrored(main)
    regressed, improved = (tuple(CasePair(row.baseline_id, row.case.id) for row in rows) for rows in scope.moved)
    unmeasured = sum(not scope.has_pass_mark or None in (row.before.rate, row.after.rate) for row in scope.missing)
    sources = len({row.case.source for row in scope.paired})
    better: Better = "lower" if scope.lower and measure == "mean" else "higher"
    return CheckChange(
        **asdict(main),
        run=scope.subject.run or "",
        baseline_run=scope.subject.baseline_run or "",
        check=scope.check,
        scope=scope.name,
        comparable=scope.comparable,
        measure=measure,
        better=scope.after.meaning.figure_better if measure == "logged" else better,
        testable=0.5 ** (sources - 1) <= 1 - confidence,
        paired=len(scope.paired),
        regressed=len(regressed),
        improved=len(improved),
        unmeasured=unmeasured + scope.unnamed,
        not_applicable=len(scope.rows) - len(scope.paired) - unmeasured,
        sources=sources,
        margin=scope.margin,
        mean=mean if scope.has_pass_mark else None,
        regressed_cases=regressed,
        improved_cases=improved,
    )


def _in_rate(scope: PairedScope, confidence: float) -> Change:
    levels = _levels([(row.before.rate, row.after.rate) for row in scope.paired])
    if not (scope.paired and scope.comparable):
        return levels
    metric = rate_change(scope)
    if has_fractions(scope):
        return _with_t_test(levels, metric, confidence)
    net = net_changes(metric.sources)
    return replace(
        levels,
        delta=metric.value,
        interval=metric.interval(confidence),
        p_value=sign_flip_p(net),
        test="sign_flip" if any(size > 1 for _, size in net) else "mcnemar",
        detectable=detectable_change(net, confidence, 1.0),
    )


def _in_mean(scope: PairedScope, confidence: float) -> Change:
    levels = _levels([(row.before.value, row.after.value) for row in scope.scored])
    return _with_t_test(levels, mean_change(scope), confidence) if scope.scored and scope.comparable else levels


def _levels(pairs: Sequence[tuple[float | None, float | None]]) -> Change:
    if not pairs:
        return Change()
    before, after = (fsum(filter(None, side)) / len(pairs) for side in zip(*pairs, strict=True))
    return Change(baseline=before, candidate=after)


def _with_t_test(levels: Change, metric: Metric, confidence: float) -> Change:
    return replace(
        levels,
        delta=metric.value,
        interval=metric.interval(confidence),
        p_value=mean_change_p(metric.sources),
        test="paired_t",
        detectable=detectable_change(metric.sources, confidence, 0.0) or None,
    )


def _mirrored(rate: Change) -> Change:
    """A change in the pass rate as one in the share that failed, which is the score where lower is better."""
    before, after = (None if level is None else 1 - level for level in (rate.baseline, rate.candidate))
    interval = (-rate.interval[1], -rate.interval[0]) if rate.interval else None
    return replace(rate, baseline=before, candidate=after, delta=rate.delta and -rate.delta, interval=interval)
