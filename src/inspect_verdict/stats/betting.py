"""A test of a bounded mean that stays valid however often one looks.

Each case gives a gain: how far it is on the good side of a bound. A gambler stakes part of their wealth on each gain
before seeing it. If the claim is false the game is at best fair, so by Ville's inequality the wealth ever reaches
1 / error with probability at most `error` (Waudby-Smith and Ramdas, "Estimating means of bounded random variables by
betting").
"""

from collections.abc import Mapping, Sequence
from math import exp, fsum, log, log1p, sqrt
from statistics import NormalDist

from inspect_verdict.stats.bounds import Bounds

GAPS = (0.04, 0.1, 0.15, 0.2)
"""How far from the bound the mean is supposed to be, as shares of the scale. Each gets an equal part of the wealth."""
_MOST_AT_RISK = 0.95
_PRIOR = 12
"""How many cases the first guess at a variance or a slope is worth."""
_FRACTIONS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


class Bet:
    """Tests that a fixed list of cases, drawn in a random order, has a positive total gain.

    With a `confidence`, the total must also reach `clearance`, so that the whole list's own confidence bound would
    clear the bound too. Where the floors differ, as against a baseline, what they predict is taken out of each gain.

    Args:
        floors: The least that each case's gain can be, in any order. None is above 0.
        width: The range of the scores.
        reach: The most that a gain can be from 0.
        confidence: Of the bound that the whole list would be held to, if any.
    """

    def __init__(self, floors: Sequence[float], width: float, reach: float, confidence: float | None = None) -> None:
        self._size, self._lowest, self._floors_left = len(floors), min(floors, default=0.0), fsum(floors)
        self._width, self._reach, self._prior = width, reach, width * width / 4
        self._z = NormalDist().inv_cdf(confidence) if confidence else 0.0
        self._slack = max(-log(1 - confidence), 1.5) * reach if confidence else 0.0
        self._wealth, self._peak, self._seen = [1 / len(GAPS)] * len(GAPS), 1.0, 0
        self._sum = self._squares = self._floors = self._floor_squares = self._products = 0.0

    def add(self, gain: float, floor: float) -> None:
        """Bet on the next case. The stakes depend only on the cases before it."""
        left, (slope, variance) = self._size - self._seen, self._fit()
        # z * sqrt(squares) lies under each of its tangents, so a total that falls short of it falls short of this one.
        root = sqrt(self._size * (self._prior + self._squares) / (1 + self._seen))
        root = max(root, self._z * self._reach / 2)  # Then no positive gain is tilted below 0.
        tilt = self._z / (2 * root)
        fair = (self._z * root / 2 + self._slack - (self._sum - tilt * self._squares)) / left
        usual = self._floors_left / left
        surplus = gain - tilt * gain * gain - slope * (floor - usual) - fair
        worst = (1 - slope) * self._lowest + slope * usual - tilt * self._lowest**2 - fair
        most = _MOST_AT_RISK / max(-worst, 1e-3 * self._width)
        for place, share in enumerate(GAPS):
            gap = share * self._width * self._size / left
            won = min(gap / (variance + gap * gap), most) * surplus
            self._wealth[place] = min(self._wealth[place] * (1 + won), 1e100)
        self._peak = max(self._peak, sum(self._wealth))
        self._seen, self._floors_left = self._seen + 1, self._floors_left - floor
        self._sum, self._squares = self._sum + gain, self._squares + gain * gain
        self._floors, self._floor_squares = self._floors + floor, self._floor_squares + floor * floor
        self._products += gain * floor

    def _fit(self) -> tuple[float, float]:
        """The slope of the gains so far on their floors, and the variance that it leaves."""
        seen, prior = self._seen or 1, _PRIOR * self._prior
        spread, shared = self._floor_squares - self._floors**2 / seen, self._products - self._sum * self._floors / seen
        slope = min(max((shared + prior / 2) / (spread + prior), 0.0), 1.0)
        scatter = self._squares - self._sum**2 / seen - 2 * slope * shared + slope * slope * spread
        return slope, (prior + max(scatter, 0.0)) / (_PRIOR + self._seen)

    def shows(self, error: float) -> bool:
        """Whether the cases so far show it. With an error of 0, only certainty counts."""
        squares = self._squares + (self._size - self._seen) * self._reach**2
        needed = self.clearance(squares) + 1e-9 * self._reach
        return self._sum + self._floors_left > needed or self._peak * error >= 1

    def clearance(self, squares: float) -> float:
        """The total gain at which a confidence bound is on the good side, given the sum of the squared gains."""
        return self._z * sqrt(squares) + self._slack


def anytime_bounds(values: Mapping[float, float], confidence: float, scale: Bounds) -> Bounds:
    """One-sided bounds on a mean that hold wherever the sampling stopped: the means that no bet has ruled out.

    Args:
        values: How often each value was seen.
        confidence: Of each bound.
        scale: The least and the most that a value can be.
    """
    low, high = scale
    above = _least_mean([(value - low, times) for value, times in values.items()], 1 - confidence)
    below = _least_mean([(high - value, times) for value, times in values.items()], 1 - confidence)
    return low + above, high - below


def _least_mean(values: Sequence[tuple[float, float]], error: float) -> float:
    """For values of 0 or more. Each gambler risks a fixed fraction on every case, so the order does not matter."""

    def wealth(mean: float) -> float:
        logs = (sum(times * log1p(risked * (value / mean - 1)) for value, times in values) for risked in _FRACTIONS)
        return sum(exp(min(one, 700)) for one in logs) / len(_FRACTIONS)

    low, high = 0.0, fsum(value * times for value, times in values) / sum(times for _, times in values)
    for _ in range(24 if high > 0 else 0):
        middle = (low + high) / 2
        low, high = (middle, high) if wealth(middle) * error >= 1 else (low, middle)
    return low
