"""One check on the cases of two runs, each case beside its partner."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.results import Subject
from inspect_verdict.decide.scorecard.cards import Column
from inspect_verdict.decide.scorecard.outcomes import CaseResult, Outcome
from inspect_verdict.decide.scorecard.scopes import Limits


class PairedCase(NamedTuple):
    """One case in both runs. `case` is the candidate's, unless only the baseline ran it."""

    case: CaseEntry
    baseline_id: str
    before: CaseResult
    after: CaseResult


class Grades(NamedTuple):
    """How a check is graded. `width` is the most that a score could move."""

    width: float
    has_pass_mark: bool


@dataclass(frozen=True)
class PairedScope:
    """One check over all cases or over one tag. `required` scopes decide; `unnamed` cases ran in neither run."""

    subject: Subject
    before: Column
    after: Column
    required: bool
    comparable: bool
    limits: Limits
    margin: float | None
    grades: Grades | None
    rows: Sequence[PairedCase]
    unnamed: int

    @property
    def check(self) -> str:
        return self.subject.check or ""

    @property
    def name(self) -> str:
        return self.subject.scope

    @property
    def has_pass_mark(self) -> bool:
        return self.grades is None or self.grades.has_pass_mark

    @property
    def reduces(self) -> bool:
        return self.after.meaning.reduces

    @property
    def lower(self) -> bool:
        """Whether a rise in the score is a regression."""
        return self.after.meaning.better == "lower"

    @property
    def names_figure(self) -> bool:
        return self.limits.bounds_figure or self.after.requirement.metric is not None

    @property
    def means_figure(self) -> bool:
        """Whether the check's metric counts. A headline's does, unless the policy names another figure."""
        wanted, meaning = self.after.requirement, self.after.meaning
        other = wanted.min_pass_rate is not None or wanted.bounds_mean or wanted.pass_at is not None or wanted.critical
        return self.names_figure or (
            self.name == "all" and meaning.is_headline and bool(meaning.figure_better) and not other
        )

    @property
    def names_logged(self) -> bool:
        """Whether the policy asks for a metric that is read from the log."""
        return self._from_log and self.names_figure

    @property
    def compares_logged(self) -> bool:
        """Whether the plain difference of a logged metric counts."""
        return self._from_log and self.means_figure

    @property
    def _from_log(self) -> bool:
        return self.name == "all" and (self.before.from_log or self.after.from_log)

    @property
    def compares_rate(self) -> bool:
        if self.names_logged and self.after.requirement.min_pass_rate is None:
            return False
        return self.has_pass_mark and (self.limits.min_pass_rate is not None or not self.compares_mean)

    @property
    def compares_mean(self) -> bool:
        if self.grades is None or self.limits.bounds_mean:
            return self.grades is not None
        own_figure = self.limits.bounds_figure and not self.after.meaning.is_judge
        return (
            not self.after.from_log and own_figure if self.after.requirement.bounds_figure else not self.has_pass_mark
        )

    @property
    def compares_cases(self) -> bool:
        """Whether one regressed case counts where there is no margin. It does unless only a logged metric is gated."""
        gates_cases = self.limits.min_pass_rate is not None or self.limits.bounds_mean
        return not self.names_logged or (self.has_pass_mark and gates_cases)

    @property
    def margins(self) -> int:
        """How many of its changes are held to a margin with confidence."""
        return self.compares_rate + self.compares_mean if self.comparable and self.margin is not None else 0

    def is_unmeasured(self, result: CaseResult) -> bool:
        """Whether a case is unmeasured here. One failed epoch settles only a rate for which every epoch must pass."""
        needs_every_epoch = self.compares_mean or self.reduces or self.compares_logged
        return result.cause is not None if needs_every_epoch else result.outcome is Outcome.UNMEASURED

    @cached_property
    def missing(self) -> list[PairedCase]:
        gaps = (row for row in self.rows if row.before.cause or row.after.cause)
        return [row for row in gaps if self.is_unmeasured(row.before) or self.is_unmeasured(row.after)]

    @cached_property
    def paired(self) -> list[PairedCase]:
        if self.has_pass_mark:
            return [row for row in self.rows if row.before.rate is not None and row.after.rate is not None]
        unused = (Outcome.UNMEASURED, Outcome.NOT_APPLICABLE)
        return [
            r
            for r in self.rows
            if not (r.before.cause or r.after.cause or r.before.outcome in unused or r.after.outcome in unused)
        ]

    @cached_property
    def scored(self) -> list[PairedCase]:
        return [row for row in self.rows if row.before.value is not None and row.after.value is not None]

    @cached_property
    def moved(self) -> tuple[list[PairedCase], list[PairedCase]]:
        """The cases that regressed, worst first, and those that improved."""

        def gain(row: PairedCase) -> float:
            by_score = -rise(row) if self.lower else rise(row)
            if not self.has_pass_mark:
                return by_score
            return rate_rise(row) or (by_score if self.reduces and self.compares_mean else 0.0)

        changed = [row for row in self.paired if row.before is not row.after and gain(row)]
        return sorted((row for row in changed if gain(row) < 0), key=gain), [row for row in changed if gain(row) > 0]


def rise(row: PairedCase) -> float:
    """How far a case's score went up."""
    return _difference(row.before.value, row.after.value)


def rate_rise(row: PairedCase) -> float:
    """How far a case's share of the pass rate went up."""
    return _difference(row.before.rate, row.after.rate)


def _difference(before: float | None, after: float | None) -> float:
    # Means over epochs can differ in their last digit alone.
    return 0.0 if before is None or after is None or abs(after - before) <= 1e-12 * abs(before) else after - before
