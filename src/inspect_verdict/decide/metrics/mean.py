"""The mean score."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from math import fsum
from operator import attrgetter

from inspect_verdict.base import percent
from inspect_verdict.decide.metrics.metric import Metric, totals_by_source
from inspect_verdict.decide.scorecard.outcomes import CaseResult
from inspect_verdict.decide.scorecard.scopes import Scope
from inspect_verdict.stats import Bounds, Sources, mean_bounds


def mean_score(scope: Scope, ceiling: bool | None = None) -> Metric:
    """The mean of the cases' scores. It has a best case only if the policy states their scale."""
    meaning = scope.column.meaning
    lower = meaning.better == "lower"
    return mean_of(scope, "mean", "the mean score", attrgetter("value"), meaning.scale, lower=lower, ceiling=ceiling)


def mean_of(
    scope: Scope,
    name: str,
    words: str,
    number: Callable[[CaseResult], float | None],
    scale: Bounds | None,
    *,
    lower: bool = False,
    ceiling: bool | None = None,
    show: Callable[[float], str] = "{:.4g}".format,
    bounds: Callable[[Sources, float], Bounds] | None = None,
) -> Metric:
    """The mean of one `number` for each case that has it.

    Its best and worst cases are for a `ceiling` or for a floor: by default, whichever `lower` implies. With a `scale`,
    the other cases are at best at the end that favours that bound. A case that lacks an epoch has no number either, but
    its other epochs were measured: they limit the best case, and count in the worst if they tell against the bound.
    """
    measured = {result: value for result in scope.counts if (value := number(result)) is not None}
    if not measured:
        return Metric(name=name, value=None, show=show)
    # No log states a scale, so an end of 0 to 1 that scores overstep is put twice as far out as they go.
    low, high = min(measured.values()), max(measured.values())
    ends = scale or (min(2 * low, 0.0), 2 * high if high > 1 else 1.0)
    ceiling = lower if ceiling is None else ceiling
    ideal, unnamed = ends[not ceiling], scope.unnamed + scope.of_unknown_tags
    gaps = [result for result in scope.counts if result.cause and result not in measured]

    def metric(values: Mapping[CaseResult, float], ideal_cases: int = 0) -> Metric:
        def sample() -> Sources:
            pairs = zip(map(attrgetter("source"), scope.cases), map(values.get, scope.results), strict=True)
            sources = totals_by_source((source, value) for source, value in pairs if value is not None)
            return sources + Counter({(ideal, 1.0): ideal_cases})

        total = fsum(value * scope.counts[result] for result, value in values.items()) + ideal * ideal_cases
        mean = total / (scope.count(values.__contains__) + ideal_cases)
        seen = f"{words} is {show(mean) if show is percent else f'{mean:.6g}'}"
        interval = bounds or partial(mean_bounds, scale=ends)
        return Metric(
            name=name, value=mean, description=seen, show=show, count_sources=sample, bounds=interval, rounding=1e-12
        )

    actual = metric(measured)
    average = actual.value or 0.0
    # With both a floor and a ceiling, one of them is favoured by a worse result.
    favoured = ceiling == lower
    at_best = {gap: n for gap in gaps if gap.extremes and (n := number(gap.extremes[favoured])) is not None}
    repeated = {gap: n for gap in gaps if gap.repeats and (n := number(gap.repeats[not favoured])) is not None}
    at_worst = {gap: n for gap, n in repeated.items() if (n > average if ceiling else n < average)}
    best = metric(dict.fromkeys(gaps, ideal) | at_best | measured, unnamed)
    how = "did its best" if favoured else f"scored {show(ideal)}"
    even_if = f" even if every unmeasured case {how}" * bool(gaps or unnamed)
    return replace(
        actual,
        best=replace(best, description=f"{words} would be {show(best.value or 0.0)}{even_if}") if scale else None,
        worst=metric(at_worst | measured) if at_worst else None,
    )
