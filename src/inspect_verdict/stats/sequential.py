"""Anytime-valid inference on how many members of a finite population are hits, from draws without replacement.

The evidence that there are at least `need` hits is the likelihood ratio of a mixture of larger counts against
`need - 1`. With fewer than `need` it is a supermartingale, so by Ville's inequality it ever reaches 1 / error with
probability at most `error`, however often one looks.
"""

from bisect import bisect_left
from math import exp, inf, lgamma
from typing import NamedTuple

ALTERNATIVES = (0.025, 0.05, 0.1, 0.2)
"""How far from the threshold the true share is supposed to be. Each has the same weight."""


class Draws(NamedTuple):
    """`hits` among the first `seen` of `population` members, in a uniformly random order."""

    population: int
    seen: int
    hits: int

    def shows(self, need: int, error: float) -> bool:
        """Whether the population has at least `need` hits. With an error of 0, only certainty counts."""
        if self.hits >= need:
            return True
        if self.hits + self.population - self.seen < need:
            return False
        return self._evidence(need - 1) * error >= 1

    def fewest(self, error: float) -> int:
        """The most hits that the draws show. The likelihood is log-concave, so each smaller count is shown too."""
        return bisect_left(range(1, self.population + 1), True, key=lambda need: not self.shows(need, error))

    def _evidence(self, null: int) -> float:
        base = self._log_likelihood(null)
        counts = (min(null + max(round(gap * self.population), 1), self.population) for gap in ALTERNATIVES)
        return sum(exp(min(self._log_likelihood(count) - base, 700)) for count in counts) / len(ALTERNATIVES)

    def _log_likelihood(self, count: int) -> float:
        return _log_falling(count, self.hits) + _log_falling(self.population - count, self.seen - self.hits)


def _log_falling(start: int, factors: int) -> float:
    return lgamma(start + 1) - lgamma(start - factors + 1) if factors <= start else -inf


def fewest_passes(cases: int, rate: float) -> int:
    """The fewest passes that reach `rate`, by the gate's own division, where a product could round the other way."""
    return bisect_left(range(cases + 1), True, key=lambda passed: passed / cases >= rate)
