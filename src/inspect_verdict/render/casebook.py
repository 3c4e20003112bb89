"""Every case of a decision, blocking ones first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from inspect_verdict.base import natural
from inspect_verdict.decide import EXPLANATIONS, CaseResult, Cause, Finding, FindingKind, Outcome, Scorecard, unmeasured
from inspect_verdict.render.marks import FAILED, ORDER, OUTCOMES, UNMEASURED, Mark
from inspect_verdict.render.sheets import RunCases, Side, worst


class CheckState(Struct, frozen=True, cache_hash=True):
    """How a case came out on one check. `cause` says why it was not measured."""

    name: str
    mark: Mark
    note: str
    cause: str = ""


class Group(Struct, frozen=True, cache_hash=True):
    """All that a list shows of a case, apart from its id. Cases that came out alike share one.

    `run` is a place among the casebook's lanes, and `findings` are places among the outline's. `words` name the
    filters that show the case.
    """

    run: int
    mark: Mark
    words: tuple[str, ...]
    checks: tuple[CheckState, ...]
    tags: tuple[str, ...]
    findings: tuple[int, ...]
    blocking: bool
    ran: bool


class Entry(Struct, frozen=True, gc=False):
    """A case, with its id in each run that has it."""

    id: str
    group: Group
    candidate: str | None
    baseline: str | None = None


class Lane(NamedTuple):
    """Where one run's cases are read. `unnamed` counts those that cannot be listed.

    `name` is the least that tells the run from the others, and `mark` is its own decision, if one was made.
    """

    title: str
    name: str
    mark: Mark | None
    unnamed: int
    candidate: RunCases
    baseline: RunCases | None = None


class Sheet(NamedTuple):
    """A case in full: the candidate's side and then the baseline's, as far as each ran it."""

    entry: Entry
    sides: Sequence[Side]


class Casebook:
    def __init__(self, lanes: Sequence[Lane], cases: Iterable[Entry]) -> None:
        rank = cache(lambda group: (not group.blocking, ORDER.index(group.mark)))
        self.lanes = lanes
        self.cases = sorted(cases, key=lambda case: (rank(case.group), case.group.run, natural(case.id)))
        self.blocking = sum(case.group.blocking for case in self.cases)

    def sheets(self, places: Iterable[int]) -> dict[int, Sheet]:
        """Those of the cases at `places` that ran, in that order. Each log is opened once."""
        chosen = {place: self.cases[place] for place in places}
        sides: dict[int, list[Side]] = defaultdict(list)
        lanes: dict[int, dict[int, Entry]] = defaultdict(dict)
        for place, case in chosen.items():
            lanes[case.group.run][place] = case
        for number, own in lanes.items():
            lane = self.lanes[number]
            for role in ("candidate", "baseline"):
                if source := getattr(lane, role):
                    read = source.sides(getattr(case, role) for case in own.values())
                    for place, case in own.items():
                        if side := read.get(getattr(case, role)):
                            sides[place].append(side.explaining(case.group.mark))
        return {place: Sheet(case, sides[place]) for place, case in chosen.items() if sides[place]}


class Naming:
    """Which findings list which cases."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.findings = findings
        self._places: dict[str | None, list[int]] = defaultdict(list)
        for place, finding in enumerate(findings):
            self._places[finding.run].append(place)

    def of(self, run: str, baseline: bool = False) -> dict[str, tuple[int, ...]]:
        """For each case that a run's findings list, the places of those findings. Some list the baseline's ids."""
        places: dict[str, tuple[int, ...]] = {}
        for place in sorted([*self._places[None], *self._places[run]]):
            finding = self.findings[place]
            for case in finding.cases if finding.of_baseline == baseline else ():
                places[case] = (*places.get(case, ()), place)
        return places


def blocks(findings: Sequence[Finding], places: Iterable[int]) -> bool:
    return any(findings[place].kind is not FindingKind.NOTE for place in places)


def gated_cases(number: int, card: Scorecard, naming: Naming) -> Iterator[Entry]:
    findings, named = naming.findings, naming.of(card.run.info.id)
    graded = [
        c.requirement.bounds_mean or c.requirement.bounds_figure or c.requirement.pass_at is not None
        for c in card.columns
    ]

    @cache
    def group(results: tuple[CaseResult, ...], tags: tuple[str, ...], places: tuple[int, ...], ran: bool) -> Group:
        checks = tuple(
            CheckState(
                column.requirement.name, OUTCOMES[reading.outcome], reading_note(reading, scored), cause_of(reading)
            )
            for column, reading, scored in zip(card.columns, results, graded, strict=True)
        )
        marks = [OUTCOMES[worst(results).outcome]]
        if marks[0] == FAILED and any(check.mark == UNMEASURED for check in checks):
            # It is listed as what makes it block: a failure that the policy allows is beside the point.
            kinds = {findings[place].kind for place in places}
            marks = (
                [UNMEASURED, FAILED] if kinds - {FindingKind.NOTE} == {FindingKind.EVIDENCE} else [FAILED, UNMEASURED]
            )
        return Group(
            number, marks[0], tuple(mark.word for mark in marks), checks, tags, places, blocks(findings, places), ran
        )

    for index, case in enumerate(card.cases):
        results = tuple([column.results[index] for column in card.columns])
        yield Entry(case.id, group(results, case.tags, named.get(case.id, ()), case.id in card.attempts), case.id)
    outside = (unmeasured(Cause.OTHER_CASE),) * len(card.columns)
    yield from (Entry(name, group(outside, (), named.get(name, ()), True), name) for name in card.unexpected)


def cause_of(reading: CaseResult) -> str:
    """Why an unmeasured case was not measured. Any other has no cause."""
    return EXPLANATIONS[reading.cause].label if reading.cause and reading.outcome is Outcome.UNMEASURED else ""


def reading_note(reading: CaseResult, scored: bool) -> str:
    epochs = reading.epochs_passed + reading.epochs_failed
    notes = [EXPLANATIONS[reading.cause].label] if reading.cause else []
    notes = [f"partly unmeasured ({note})" for note in notes] if reading.outcome is Outcome.FAILED else notes
    notes += ["waived"] * reading.waived
    notes += [f"{reading.epochs_passed} of {epochs} epochs passed"] if epochs > 1 else []
    notes += [f"score {reading.value:.4g}"] if scored and reading.value is not None else []
    return ", ".join(notes)
