"""Counting one check over one scope."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress, count
from math import fsum
from operator import attrgetter

from msgspec import Struct

from inspect_verdict.cases.case import CaseEntry
from inspect_verdict.decide.outcomes import Cause, Outcome, Reading, sets_pass_rate
from inspect_verdict.decide.policy import AcceptancePolicy, CheckRequirement, SliceRequirement
from inspect_verdict.decide.summary import Repeats
from inspect_verdict.decide.tally import Column, Tally
from inspect_verdict.stats.bounds import Bounds, Sources, mean_bounds, rate_bounds, typical_size

SHOWN_CONFIDENCE = 0.95


class Measurement(Struct, frozen=True, kw_only=True):
    """`cases` is passed + failed + unmeasured; permitted not-applicable cases are outside it.

    `interval` holds the one-sided lower and upper bounds on the pass rate, each at `confidence`, and `mean_interval`
    those on a mean that is gated. `min_pass_rate` and `min_mean` are the thresholds that applied. Where a check has
    `corrected_rate`, `min_pass_rate` applies to `corrected_pass_rate`, and `pass_rate` stays the judge's own.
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
    confidence: float
    mean_interval: Bounds | None
    repeats: Repeats | None
    corrected_pass_rate: float | None = None
    corrected_interval: Bounds | None = None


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
    epochs: int
    confidence: float

    @cached_property
    def counts(self) -> Counter[Reading]:
        return Counter(self.readings)

    def count(self, wanted: Callable[[Reading], bool]) -> int:
        return sum(times for reading, times in self.counts.items() if wanted(reading))

    def ids(self, wanted: Callable[[Reading], bool]) -> tuple[str, ...]:
        return tuple(map(attrgetter("id"), self._where(wanted)))

    def _where(self, wanted: Callable[[Reading], bool]) -> Iterable[CaseEntry]:
        chosen = {reading for reading in self.counts if wanted(reading)}
        if len(chosen) == len(self.counts):
            return self.cases
        return compress(self.cases, map(chosen.__contains__, self.readings)) if chosen else ()

    @cached_property
    def sources(self) -> Sources:
        return self._passes(Outcome.PASSED, Outcome.FAILED)

    def _passes(self, *counted: Outcome) -> Counter[tuple[float, float]]:
        """Most sources have no failure, so those that do are moved out of a count of sizes alone."""
        sizes = Counter(map(attrgetter("source"), self._where(lambda reading: reading.outcome in counted)))
        failures = Counter(map(attrgetter("source"), self._where(lambda reading: reading.outcome is Outcome.FAILED)))
        sources = Counter[tuple[float, float]]({(size, size): times for size, times in Counter(sizes.values()).items()})
        for (failed, size), times in Counter(
            zip(failures.values(), map(sizes.__getitem__, failures), strict=True)
        ).items():
            sources[size, size] -= times
            sources[size - failed, size] += times
        return +sources

    def best_sources(self) -> Sources:
        """The sources if every unmeasured case passed. Cases without a name come in sources of the typical size."""
        sources: dict[tuple[float, float], float] = dict(
            self._passes(Outcome.PASSED, Outcome.FAILED, Outcome.UNMEASURED)
        )
        if unknown := self.unnamed + self.unplaced:
            size = typical_size(self.sources)
            sources[size, size] = sources.get((size, size), 0) + unknown / size
        return sources

    @cached_property
    def scores(self) -> Sources:
        pairs = zip(self.cases, self.readings, strict=True)
        return totals_by_source((case.source, reading.value) for case, reading in pairs if reading.value is not None)

    def score_bounds(self, scores: Sources, confidence: float) -> Bounds:
        return mean_bounds(scores, confidence, self._scale)

    @cached_property
    def _scale(self) -> Bounds:
        """From 0 to 1. No log states a scale, so an end that scores overstep is put twice as far out as they go."""
        values = [reading.value for reading in self.counts if reading.value is not None]
        return min(2 * min(values), 0.0), 2 * max(values) if max(values) > 1 else 1.0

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
            sources=round(sum(self.sources.values())),
            pass_rate=passed / (passed + failed) if passed + failed else None,
            interval=rate_bounds(self.sources, self.confidence) if passed + failed else None,
            mean=fsum(value * times for value, times in values) / valued if valued else None,
            min_pass_rate=self.limits.min_pass_rate,
            min_mean=self.limits.min_mean,
            confidence=self.confidence,
            mean_interval=self.score_bounds(self.scores, self.confidence)
            if valued and self.limits.min_mean is not None
            else None,
            repeats=Repeats.of(self.cases, self.readings, self.epochs),
        )


def totals_by_source(values: Iterable[tuple[str, float]]) -> Counter[tuple[float, float]]:
    """From each case's source and value, how many sources have each total and size."""
    totals: dict[str, float] = defaultdict(float)
    sizes: dict[str, int] = defaultdict(int)
    for source, value in values:
        totals[source] += value
        sizes[source] += 1
    return Counter(zip(totals.values(), sizes.values(), strict=True))


def folded_tag(tag: str) -> str:
    """What a slice matches by. People type tags, so letter case and outer spaces do not count."""
    return tag.strip().casefold()


def _members(cases: Sequence[CaseEntry], tags: Sequence[str]) -> dict[str, list[int]]:
    """The index of every case with each tag."""
    found: dict[str, list[int]] = {folded_tag(tag): [] for tag in tags}

    @cache
    def lists(own: tuple[str, ...]) -> list[list[int]]:
        return [found[tag] for tag in {folded_tag(tag) for tag in own} if tag in found]

    for index, case in enumerate(cases if tags else ()):
        for members in lists(case.tags):
            members.append(index)
    return {tag: found[folded_tag(tag)] for tag in tags}


def scopes(tally: Tally, policy: AcceptancePolicy) -> list[Scope]:
    """Each required check over all cases, then over each slice."""
    slices, tail = policy.slices, (tally.run.info.epochs, policy.confidence or SHOWN_CONFIDENCE)
    errored: set[int] = set()
    for column in tally.columns:
        errored.update(compress(count(), map(attrgetter("errored"), column.readings)))
    members = _members(tally.cases, [part.tag for part in slices])
    unplaced = tally.unnamed + sum(not case.digest for case in tally.cases) if slices else 0

    def scope(column: Column, part: SliceRequirement | None) -> Scope:
        head = (tally.run.info.id, column.requirement.name)
        limits = Thresholds.of(column.requirement, part, policy.max_error_rate)
        if part is None:
            broken = [tally.cases[index].id for index in sorted(errored)]
            return Scope(*head, "all", limits, tally.cases, column.readings, broken, tally.unnamed, 0, *tail)
        chosen = members[part.tag]
        cases, readings = [tally.cases[i] for i in chosen], [column.readings[i] for i in chosen]
        broken = [tally.cases[index].id for index in chosen if index in errored]
        unknown = unplaced - sum(not case.digest for case in cases)
        return Scope(*head, f"tag:{part.tag}", limits, cases, readings, broken, 0, unknown, *tail)

    return [scope(column, part) for column in tally.columns for part in (None, *slices)]
