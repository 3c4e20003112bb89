"""The test by which release 0.1.0 stopped on a margin. Its logs are verified by the test that they were made under."""

from bisect import bisect_left
from collections import Counter

from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.criteria.risk import Risk
from inspect_verdict.decide.criteria.threshold import Threshold
from inspect_verdict.decide.metrics.change import flips_metric
from inspect_verdict.decide.scorecard.outcomes import CaseResult, Outcome
from inspect_verdict.decide.scorecard.paired_scopes import PairedScope
from inspect_verdict.decide.scorecard.scopes import Scope
from inspect_verdict.decide.stopping.levels import StopLevels
from inspect_verdict.decide.stopping.means import RATE_CHANGE, MarginWatch
from inspect_verdict.stats import Draws


class FlipsWatch(MarginWatch):
    """Bounds how many of the baseline's passes and failures will flip, and tests the worst and the best of those."""

    def __init__(self, scope: Scope, paired: PairedScope, risk: Risk) -> None:
        super().__init__(scope, RATE_CHANGE, StopLevels.for_full_risk(risk, 1.0), paired)
        self._risk, self._sizes = risk, Counter(self._before.values())

    @staticmethod
    def is_sound_for(paired: PairedScope) -> bool:
        """It takes every case to pass or fail whole, and to stay in the comparison."""
        left_out = any(Outcome.NOT_APPLICABLE in (row.before.outcome, row.after.outcome) for row in paired.rows)
        plain = paired.compares_rate and not (paired.compares_mean or paired.compares_logged or paired.reduces)
        return paired.comparable and paired.margin is not None and plain and not left_out

    def restart(self, last: bool) -> None:
        super().restart(last)
        self._moves = Counter[tuple[float | None, float | None]]()

    def add(self, case: CaseEntry, result: CaseResult, errored: bool) -> None:
        super().add(case, result, errored)
        self._moves[self._before.get(case.id), result.rate] += 1

    def refuted(self, error: float) -> bool:
        return self._threshold(self._sizes[0] - self._fewest(0, 0, error), self._fewest(1, 0, error)).refuted

    def upheld(self, error: float) -> bool:
        return self._threshold(self._fewest(0, 1, error), self._sizes[1] - self._fewest(1, 1, error)).holds

    def _fewest(self, before: float, after: float, error: float) -> int:
        """At least how many cases go from `before` to `after`. The two sides and the two bounds share the error."""
        seen = sum(self._moves[before, now] for now in (0, 1, None))
        draws = Draws(self._sizes[before], seen, self._moves[before, after])
        return bisect_left(range(1, draws.population + 1), True, key=lambda need: not draws.shows(need, error / 4))

    def _threshold(self, improved: int, regressed: int) -> Threshold:
        flips = {(1, 0, 1): improved, (0, 1, 1): regressed, (0, 0, 1): self.population - improved - regressed}
        return Threshold(flips_metric(flips), -self._margin, self._risk)
