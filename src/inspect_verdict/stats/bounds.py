"""Confidence bounds on a pass rate, with sources as the independent units."""

from collections.abc import Mapping

Sources = Mapping[tuple[int, int], int]
"""How many sources have each (cases passed, cases measured)."""


def effective_size(sources: Sources) -> float:
    """The number of independent cases that these cases are worth."""
    cases = sum(size * times for (_, size), times in sources.items())
    typical = sum(size * size * times for (_, size), times in sources.items()) / cases
    # One all-pass and one all-fail source keep a lucky sample from looking independent.
    padded = [(float(passed), float(size), times) for (passed, size), times in sources.items()]
    padded += [(typical, typical, 1), (0.0, typical, 1)]
    groups = sum(times for _, _, times in padded)
    total = cases + 2 * typical
    rate = sum(passed * times for passed, _, times in padded) / total
    spread = sum((passed - rate * size) ** 2 * times for passed, size, times in padded) * groups / (groups - 1)
    return cases / min(max(spread / (total * rate * (1 - rate)), 1.0), typical)


def rate_bounds(sources: Sources, confidence: float) -> tuple[float, float]:
    """One-sided Clopper-Pearson lower and upper bounds on the effective size, each at `confidence`."""
    from scipy.special import betaincinv

    size = effective_size(sources)
    rate = sum(passed * times for (passed, _), times in sources.items()) / sum(
        cases * times for (_, cases), times in sources.items()
    )
    passed, failed = size * rate, size * (1 - rate)
    lower = float(betaincinv(passed, failed + 1, 1 - confidence)) if rate > 0 else 0.0
    upper = float(betaincinv(passed + 1, failed, confidence)) if rate < 1 else 1.0
    return lower, upper
