"""Confidence bounds on a pass rate or a mean score, with sources as the independent units."""

from collections.abc import Callable, Mapping
from math import ceil, fsum
from typing import TypeVar

Sources = Mapping[tuple[float, float], float]
"""How many sources have each (cases passed or sum of scores, cases measured)."""
Bounds = tuple[float, float]
K = TypeVar("K")

MOST_SOURCES = 10_000_000


def case_count(sources: Sources) -> float:
    return sum(size * times for (_, size), times in sources.items())


def average(sources: Sources) -> float:
    """The pass rate, or the mean score."""
    return fsum(total * times for (total, _), times in sources.items()) / case_count(sources)


def typical_size(sources: Sources) -> float:
    """The size of the source that a case picked at random belongs to."""
    return sum(size * size * times for (_, size), times in sources.items()) / case_count(sources)


def squared_deviations(sources: Sources) -> float:
    """The sum of squares of each source's departure from the average."""
    mean = average(sources)
    return fsum((total - mean * size) ** 2 * times for (total, size), times in sources.items())


def _with_source(sources: Sources, value: float, size: float) -> Sources:
    key = (value * size, size)
    return {**sources, key: sources.get(key, 0) + 1}


def _imbalance(sources: Sources) -> float:
    """How much to inflate a variance that rests on a few large sources, by Satterthwaite's degrees of freedom.

    It is 1 when sizes are equal.
    """
    from scipy.special import stdtrit

    groups = sum(sources.values())
    squares, fourths = (sum(size**power * times for (_, size), times in sources.items()) for power in (2, 4))
    effective = squares * squares / fourths
    if effective > groups * (1 - 1e-9):
        return 1.0
    return float(stdtrit(max(effective - 1, 1), 0.95) / stdtrit(groups - 1, 0.95)) ** 2


def preload() -> None:
    """Import SciPy ahead of need. It takes longer than reading most logs."""
    import scipy.special  # noqa: F401


def effective_size(sources: Sources) -> float:
    """The number of independent cases that these cases are worth."""
    typical = typical_size(sources)
    # One all-pass and one all-fail source keep a lucky sample from looking independent.
    padded = _with_source(_with_source(sources, 1, typical), 0, typical)
    groups, rate = sum(padded.values()), average(padded)
    effect = squared_deviations(padded) * groups / (groups - 1) / (case_count(padded) * rate * (1 - rate))
    return case_count(sources) / min(max(effect * _imbalance(padded), 1.0), typical)


def rate_bounds(sources: Sources, confidence: float) -> Bounds:
    """One-sided Clopper-Pearson lower and upper bounds on the effective size, each at `confidence`."""
    from scipy.special import betaincinv

    size, rate = effective_size(sources), average(sources)
    passed, failed = size * rate, size * (1 - rate)
    lower = float(betaincinv(passed, failed + 1, 1 - confidence)) if rate > 0 else 0.0
    upper = float(betaincinv(passed + 1, failed, confidence)) if rate < 1 else 1.0
    return lower, upper


def mean_bounds(sources: Sources, confidence: float, scale: Bounds) -> Bounds:
    """One-sided bounds on the mean of scores that lie within `scale`, each at `confidence`.

    Each is a quantile of the Bayesian bootstrap over sources, after adding one source at that end of the scale: a
    sample that happens to hold no bad score then still allows for one. For lone 0/1 scores it is Clopper-Pearson.
    """
    typical, mean = typical_size(sources), average(sources)
    lower = _bootstrap_quantile(_with_source(sources, scale[0], typical), 1 - confidence)
    upper = _bootstrap_quantile(_with_source(sources, scale[1], typical), confidence)
    return min(lower, mean), max(upper, mean)


def _bootstrap_quantile(sources: Sources, level: float) -> float:
    """From the beta distribution with the bootstrap's range, mean and variance, so that nothing is random."""
    from scipy.special import betaincinv

    means = [total / size for total, size in sources]
    low, width, groups = min(means), max(means) - min(means), sum(sources.values())
    if width <= 1e-12 * abs(low):
        return low
    place = (average(sources) - low) / width
    variance = squared_deviations(sources) / (case_count(sources) * width) ** 2 * groups / (groups + 1)
    weight = max(place * (1 - place) / variance - 1, 1.0)
    return low + width * float(betaincinv(place * weight, (1 - place) * weight, level))


def extra_sources_needed(sources: Mapping[K, float], settled: Callable[[Mapping[K, float]], bool]) -> int | None:
    """Roughly how many more sources like these would make `settled` true. None if no practical number would."""
    present = round(sum(sources.values()))

    def enough(extra: int) -> bool:
        return settled({key: times * (1 + extra / present) for key, times in sources.items()})

    if not enough(MOST_SOURCES):
        return None
    few, many = 0, MOST_SOURCES
    while many - few > max(1, few // 200):
        middle = max(round((max(few, 1) * many) ** 0.5), few + 1)
        few, many = (few, middle) if enough(middle) else (middle, many)
    step: int = 10 ** max(len(str(many)) - 2, 0)
    return ceil(many / step) * step
