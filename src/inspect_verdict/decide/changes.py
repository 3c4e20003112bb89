"""How one check changed over one scope."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from typing import Literal, NamedTuple

from msgspec import Struct

from inspect_verdict.cases.case import CaseEntry
from inspect_verdict.decide.measure import Thresholds, totals_by_source
from inspect_verdict.decide.outcomes import Outcome, Reading
from inspect_verdict.decide.summary import Repeats
from inspect_verdict.stats.bounds import Bounds, Sources, average, mean_bounds
from inspect_verdict.stats.paired import (
    Flips,
    change_bounds,
    detectable_change,
    mean_change_p,
    net_changes,
    sign_flip_p,
)

_MEASURED = (Outcome.PASSED, Outcome.FAILED)


class CasePair(Struct, frozen=True, gc=False):
    """One case's id in each run. They differ when it paired by content alone."""

    baseline: str
    candidate: str


class Change(Struct, frozen=True, kw_only=True):
    """A pass rate or a mean score, over the paired cases. An incomparable check has no `delta` or what follows it.

    `interval` holds the one-sided lower and upper bounds on `delta`. `detectable` is roughly the least change that the
    two-sided `test` would have found four times in five.
    """

    baseline: float | None = None
    candidate: float | None = None
    delta: float | None = None
    interval: Bounds | None = None
    p_value: float | None = None
    test: Literal["mcnemar", "sign_flip", "paired_t"] | None = None
    detectable: float | None = None


class CheckChange(Change, frozen=True, kw_only=True):
    """One check over all cases or over one tag. `run` is the candidate's.

    `measure` is "mean" for a graded score with no pass mark: a case then regressed if its score fell. Where it has
    one, `mean` gives the change in the score beside that in the pass rate. `margin` is set where one was applied.
    `p_adjusted` allows for having looked at every check, or at every check and tag.
    """

    run: str
    baseline_run: str
    check: str
    scope: str
    comparable: bool
    measure: Literal["pass_rate", "mean"]
    paired: int
    regressed: int
    improved: int
    unmeasured: int
    not_applicable: int
    sources: int
    p_adjusted: float | None = None
    margin: float | None
    mean: Change | None
    baseline_repeats: Repeats | None = None
    candidate_repeats: Repeats | None = None
    regressed_cases: tuple[CasePair, ...]
    improved_cases: tuple[CasePair, ...]


class Row(NamedTuple):
    """One case in both runs. `case` is the candidate's, unless only the baseline ran it."""

    case: CaseEntry
    baseline_id: str
    before: Reading
    after: Reading


class Grades(NamedTuple):
    """A graded check. `width` is the most that a score could move; `marked` says that scores also pass or fail."""

    width: float
    marked: bool


