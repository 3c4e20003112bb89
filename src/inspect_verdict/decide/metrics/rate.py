"""The pass rate."""

from collections.abc import Callable
from operator import attrgetter

from inspect_verdict.base import count, percent
from inspect_verdict.decide.metrics.mean import mean_of
from inspect_verdict.decide.metrics.metric import Metric
from inspect_verdict.decide.scorecard.outcomes import Outcome
from inspect_verdict.decide.scorecard.scopes import Scope
from inspect_verdict.stats import Sources, gives_fractions, rate_bounds, typical_size


def pass_rate(scope: Scope) -> Metric:
    """The share of the measured cases that passed or, under a reducer, the mean of what it makes of their epochs."""
    if (meaning := scope.column.meaning).reduces:
        words = f"the pass rate under {meaning.reducer}"
        bounds = None if gives_fractions(meaning.reducer) else rate_bounds
        return mean_of(scope, "pass_rate", words, attrgetter("rate"), (0.0, 1.0), show=percent, bounds=bounds)
    passed, failed = scope.outcomes[Outcome.PASSED], scope.outcomes[Outcome.FAILED]
    if not passed + failed or scope.outcomes[Outcome.SCORED]:
        return Metric(name="pass_rate", value=None)
    rate, possible = passed / (passed + failed), scope.size + scope.of_unknown_tags
    best_value = (possible - failed) / possible
    even_if = f"the pass rate would be {percent(best_value)} even if every unmeasured case passed"
    seen = f"{passed:,} of {count(passed + failed, 'case')} passed ({percent(rate)})"
    return rate_metric(
        rate, lambda: scope.sources, seen, rate_metric(best_value, lambda: _best_sources(scope), even_if)
    )


def rate_metric(rate: float, sample: Callable[[], Sources], seen: str = "", best: Metric | None = None) -> Metric:
    return Metric(
        name="pass_rate",
        value=rate,
        description=seen,
        show=percent,
        count_sources=sample,
        bounds=rate_bounds,
        best=best,
    )


def _best_sources(scope: Scope) -> Sources:
    """The sources if every unmeasured case passed. Cases without a name come in sources of the typical size."""
    sources: dict[tuple[float, float], float] = dict(
        scope.passes_among(Outcome.PASSED, Outcome.FAILED, Outcome.UNMEASURED)
    )
    if unknown := scope.unnamed + scope.of_unknown_tags:
        size = typical_size(scope.sources)
        sources[size, size] = sources.get((size, size), 0) + unknown / size
    return sources
