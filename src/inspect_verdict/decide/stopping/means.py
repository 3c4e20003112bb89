"""Watches on a mean of bounded numbers: a score, a rate under a reducer, or a change from the baseline."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import fsum
from operator import attrgetter
from typing import NamedTuple

from inspect_verdict.base import count, percent
from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.scorecard.outcomes import CaseResult
from inspect_verdict.decide.scorecard.paired_scopes import PairedScope
from inspect_verdict.decide.scorecard.scopes import Scope
from inspect_verdict.decide.stopping.levels import StopLevels
from inspect_verdict.decide.stopping.watches import SHARED_SOURCES, Watch
from inspect_verdict.stats import Bet, Bounds


class Quantity(NamedTuple):
    """What is averaged: its assessment's `criterion`, each case's `number`, their `scale` and direction."""

    criterion: str
    number: Callable[[CaseResult], float | None]
    scale: Bounds
    lower: bool = False

    @property
    def width(self) -> float:
        return self.scale[1] - self.scale[0]

    def height(self, number: float) -> float:
        """How far a number is from the worst end of the scale."""
        return self.scale[1] - number if self.lower else number - self.scale[0]

    def of(self, result: CaseResult) -> float | None:
        return None if (number := self.number(result)) is None else self.height(number)


RATE = Quantity("pass_rate", attrgetter("rate"), (0.0, 1.0))
RATE_CHANGE = RATE._replace(criterion="pass_rate_change")


class BettingWatch(Watch, ABC):
    """Bets both ways on each case's gain, which is how far it is on the good side of the bound.

    The full run leaves a case that is not applicable out of its mean, so that case gains nothing.
    """

    def __init__(self, scope: Scope, quantity: Quantity, levels: StopLevels, reach: float) -> None:
        super().__init__(scope)
        self.criterion, self.may_refute, self.estimated = quantity.criterion, True, levels != StopLevels()
        self._quantity, self._levels, self._reach = quantity, levels, reach
        if self.estimated and self.shares_sources:
            self.obstacle, self.may_refute = SHARED_SOURCES, False

    @abstractmethod
    def _gain(self, case: str, result: CaseResult) -> float | None:
        """None if the full run leaves the case out of its mean."""

    @abstractmethod
    def _range(self, case: str) -> Bounds:
        """The least and the most that a case can gain, known before it runs. It includes 0."""

    @abstractmethod
    def _unmeasured(self, case: str) -> Bounds:
        """What an unmeasured case counts as towards an accept, and towards a reject."""

    def restart(self, last: bool) -> None:
        super().restart(last)
        self._last, ranges = last, [self._range(case.id) for case in self.scope.cases]
        floors = [least for least, _ in ranges], [-most for _, most in ranges]
        self._for, self._against = (
            [Bet(side, self._quantity.width, self._reach, level) for level in levels.confidences]
            for side, levels in zip(floors, self._levels, strict=True)
        )

    def _counts(self, case: CaseEntry, result: CaseResult) -> bool:
        return self._gain(case.id, result) is not None

    def add(self, case: CaseEntry, result: CaseResult, errored: bool) -> None:
        super().add(case, result, errored)
        least, most = self._range(case.id)
        if (gain := self._gain(case.id, result)) is not None:
            worst = best = gain
        elif not self._last:
            worst, best = least, most
        else:
            worst, best = self._unmeasured(case.id) if result.cause else (0.0, 0.0)
            # The full run's accept must also hold with the epochs that were measured beside a gap.
            worst = min(worst, (result.repeats and self._gain(case.id, result.repeats[0])) or 0.0)
        for bet in self._for:
            bet.add(min(max(worst, least), most), least)
        for bet in self._against:
            bet.add(-min(max(best, least), most), -most)

    def upheld(self, error: float) -> bool:
        return all(map(Bet.shows, self._for, self._levels.accept.errors(error)))

    def refuted(self, error: float) -> bool:
        return all(map(Bet.shows, self._against, self._levels.reject.errors(error)))

    def contradicted(self, reached: Scope) -> bool:
        gains = (self._gain(case.id, result) for case, result in zip(reached.cases, reached.results, strict=True))
        return fsum(filter(None, gains)) < -1e-9


class MeanWatch(BettingWatch):
    """Watches the policy's `key`, which holds a mean to a `bound`. A reject counts an unmeasured case at its best."""

    def __init__(self, scope: Scope, quantity: Quantity, levels: StopLevels, key: str, bound: float) -> None:
        self._line, self._label = quantity.height(bound), f"{'over' if quantity.lower else 'under'} {key} {bound:g}"
        self._ends = min(-self._line, 0.0), max(quantity.width - self._line, 0.0)
        super().__init__(scope, quantity, levels, max(-self._ends[0], self._ends[1]))
        self.code, self.certain = quantity.criterion, self._line >= quantity.width
        self.may_refute &= self._line > 0
        if self.certain and scope.name == "all":
            self.obstacle = f"a {key} of {bound:g} needs every case"

    def _gain(self, case: str, result: CaseResult) -> float | None:
        return None if (height := self._quantity.of(result)) is None else height - self._line

    def _range(self, case: str) -> Bounds:
        return self._ends

    def _unmeasured(self, case: str) -> Bounds:
        return 0.0, self._ends[1]

    def upheld(self, error: float) -> bool:
        return (self._line <= 0 and not self.estimated) or super().upheld(error)

    def problem(self) -> str:
        return f"the first {count(self.seen, 'case')} show that the full run would be {self._label}"


