"""The change in a pass rate or a mean score between two runs, over their paired cases."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from inspect_verdict.base import points
from inspect_verdict.decide.metrics.metric import Metric, totals_by_source
from inspect_verdict.decide.scorecard.paired_scopes import PairedCase, PairedScope, rate_rise, rise
from inspect_verdict.stats import Flips, Sources, average, change_bounds, gives_fractions, mean_bounds, net_changes


def rate_change(scope: PairedScope, hidden: int = 0) -> Metric:
    """The change in the pass rate. `hidden` cases ran in neither run, and may belong to the scope.

    A fall among the paired cases is real whatever the others did, so it is its own best case.
    """
    if not scope.paired:
        return Metric(name="pass_rate_change", value=None)
    open_ = [row for row in scope.missing if None in (row.before.rate, row.after.rate)]
    falls = [(row, (row.after.rate or 0.0) - (1.0 if row.before.rate is None else row.before.rate)) for row in open_]
    changes = [(row, rate_rise(row)) for row in scope.paired]

    def metric(moves: Sequence[tuple[PairedCase, float]], lost: int) -> Metric:
        if not has_fractions(scope):
            return flips_metric(_flips(moves) + Counter({(0, 1, 1): lost}))
        sources = totals_by_source((row.case.source, move) for row, move in moves) + Counter({(-1.0, 1.0): lost})
        return _mean_metric("pass_rate_change", "the pass rate", _points, sources, 1.0)

    seen, worst = metric(changes, 0), metric([*changes, *falls], hidden) if scope.missing or hidden else None
    return dataclasses.replace(seen, best=seen, worst=worst)


def has_fractions(scope: PairedScope) -> bool:
    """Whether a case can pass in part, so that its change is a number and not a flip."""
    return scope.reduces and gives_fractions(scope.after.meaning.reducer)


def flips_metric(flips: Flips) -> Metric:
    """The change in a pass rate, from how many cases flipped each way in each source."""
    delta = average(net_changes(flips))
    return Metric(
        name="pass_rate_change",
        value=delta,
        description=f"the pass rate changed by {_points(delta)}",
        show=_points,
        count_sources=lambda: flips,
        bounds=change_bounds,
    )


def _points(change: float) -> str:
    return f"{points(change)} points"


def _flips(moves: Sequence[tuple[PairedCase, float]]) -> Counter[tuple[int, int, int]]:
    sizes = Counter(row.case.source for row, _ in moves)
    ups, downs = (Counter(row.case.source for row, move in moves if move * sign > 0) for sign in (1, -1))
    return Counter((ups.get(source, 0), downs.get(source, 0), size) for source, size in sizes.items())


def mean_change(scope: PairedScope, hidden: int = 0) -> Metric:
    """The change in the mean score. At worst, each unmeasured or `hidden` case worsened as far as a score can."""
    if not scope.scored:
        return Metric(name="mean_change", value=None)
    width = scope.grades.width if scope.grades else 1.0
    metric = partial(_mean_metric, "mean_change", "the mean score", "{:+.3g}".format, width=width)
    rises, slip, worst = [(row.case.source, rise(row)) for row in scope.scored], width if scope.lower else -width, None
    if scope.missing or hidden:
        slips = ((row.case.source, slip) for row in scope.missing)
        worst = metric(totals_by_source([*rises, *slips]) + Counter({(slip, 1.0): hidden}))
    seen = metric(totals_by_source(rises))
    return dataclasses.replace(seen, best=seen, worst=worst)


def _mean_metric(name: str, words: str, show: Callable[[float], str], sources: Sources, width: float) -> Metric:
    delta, bounds = average(sources), partial(mean_bounds, scale=(-width, width))
    return Metric(
        name=name,
        value=delta,
        description=f"{words} changed by {show(delta)}",
        show=show,
        count_sources=lambda: sources,
        bounds=bounds,
    )


def logged_levels(scope: PairedScope) -> tuple[float, float] | None:
    """A logged metric in the baseline and in the candidate, if both are of these very cases, as they were scored."""
    was, now = (column.meaning.logged and column.meaning.logged.value for column in (scope.before, scope.after))
    sizes = {len(scope.rows), len(scope.before.results), len(scope.after.results)}
    altered = scope.before.amended or scope.after.amended or any(row.after.waived for row in scope.rows)
    fit = len(sizes) == 1 and not (scope.missing or scope.unnamed or altered)
    return (was, now) if fit and isinstance(was, float) and isinstance(now, float) else None


def logged_change(scope: PairedScope, hidden: int = 0) -> Metric:
    """The plain difference of a logged metric, which has no interval."""
    name, levels = scope.after.meaning.metric, logged_levels(scope)
    if levels is None:
        seen, remedy = f"{name} is not logged for the same cases in both runs", "Measure the same cases in both"
        return Metric(
            name="figure_change", value=None, description=seen, remedy=f'{remedy}, or compare metric = "mean".'
        )
    delta = round(levels[1] - levels[0], 12)
    seen = f"{name} changed by {delta:+.3g}, a plain difference with no interval"
    return Metric(name="figure_change", value=delta, description=seen, show="{:+.3g}".format)
