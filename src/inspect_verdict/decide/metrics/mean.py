"""The mean score."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from math import fsum
from operator import attrgetter

from inspect_verdict.base import percent
from inspect_verdict.decide.metrics.metric import Metric, totals_by_source
from inspect_verdict.decide.scorecard.outcomes import CaseResult
from inspect_verdict.decide.scorecard.scopes import Scope
from inspect_verdict.stats import Bounds, Sources, mean_bounds


def mean_score(scope: Scope) -> Metric:
    """The mean of the cases' scores. It has a best case only if the policy states their scale."""
    meaning = scope.column.meaning
    return mean_of(scope, "mean", "the mean score", attrgetter("value"), meaning.scale, lower=meaning.better == "lower")


def mean_of(
    scope: Scope,
    name: str,
    words: str,
    number: Callable[[CaseResult], float | None],
    scale: Bounds | None,
    *,
    lower: bool = False,
    show: Callable[[float], str] = "{:.4g}".format,
    bounds: Callable[[Sources, float], Bounds] | None = None,
) -> Metric:
    """The mean of one `number` for each case that has it. With a `scale`, the others are at best at its better end."""
    numbers = [(value, times) for result, times in scope.counts.items() if (value := number(result)) is not None]
    if not numbers:
        return Metric(name=name, value=None, show=show)
    total, size = fsum(value * times for value, times in numbers), sum(times for _, times in numbers)
    # No log states a scale, so an end of 0 to 1 that scores overstep is put twice as far out as they go.
    low, high = min(numbers)[0], max(numbers)[0]
    ends = scale or (min(2 * low, 0.0), 2 * high if high > 1 else 1.0)
    ideal, unnamed = ends[not lower], scope.unnamed + scope.of_unknown_tags
    missing = scope.count(lambda result: number(result) is None and bool(result.cause)) + unnamed

    def sample(at_best: bool) -> Sources:
        values = {r: ideal if (n := number(r)) is None and at_best and r.cause else n for r in scope.counts}
        pairs = zip(map(attrgetter("source"), scope.cases), map(values.__getitem__, scope.results), strict=True)
        sources = totals_by_source((source, value) for source, value in pairs if value is not None)
        return sources + Counter({(ideal, 1.0): unnamed * at_best})

    def metric(value: float, seen: str, at_best: bool, best: Metric | None = None) -> Metric:
        interval = bounds or partial(mean_bounds, scale=ends)
        own = partial(sample, at_best)
        return Metric(
            name=name, value=value, seen=seen, show=show, sample=own, bounds=interval, best=best, rounding=1e-12
        )

    best_value = (total + ideal * missing) / (size + missing)
    even_if = f"{words} would be {show(best_value)}" + " even if every unmeasured case did its best" * bool(missing)
    best = metric(best_value, even_if, True) if scale else None
    return metric(
        total / size, f"{words} is {show(total / size) if show is percent else f'{total / size:.6g}'}", False, best
    )
