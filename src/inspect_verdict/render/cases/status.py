"""How each case of a gated run came out, and which findings name it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from msgspec import Struct

from inspect_verdict.decide import (
    EXPLANATIONS,
    CaseResult,
    Cause,
    Column,
    Finding,
    FindingKind,
    Outcome,
    Scorecard,
    unmeasured,
)
from inspect_verdict.render.badges import FAILED, OUTCOMES, UNMEASURED, WAIVED, Badge
from inspect_verdict.render.cases.details import worst


class CheckStatus(Struct, frozen=True, cache_hash=True):
    """How a case came out on one check. `cause` says why it was not measured, if it was not."""

    name: str
    badge: Badge
    note: str
    cause: str = ""


class CaseStatus(Struct, frozen=True, cache_hash=True):
    """How a case came out: all that a list shows of it, apart from its id. Cases that came out alike share one.

    `run` is a place among the list's runs, and `findings` are places among the result's. `words` name the
    filters that show the case.
    """

    run: int
    badge: Badge
    words: tuple[str, ...]
    checks: tuple[CheckStatus, ...]
    tags: tuple[str, ...]
    findings: tuple[int, ...]
    blocking: bool
    ran: bool


class ListedCase(Struct, frozen=True, gc=False):
    """A case, with its id in each run that has it."""

    id: str
    status: CaseStatus
    candidate: str | None
    baseline: str | None = None


class FindingIndex:
    """A result's findings, looked up by the cases that they list."""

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

    def blocks(self, places: Iterable[int]) -> bool:
        """Whether any of the findings at `places` stands in the way of an accept."""
        return any(self.findings[place].kind is not FindingKind.NOTE for place in places)


def gated_cases(run: int, card: Scorecard, index: FindingIndex) -> Iterator[ListedCase]:
    """The cases of the gated run that has the place `run` in the list."""
    named = index.of(card.run.info.id)

    @cache
    def status(
        results: tuple[CaseResult, ...], tags: tuple[str, ...], places: tuple[int, ...], ran: bool
    ) -> CaseStatus:
        checks = tuple(map(_check_status, card.columns, results))
        badges = _badges(results, {index.findings[place].kind for place in places})
        words = tuple(badge.word for badge in badges)
        return CaseStatus(run, badges[0], words, checks, tags, places, index.blocks(places), ran)

    for place, case in enumerate(card.cases):
        results = tuple([column.results[place] for column in card.columns])
        yield ListedCase(case.id, status(results, case.tags, named.get(case.id, ()), case.id in card.attempts), case.id)
    outside = (unmeasured(Cause.OTHER_CASE),) * len(card.columns)
    yield from (ListedCase(name, status(outside, (), named.get(name, ()), True), name) for name in card.unexpected)


def _check_status(column: Column, result: CaseResult) -> CheckStatus:
    wanted = column.requirement
    graded = wanted.bounds_mean or wanted.bounds_figure or wanted.pass_at is not None
    return CheckStatus(wanted.name, badge_of(result), result_note(result, graded), cause_of(result))


def _badges(results: Sequence[CaseResult], named_by: set[FindingKind]) -> list[Badge]:
    """The badge that a case is listed with, and then any other whose filter shows it too."""
    own = set(map(badge_of, results))
    badges = [badge for badge in (FAILED, UNMEASURED, WAIVED) if badge in own]
    if UNMEASURED in own and named_by - {FindingKind.NOTE} == {FindingKind.EVIDENCE}:
        # It is listed as what makes it block: a failure that the policy allows is beside the point.
        badges.sort(key=lambda badge: badge != UNMEASURED)
    return badges or [badge_of(worst(results))]


def badge_of(result: CaseResult) -> Badge:
    """The badge of a case on one check."""
    return WAIVED if result.waived else OUTCOMES[result.outcome]


def cause_of(result: CaseResult) -> str:
    """Why an unmeasured case was not measured. Any other has no cause."""
    return EXPLANATIONS[result.cause].label if result.cause and result.outcome is Outcome.UNMEASURED else ""


def result_note(result: CaseResult, graded: bool) -> str:
    """What a badge does not say of a result: its cause, its epochs and, if the check is `graded`, its score."""
    epochs = result.epochs_passed + result.epochs_failed
    notes = [EXPLANATIONS[result.cause].label] if result.cause else []
    notes = [f"partly unmeasured ({note})" for note in notes] if result.outcome is Outcome.FAILED else notes
    notes += [f"{result.epochs_passed} of {epochs} epochs passed"] if epochs > 1 else []
    notes += [f"score {result.value:.4g}"] if graded and result.value is not None else []
    return ", ".join(notes)
