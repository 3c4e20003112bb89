"""Counting one check over one scope."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum

from msgspec import Struct

from inspect_verdict.cases.case import CaseEntry
from inspect_verdict.decide.outcomes import Cause, Outcome, Reading, sets_pass_rate
from inspect_verdict.decide.policy import CheckRequirement, SliceRequirement
from inspect_verdict.decide.tally import Column, Tally
from inspect_verdict.stats.bounds import Sources, rate_bounds

SHOWN_CONFIDENCE = 0.95


class Measurement(Struct, frozen=True, kw_only=True):
    """`cases` is passed + failed + unmeasured; permitted not-applicable cases are outside it.

    `interval` holds the one-sided lower and upper bounds on the pass rate. `min_pass_rate` and `min_mean` are the
    thresholds that applied.
    """

    run: str
    check: str
    scope: str
    cases: int
    passed: int
    failed: int
    unmeasured: int
    not_applicable: int
    errored: int
    causes: dict[Cause, int]
    sources: int
    pass_rate: float | None
    interval: tuple[float, float] | None
    mean: float | None
    min_pass_rate: float | None
    min_mean: float | None


class Thresholds(Struct, frozen=True):
    """A check's limits in one scope, after inheritance and defaults."""

    min_pass_rate: float | None
    min_mean: float | None
    min_cases: int
    min_coverage: float
    min_source_groups: int
    max_error_rate: float
    critical: bool

    @classmethod
    def of(cls, check: CheckRequirement, part: SliceRequirement | None, max_error_rate: float) -> "Thresholds":
        def first(key: str, default: object) -> object:
            return next((value for own in (part, check) if (value := getattr(own, key, None)) is not None), default)

        defaults = (1.0 if sets_pass_rate(check) else None, None, 1, 1.0, 1, max_error_rate, False)
        return cls(*map(first, cls.__struct_fields__, defaults))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Scope:
    """One check over all cases or over one slice.

    `unnamed` cases belong to the scope but have no name. `unplaced` ones never ran and have unknown tags, so they may
    belong to a slice. `errored` are the cases with an error on any required check.
    """

    run: str
    check: str
    name: str
    limits: Thresholds
    cases: Sequence[CaseEntry]
    readings: Sequence[Reading]
    errored: Sequence[str]
    unnamed: int
    unplaced: int

    @cached_property
    def counts(self) -> Counter[Reading]:
        return Counter(self.readings)

    def count(self, wanted: Callable[[Reading], bool]) -> int:
        return sum(times for reading, times in self.counts.items() if wanted(reading))

    def ids(self, wanted: Callable[[Reading], bool]) -> tuple[str, ...]:
        chosen = {reading for reading in self.counts if wanted(reading)}
        pairs = zip(self.cases, self.readings, strict=True) if chosen else ()
        return tuple(case.id for case, reading in pairs if reading in chosen)

    @cached_property
    def sources(self) -> Sources:
        sizes: Counter[str] = Counter()
        passes: Counter[str] = Counter()
        for case, reading in zip(self.cases, self.readings, strict=True):
            if reading.outcome is Outcome.PASSED or reading.outcome is Outcome.FAILED:
                sizes[case.source] += 1
                passes[case.source] += reading.outcome is Outcome.PASSED
        return Counter((passes[source], size) for source, size in sizes.items())

    @cached_property
    def measurement(self) -> Measurement:
        passed, failed, missing, not_applicable = (self.count(lambda r: r.outcome is kind) for kind in Outcome)  # noqa: B023
        causes = Counter({Cause.NOT_RUN: self.unnamed})
        for reading, times in self.counts.items():
            if reading.outcome is Outcome.UNMEASURED and reading.cause:
                causes[reading.cause] += times
        values = [(reading.value, times) for reading, times in self.counts.items() if reading.value is not None]
        valued = sum(times for _, times in values)
        return Measurement(
            run=self.run,
            check=self.check,
            scope=self.name,
            cases=passed + failed + missing + self.unnamed,
            passed=passed,
            failed=failed,
            unmeasured=missing + self.unnamed,
            not_applicable=not_applicable,
            errored=len(self.errored),
            causes={cause: causes[cause] for cause in Cause if causes[cause]},
            sources=sum(self.sources.values()),
            pass_rate=passed / (passed + failed) if passed + failed else None,
            interval=rate_bounds(self.sources, SHOWN_CONFIDENCE) if passed + failed else None,
            mean=fsum(value * times for value, times in values) / valued if valued else None,
            min_pass_rate=self.limits.min_pass_rate,
            min_mean=self.limits.min_mean,
        )


def scopes(tally: Tally, slices: Sequence[SliceRequirement], max_error_rate: float) -> list[Scope]:
    """Each required check over all cases, then over each slice."""
    errored = {index for column in tally.columns for index, reading in enumerate(column.readings) if reading.errored}
    members = {part.tag: [i for i, case in enumerate(tally.cases) if part.tag in case.tags] for part in slices}
    unplaced = tally.unnamed + sum(not case.digest for case in tally.cases) if slices else 0

    def scope(column: Column, part: SliceRequirement | None) -> Scope:
        head = (tally.run.info.id, column.requirement.name)
        limits = Thresholds.of(column.requirement, part, max_error_rate)
        if part is None:
            broken = [tally.cases[index].id for index in sorted(errored)]
            return Scope(*head, "all", limits, tally.cases, column.readings, broken, tally.unnamed, 0)
        chosen = members[part.tag]
        cases, readings = [tally.cases[i] for i in chosen], [column.readings[i] for i in chosen]
        broken = [tally.cases[index].id for index in chosen if index in errored]
        unknown = unplaced - sum(not case.digest for case in cases)
        return Scope(*head, f"tag:{part.tag}", limits, cases, readings, broken, 0, unknown)

    return [scope(column, part) for column in tally.columns for part in (None, *slices)]