@dataclass(frozen=True)
class PairedScope:
    """One check over all cases or over one tag. `required` scopes decide; `unnamed` cases ran in neither run."""

    run: str
    baseline_run: str
    check: str
    name: str
    required: bool
    comparable: bool
    limits: Thresholds
    margin: float | None
    grades: Grades | None
    rows: Sequence[Row]
    unnamed: int

    @property
    def marked(self) -> bool:
        return self.grades is None or self.grades.marked

    @property
    def claims_rate(self) -> bool:
        return self.marked and (self.grades is None or self.limits.min_pass_rate is not None)

    @property
    def claims_mean(self) -> bool:
        return self.grades is not None and (not self.marked or self.limits.min_mean is not None)

    @property
    def claims(self) -> int:
        return self.claims_rate + self.claims_mean if self.comparable and self.margin is not None else 0

    def lacks(self, reading: Reading) -> bool:
        """A mean needs every epoch of a case, where one failed epoch settles a pass rate."""
        return reading.cause is not None if self.claims_mean else reading.outcome is Outcome.UNMEASURED

    @cached_property
    def missing(self) -> list[Row]:
        lacks = self.lacks
        return [r for r in self.rows if (r.before.cause or r.after.cause) and (lacks(r.before) or lacks(r.after))]

    @cached_property
    def paired(self) -> list[Row]:
        if not self.marked:
            return self.scored
        return [row for row in self.rows if row.before.outcome in _MEASURED and row.after.outcome in _MEASURED]

    @cached_property
    def scored(self) -> list[Row]:
        return [row for row in self.rows if row.before.value is not None and row.after.value is not None]

    @cached_property
    def moved(self) -> tuple[list[Row], list[Row]]:
        """The cases that regressed, and those that improved."""
        if not self.marked:
            return sorted((r for r in self.paired if _rise(r) < 0), key=_rise), [r for r in self.paired if _rise(r) > 0]
        flipped = [row for row in self.paired if row.before.outcome is not row.after.outcome]
        fell = [row for row in flipped if row.after.outcome is Outcome.FAILED]
        return fell, [row for row in flipped if row.after.outcome is Outcome.PASSED]

    @cached_property
    def flips(self) -> Flips:
        return _flips(self.paired, self.moved[1], self.moved[0])

    @cached_property
    def rises(self) -> Sources:
        return totals_by_source((row.case.source, _rise(row)) for row in self.scored)

    def worst_flips(self, hidden: int) -> Flips:
        """The flips if every unmeasured case, and `hidden` more, came out as badly as it could."""
        open_ = [row for row in self.missing if Outcome.UNMEASURED in (row.before.outcome, row.after.outcome)]
        lost = [r for r in open_ if r.before.outcome is not Outcome.FAILED and r.after.outcome is not Outcome.PASSED]
        flips = _flips([*self.paired, *open_], self.moved[1], [*self.moved[0], *lost])
        return flips + Counter({(0, 1, 1): hidden})

    def worst_rises(self, hidden: int) -> Sources:
        fall = -self.grades.width if self.grades else 0.0
        scored = [(row.case.source, _rise(row)) for row in self.scored]
        rises = totals_by_source([*scored, *((row.case.source, fall) for row in self.missing)])
        return rises + Counter({(fall, 1.0): hidden})

    def rise_bounds(self, rises: Sources, confidence: float) -> Bounds:
        width = self.grades.width if self.grades else 1.0
        return mean_bounds(rises, confidence, (-width, width))

    def change(self, confidence: float) -> CheckChange:
        mean = self._mean_change(confidence) if self.grades else None
        main = self._rate_change(confidence) if self.marked or mean is None else mean
        regressed, improved = (tuple(CasePair(row.baseline_id, row.case.id) for row in rows) for rows in self.moved)
        unmeasured = sum(
            not self.marked or Outcome.UNMEASURED in (row.before.outcome, row.after.outcome) for row in self.missing
        )
        return CheckChange(
            **{name: getattr(main, name) for name in Change.__struct_fields__},
            run=self.run,
            baseline_run=self.baseline_run,
            check=self.check,
            scope=self.name,
            comparable=self.comparable,
            measure="pass_rate" if self.marked else "mean",
            paired=len(self.paired),
            regressed=len(regressed),
            improved=len(improved),
            unmeasured=unmeasured + self.unnamed,
            not_applicable=len(self.rows) - len(self.paired) - unmeasured,
            sources=round(sum((self.flips if self.marked else self.rises).values())),
            margin=self.margin,
            mean=mean if self.marked else None,
            regressed_cases=regressed,
            improved_cases=improved,
        )

    def _rate_change(self, confidence: float) -> Change:
        if not self.paired:
            return Change()
        passed, net = sum(r.before.outcome is Outcome.PASSED for r in self.paired), net_changes(self.flips)
        before, after = passed / len(self.paired), (passed + len(self.moved[1]) - len(self.moved[0])) / len(self.paired)
        if not self.comparable:
            return Change(baseline=before, candidate=after)
        return Change(
            baseline=before,
            candidate=after,
            delta=average(net),
            interval=change_bounds(self.flips, confidence),
            p_value=sign_flip_p(net),
            test="sign_flip" if any(size > 1 for _, size in net) else "mcnemar",
            detectable=detectable_change(net, confidence, 1.0),
        )

    def _mean_change(self, confidence: float) -> Change:
        if not self.scored:
            return Change()
        before = fsum(row.before.value or 0.0 for row in self.scored) / len(self.scored)
        after = fsum(row.after.value or 0.0 for row in self.scored) / len(self.scored)
        if not self.comparable:
            return Change(baseline=before, candidate=after)
        return Change(
            baseline=before,
            candidate=after,
            delta=average(self.rises),
            interval=self.rise_bounds(self.rises, confidence),
            p_value=mean_change_p(self.rises),
            test="paired_t",
            detectable=detectable_change(self.rises, confidence, 0.0) or None,
        )


def _rise(row: Row) -> float:
    before, after = row.before.value or 0.0, row.after.value or 0.0
    # Means over epochs can differ in their last digit alone.
    return after - before if abs(after - before) > 1e-12 * abs(before) else 0.0


def _flips(paired: Iterable[Row], improved: Iterable[Row], regressed: Iterable[Row]) -> Counter[tuple[int, int, int]]:
    sizes, ups, downs = (Counter(row.case.source for row in rows) for rows in (paired, improved, regressed))
    return Counter((ups.get(source, 0), downs.get(source, 0), size) for source, size in sizes.items())