class MarginWatch(BettingWatch):
    """Watches the change from a baseline whose results are all known.

    An accept counts an unmeasured case at its worst.
    """

    code, compared = "regression", True

    def __init__(self, scope: Scope, quantity: Quantity, levels: StopLevels, paired: PairedScope) -> None:
        self._margin, self._is_rate = paired.margin or 0.0, quantity is RATE_CHANGE
        self._before = {row.case.id: quantity.of(row.before) for row in paired.rows}
        self._worse, self._better = list[str](), 0
        super().__init__(scope, quantity, levels, quantity.width + self._margin)
        self.any_epoch = self._is_rate and not paired.reduces
        if self._before.keys() != self.members:
            self.obstacle, self.may_refute = "the baseline has other cases", False
        elif any(paired.is_unmeasured(row.before) for row in paired.rows):
            self.obstacle, self.may_refute = "the baseline did not measure every case", False

    def _gain(self, case: str, result: CaseResult) -> float | None:
        before, after = self._before.get(case), self._quantity.of(result)
        return None if before is None or after is None else after - before + self._margin

    def _range(self, case: str) -> Bounds:
        before, width = self._before.get(case), self._quantity.width
        fall = before if self._is_rate and before is not None else width
        return min(self._margin - fall, 0.0), 0.0 if before is None else width - before + self._margin

    def _unmeasured(self, case: str) -> Bounds:
        return self._range(case)[0], 0.0

    def restart(self, last: bool) -> None:
        super().restart(last)
        self._worse, self._better = [], 0

    def add(self, case: CaseEntry, result: CaseResult, errored: bool) -> None:
        super().add(case, result, errored)
        if (gain := self._gain(case.id, result)) is not None:
            self._worse += [case.id] * (gain < self._margin - 1e-9)
            self._better += gain > self._margin + 1e-9

    @property
    def blamed(self) -> tuple[str, ...]:
        return tuple(self._worse)

    def problem(self) -> str:
        seen = f"of the first {count(self.seen, 'case')}, {len(self._worse):,} regressed and {self._better:,} improved"
        margin = percent(self._margin) if self._is_rate else f"{self._margin:g}"
        return f"{seen}, so the full run would be worse by more than the margin of {margin}"
