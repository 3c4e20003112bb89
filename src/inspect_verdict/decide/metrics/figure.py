"""A check's figure: the metric that its task reports, in that metric's own units."""

import dataclasses

from inspect_verdict.decide.metrics.mean import mean_of
from inspect_verdict.decide.metrics.metric import Metric
from inspect_verdict.decide.metrics.rate import pass_rate
from inspect_verdict.decide.scorecard.meaning import OWN_METRICS
from inspect_verdict.decide.scorecard.outcomes import CaseResult
from inspect_verdict.decide.scorecard.scopes import Scope


def figure(scope: Scope, ceiling: bool | None = None) -> Metric:
    """The mean that Inspect's `accuracy` and `mean` stand for, with its interval, or else the logged metric."""
    column, meaning = scope.column, scope.column.meaning
    if column.from_log:
        logged = (
            meaning.logged.value
            if meaning.logged and scope.name == "all" and not why_log_does_not_apply(scope)
            else None
        )
        return Metric(name="figure", value=logged, description=f"{meaning.metric} is {logged or 0:.6g}", rounding=1e-12)
    words, lower = meaning.metric if meaning.metric in OWN_METRICS else "mean", meaning.better == "lower"
    if meaning.is_judge and not (lower or ceiling):
        return dataclasses.replace(pass_rate(scope), name="figure")
    scale = meaning.scale if column.graded and not meaning.is_judge else (0.0, 1.0)
    # Under a judge, or where every epoch must pass, a case scores as it passed.
    every_epoch = meaning.reducer == "all" and meaning.epochs > 1 and not column.graded and meaning.better

    def score(result: CaseResult) -> float | None:
        if meaning.is_judge or every_epoch:
            return None if result.rate is None else abs(lower - result.rate)
        return result.value

    return mean_of(scope, "figure", words, score, scale, lower=lower, ceiling=ceiling)


def why_log_does_not_apply(scope: Scope) -> str | None:
    """Why a logged metric does not describe the cases as the policy counts them."""
    if scope.unnamed or scope.count(lambda result: bool(result.cause)):
        return "not every case was measured"
    if scope.count(lambda result: result.waived):
        return "a case is waived"
    return "a score was edited or overruled" if scope.column.amended else None
