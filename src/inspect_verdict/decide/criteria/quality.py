"""What a scope's results must meet: no failure of a critical check, and each of its thresholds."""

from collections.abc import Iterator

from inspect_verdict.base import count, percent
from inspect_verdict.decide.criteria.risk import Risk, rate_is_estimated
from inspect_verdict.decide.criteria.threshold import Threshold
from inspect_verdict.decide.metrics.figure import figure, why_log_does_not_apply
from inspect_verdict.decide.metrics.mean import mean_score
from inspect_verdict.decide.metrics.rate import pass_rate
from inspect_verdict.decide.results import Assessment, Finding, Standing, undecided_if
from inspect_verdict.decide.scorecard.outcomes import Outcome
from inspect_verdict.decide.scorecard.scopes import Scope


def quality(scope: Scope, sufficient: bool, risk: Risk | None) -> Iterator[Assessment]:
    """Assess each thing that the scope's limits ask of its results."""
    limits = scope.limits
    if limits.critical:
        yield _critical(scope, sufficient)
    elif (least := limits.min_pass_rate) is not None:
        held = risk if rate_is_estimated(scope) else None
        rate = Threshold(pass_rate(scope), least, held, f"min_pass_rate {percent(least)}", unit=scope.unit)
        yield rate.assess(scope.subject, sufficient, ("pass_rate", "confidence"), scope.failed)
    elif scope.column.requirement.bounds_figure and not (limits.bounds_figure or limits.bounds_mean):
        problem = f"the log has {scope.column.meaning.metric} only for all cases together, so it cannot bound a slice"
        remedy = "Give the slice a min_pass_rate, min_mean or max_mean of its own."
        yield scope.subject.assessed("figure", [scope.subject.shortfall("logged_metric", problem, remedy)])
    for floor, ceiling, measure in (("min_mean", "max_mean", mean_score), ("min", "max", figure)):
        for key in (key for key in (floor, ceiling) if getattr(limits, key) is not None):
            bound, metric = getattr(limits, key), measure(scope, key == ceiling)
            logged = measure is figure and scope.column.from_log
            if obstacle := _logged_obstacle(scope, bound, risk) if logged else _as_percentage(scope, key, bound):
                yield scope.subject.assessed(metric.name, [obstacle], None, metric.value, bound)
                continue
            # No sample can show that a figure is at the very end of its scale.
            ideal = (scope.column.requirement.scale or (0, 1))[key == floor] == bound and measure is figure
            threshold = Threshold(
                metric, bound, None if ideal else risk, f"{key} {bound:g}", key == ceiling, scope.unit
            )
            # Failed cases are not to blame for a figure that is too good.
            blamed = scope.failed if (key == ceiling) == (scope.column.meaning.better == "lower") else tuple
            yield threshold.assess(scope.subject, sufficient, (metric.name, "confidence"), blamed)


def _as_percentage(scope: Scope, key: str, bound: float) -> Finding | None:
    """A bound that looks typed as a percentage, on a figure that cannot exceed 1."""
    a_share = scope.column.check and not (scope.column.graded or scope.outcomes[Outcome.SCORED])
    accuracy = scope.column.meaning.metric == "accuracy" and key in ("min", "max")
    if not (a_share and 1 < bound <= 100 and (accuracy or (key.startswith("max") and bound >= 5))):
        return None
    problem = f"every score is from 0 to 1, so {key} = {bound:g} looks like a percentage"
    return scope.subject.shortfall(
        "percentage", problem, f"Write {key} = {bound / 100:g}, or give the scores' `scale`."
    )


def _logged_obstacle(scope: Scope, bound: float, risk: Risk | None) -> Finding | None:
    """Why a metric that is read from the log cannot decide."""
    meaning, short = scope.column.meaning, scope.subject.shortfall
    value = meaning.logged.value if meaning.logged else None
    if reason := why_log_does_not_apply(scope) or (value is None and "the log has no value for it"):
        problem = f"{meaning.metric} is read from the log, so it does not count, as {reason}"
        return short("logged_metric", problem, 'Measure every case as it stands, or gate on metric = "mean".')
    if risk:
        problem = f"{meaning.metric} is read from the log, so it has no interval for `confidence`"
        return short("logged_metric", problem, 'Leave `confidence` out for this task, or gate on metric = "mean".')
    if value and 0 < bound < 1 and value > 10:
        problem = f"{meaning.metric} is {value:.4g}, which looks like a percentage, but its bound is {bound:g}"
        return short("logged_metric", problem, f"Write the bound in the metric's own units, such as {bound * 100:g}.")
    return None


def _critical(scope: Scope, sufficient: bool) -> Assessment:
    """Assess a critical check, which one failure rejects. Only the scope of all cases gets the finding."""
    failed, findings = scope.outcomes[Outcome.FAILED], []
    if failed and scope.name == "all":
        problem = f"this critical check failed {count(failed, 'case')}"
        findings = [scope.subject.failure("critical", problem, "Fix every one.", scope.failed())]
    status = Standing.FAILED if failed else Standing.MET
    return undecided_if(not sufficient, scope.subject.assessed("critical", findings, status, failed, 0))
