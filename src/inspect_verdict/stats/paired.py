"""The change between two runs on the same cases, with sources as the independent units."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import sqrt

from inspect_verdict.stats.bounds import (
    Bounds,
    Sources,
    average,
    case_count,
    rate_bounds,
    squared_deviations,
    typical_size,
)

Flips = Mapping[tuple[int, int, int], float]
"""How many sources have each (cases improved, cases regressed, cases paired)."""

POWER = 0.8


def _sources(flips: Flips, total: Callable[[int, int], int]) -> Sources:
    sources: dict[tuple[float, float], float] = defaultdict(float)
    for (improved, regressed, size), times in flips.items():
        sources[total(improved, regressed), size] += times
    return sources


def net_changes(flips: Flips) -> Sources:
    return _sources(flips, lambda improved, regressed: improved - regressed)


def change_bounds(flips: Flips, confidence: float) -> Bounds:
    """One-sided bounds on the change in pass rate: those on the shares that improved and regressed, joined by MOVER."""
    gains, losses = _sources(flips, lambda improved, _: improved), _sources(flips, lambda _, regressed: regressed)
    gain, loss = average(gains), average(losses)
    (gain_low, gain_high), (loss_low, loss_high) = rate_bounds(gains, confidence), rate_bounds(losses, confidence)
    shared = sum((up - gain * size) * (down - loss * size) * times for (up, down, size), times in flips.items())
    spread = sqrt(squared_deviations(gains) * squared_deviations(losses))
    # A positive correlation would narrow the bounds, and few sources can show one by luck.
    correlation = min(shared / spread, 0.0) if spread else 0.0

    def reach(first: float, second: float) -> float:
        return sqrt(first * first + second * second - 2 * correlation * first * second)

    lower = gain - loss - reach(gain - gain_low, loss_high - loss)
    upper = gain - loss + reach(gain_high - gain, loss - loss_low)
    return max(lower, -1.0), min(upper, 1.0)


def sign_flip_p(changes: Sources) -> float:
    """The exact two-sided chance of a net change this large, if each source's could as well have had the other sign.

    Changes are whole numbers. With one case to a source, this is the exact McNemar test.
    """
    from scipy.special import bdtr

    steps: Counter[int] = Counter()
    for (net, _), times in changes.items():
        if net:
            steps[round(abs(net))] += round(times)
    observed = abs(round(sum(net * times for (net, _), times in changes.items())))
    # The lesser of what moved up and what moved down.
    lesser = (sum(step * times for step, times in steps.items()) - observed) // 2
    if observed <= 1:
        return 1.0
    if len(steps) > 1:
        return min(2 * _lower_tail(steps, lesser), 1.0)
    [(step, times)] = steps.items()
    return 1.0 if observed == step else min(2 * float(bdtr(lesser // step, times, 0.5)), 1.0)


def _lower_tail(steps: Mapping[int, int], most: int) -> float:
    """The chance that the steps, each taken on the toss of a coin, add up to `most` or less."""
    import numpy as np
    from scipy.special import betaln

    # Chances that underflow are dropped, so each array grows only with the square root of the number of sources.
    chances, start = np.ones(1), 0
    for step, times in sorted(steps.items()):
        taken = np.arange(times + 1)
        weights = np.exp(-betaln(taken + 1, times - taken + 1) - np.log(times + 1) - times * np.log(2))
        kept = np.flatnonzero(weights)
        joined = np.zeros(len(chances) + step * (len(kept) - 1))
        for offset, weight in enumerate(weights[kept]):
            joined[offset * step : offset * step + len(chances)] += weight * chances
        first, last = np.flatnonzero(joined)[[0, -1]]
        chances, start = joined[first : last + 1], start + step * int(kept[0]) + int(first)
    return float(chances[: max(most - start + 1, 0)].sum())


def _standard_error(changes: Sources) -> float:
    groups = sum(changes.values())
    return sqrt(squared_deviations(changes) * groups / (groups - 1)) / case_count(changes) if groups > 1 else 0.0


def mean_change_p(changes: Sources) -> float:
    """The two-sided paired t-test on each source's total, but never below what their signs alone could show."""
    from scipy.special import stdtr

    # Totals, because the scatter about a mean that one large source sets makes that source look certain.
    totals: dict[tuple[float, float], float] = defaultdict(float)
    for (net, _), times in changes.items():
        totals[net, 1] += times
    error, delta, groups = _standard_error(totals), average(totals), case_count(totals)
    if not delta:
        return 1.0
    tested = 2 * float(stdtr(groups - 1, -abs(delta) / error)) if error else 0.0
    return min(max(tested, float(0.5 ** (groups - totals.get((0, 1), 0) - 1))), 1.0)


def detectable_change(changes: Sources, confidence: float, flip: float) -> float | None:
    """Roughly the least change that a two-sided test would find with `POWER`, beside the noise in these changes.

    `flip` is how far one case moves when it changes: 1 for pass to fail, or 0 for scores that can all drift a little.
    None when there are too few sources to detect any.
    """
    from scipy.special import ndtri

    if 0.5 ** (sum(changes.values()) - 1) > 1 - confidence:
        return None
    reach = float(ndtri((1 + confidence) / 2) + ndtri(POWER))
    # A change that comes as whole sources flipping brings noise of its own.
    own = reach**2 * flip * typical_size(changes) / case_count(changes) / 2
    change = own + sqrt(own**2 + (reach * _standard_error(changes)) ** 2)
    return None if 0 < flip <= change else change


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted for having looked at all of them."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = min(max(highest, (len(p_values) - rank) * p_values[index]), 1.0)
    return adjusted
