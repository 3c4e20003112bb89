"""Scopes: one check over all cases or over one slice, with the limits that apply there."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress, count
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.policy.models import SliceRequirement
from inspect_verdict.decide.results import Subject
from inspect_verdict.decide.scorecard.cards import Column, Scorecard, folded_tag
from inspect_verdict.decide.scorecard.outcomes import CaseResult, Outcome


class Limits(Struct, frozen=True):
    """A check's limits in one scope, after inheritance and defaults."""

    min_pass_rate: float | None = None
    min_mean: float | None = None
    max_mean: float | None = None
    min: float | None = None
    max: float | None = None
    min_cases: int = 1
    min_coverage: float = 1.0
    min_source_groups: int = 1
    max_error_rate: float = 0.0
    critical: bool = False

    @classmethod
    def of(cls, column: Column, part: SliceRequirement | None, max_error_rate: float) -> "Limits":
        check = column.requirement
        tables = [vars(check), vars(part) if part else {}]
        stated = {key: table[key] for table in tables for key in cls.__struct_fields__ if table.get(key) is not None}
        # A logged metric is known only for all cases together.
        stated |= {"min": None, "max": None} if part and column.from_log else {}
        usual = 1.0 if column.required and not (check.bounds_mean or check.bounds_figure) else None
        return cls(**{"min_pass_rate": usual, "max_error_rate": max_error_rate, **stated})

    @property
    def bounds_mean(self) -> bool:
        return self.min_mean is not None or self.max_mean is not None

    @property
    def bounds_figure(self) -> bool:
        return self.min is not None or self.max is not None


@dataclass(frozen=True)
class Scope:
    """One check over all cases or over one slice.

    `unnamed` cases belong to the scope but have no name. Those `of_unknown_tags` never ran, and may belong to a slice.
    `errored` are the cases with an error on any required check, and `skipped` those that an early stop left out.
    """

    subject: Subject
    column: Column
    limits: Limits
    cases: Sequence[CaseEntry]
    results: Sequence[CaseResult]
    errored: Sequence[str]
    unnamed: int
    of_unknown_tags: int
    epochs: int
    skipped: Container[str]

    @property
    def check(self) -> str:
        return self.column.requirement.name

    @property
    def name(self) -> str:
        return self.subject.scope

    @cached_property
    def counts(self) -> Counter[CaseResult]:
        return Counter(self.results)

    def count(self, wanted: Callable[[CaseResult], bool]) -> int:
        return sum(times for result, times in self.counts.items() if wanted(result))

    @cached_property
    def outcomes(self) -> Counter[Outcome]:
        """How many cases came out each way. Those without a name are unmeasured."""
        outcomes = Counter({Outcome.UNMEASURED: self.unnamed})
        for result, times in self.counts.items():
            outcomes[result.outcome] += times
        return outcomes

    @property
    def size(self) -> int:
        """The cases that count, which are all but those that are not applicable."""
        return self.outcomes.total() - self.outcomes[Outcome.NOT_APPLICABLE]

    def is_unmeasured(self, result: CaseResult) -> bool:
        """Whether a case is unmeasured here. One failed epoch settles only a rate for which every epoch must pass."""
        needs_every_epoch = self.column.meaning.reduces or self.limits.bounds_mean or self.limits.bounds_figure
        return result.outcome is Outcome.UNMEASURED or (needs_every_epoch and bool(result.cause))

    @cached_property
    def unit(self) -> str:
        """The user's word for the independent units, which are cases unless they name their sources."""
        return "source" if any(map(attrgetter("source_id"), self.cases)) else "case"

    def where(self, wanted: Callable[[CaseResult], bool]) -> Iterable[CaseEntry]:
        chosen = {result for result in self.counts if wanted(result)}
        if len(chosen) == len(self.counts):
            return self.cases
        return compress(self.cases, map(chosen.__contains__, self.results)) if chosen else ()

    def ids(self, wanted: Callable[[CaseResult], bool]) -> tuple[str, ...]:
        return tuple(map(attrgetter("id"), self.where(wanted)))

    def failed(self) -> tuple[str, ...]:
        """The cases that failed, apart from any that a reducer lets pass in full."""
        return self.ids(lambda result: result.outcome is Outcome.FAILED and result.rate != 1)

    @cached_property
    def sources(self) -> Counter[tuple[float, float]]:
        """How many sources have each number of cases passed and cases measured."""
        return self.passes_among(Outcome.PASSED, Outcome.FAILED, Outcome.SCORED)

    def passes_among(self, *counted: Outcome) -> Counter[tuple[float, float]]:
        """Count sources as `sources` does, over the cases with these outcomes. All but the failed count as passed."""
        sizes = Counter(map(attrgetter("source"), self.where(lambda result: result.outcome in counted)))
        failures = Counter(map(attrgetter("source"), self.where(lambda result: result.outcome is Outcome.FAILED)))
        # Most sources have no failure, so those that do are moved out of a count of sizes alone.
        sources = Counter[tuple[float, float]]({(size, size): times for size, times in Counter(sizes.values()).items()})
        failing = Counter(zip(failures.values(), map(sizes.__getitem__, failures), strict=True))
        for (failed, size), times in failing.items():
            sources[size, size] -= times
            sources[size - failed, size] += times
        return +sources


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


def scopes_of(card: Scorecard, columns: Sequence[Column] | None = None) -> list[Scope]:
    """Each required check, or each of `columns`, over all cases and then over each slice."""
    slices, epochs = card.policy.slices, card.run.info.epochs
    skipped = card.run.info.stop.skipped if card.run.info.stop else {}
    errored: set[int] = set()
    for column in card.columns:
        errored.update(compress(count(), map(attrgetter("errored"), column.results)))
    members = _members(card.cases, [part.tag for part in slices])
    never_ran = card.unnamed + sum(not case.digest for case in card.cases) if slices else 0

    def scope(column: Column, part: SliceRequirement | None) -> Scope:
        subject = replace(card.subject, check=column.requirement.name, scope=f"tag:{part.tag}" if part else "all")
        limits = Limits.of(column, part, card.policy.max_error_rate)
        if part is None:
            broken = [card.cases[index].id for index in sorted(errored)]
            return Scope(subject, column, limits, card.cases, column.results, broken, card.unnamed, 0, epochs, skipped)
        chosen = members[part.tag]
        cases, results = [card.cases[i] for i in chosen], [column.results[i] for i in chosen]
        broken = [card.cases[index].id for index in chosen if index in errored]
        unknown = never_ran - sum(not case.digest for case in cases)
        return Scope(subject, column, limits, cases, results, broken, 0, unknown, epochs, skipped)

    return [
        scope(column, part) for column in (card.columns if columns is None else columns) for part in (None, *slices)
    ]
