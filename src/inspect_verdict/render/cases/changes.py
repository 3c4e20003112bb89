"""How each case changed from the baseline to the candidate."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec.structs import replace

from inspect_verdict.decide import CaseResult, Outcome, PairedCase, PairedRuns, PairedScope
from inspect_verdict.render.badges import (
    IMPROVED,
    INCOMPARABLE,
    ORDER,
    OUTCOMES,
    REGRESSED,
    STILL_FAILING,
    UNCHANGED,
    UNMEASURED,
    UNPAIRED,
    WAIVED,
    Badge,
)
from inspect_verdict.render.cases.status import (
    CaseStatus,
    CheckStatus,
    FindingIndex,
    ListedCase,
    cause_of,
    result_note,
)


def changed_cases(number: int, pair: PairedRuns, index: FindingIndex, decides: bool) -> Iterator[ListedCase]:
    """The cases of the pair of runs that has the place `number` in the list. None blocks unless it `decides`."""
    run = pair.candidate.run.info.id
    named, named_before = index.of(run), index.of(run, baseline=True)

    @cache
    def status(
        checks: tuple[CheckStatus, ...], tags: tuple[str, ...], places: tuple[int, ...], ran: bool
    ) -> CaseStatus:
        badge = min((check.badge for check in checks), key=ORDER.index)
        words = (badge.word, *(WAIVED.word for check in checks if check.badge == WAIVED))
        return CaseStatus(number, badge, words, checks, tags, places, decides and index.blocks(places), ran)

    def listed(
        name: str, checks: tuple[CheckStatus, ...], tags: tuple[str, ...], now: str | None, was: str | None
    ) -> ListedCase:
        places = (() if now is None else named.get(now, ())) + (() if was is None else named_before.get(was, ()))
        ran = now in pair.candidate.attempts or was in pair.baseline.attempts
        return ListedCase(name, status(checks, tags, places, ran), now, was)

    states: dict[tuple[str, str], list[tuple[CheckStatus, PairedCase]]] = defaultdict(list)
    for scope in pair.scopes:
        for state, row in _check_statuses(scope) if scope.name == "all" else ():
            states[row.case.id, row.case.digest].append((state, row))
    for (name, _), found in states.items():
        # Identical cases may pair differently on each check, so the partner is that of the worst.
        row = min(found, key=lambda item: ORDER.index(item[0].badge))[1]
        yield listed(name, tuple(state for state, _ in found), row.case.tags, name, row.baseline_id)
    tags = {case.id: case.tags for card in (pair.baseline, pair.candidate) for case in card.cases}
    for names, why, now, was in (
        (pair.pairing.changed, "same id, other content", True, True),
        (pair.pairing.added, "only in the candidate", True, False),
        (pair.pairing.removed, "only in the baseline", False, True),
    ):
        checks = (CheckStatus("", UNPAIRED, why),)
        yield from (listed(name, checks, tags[name], name if now else None, name if was else None) for name in names)


def with_baseline_cases(gated: Iterable[ListedCase], changed: Iterable[ListedCase]) -> Iterator[ListedCase]:
    """A gate's cases, each with its partner in the baseline and with how it changed."""

    @cache
    def merged(own: CaseStatus, other: CaseStatus) -> CaseStatus:
        moved = [check for check in other.checks if check.badge in (REGRESSED, IMPROVED, UNPAIRED)]
        return replace(
            own,
            badge=REGRESSED if other.badge == REGRESSED else own.badge,
            words=(*own.words, *(check.badge.word for check in moved)),
            checks=(*own.checks, *moved),
            findings=tuple(dict.fromkeys((*own.findings, *other.findings))),
            blocking=own.blocking or other.blocking,
            ran=own.ran or other.ran,
        )

    partners = {}
    for case in changed:
        if case.candidate is None:
            yield case
        else:
            partners[case.candidate] = case
    for case in gated:
        other = partners.pop(case.id, None)
        yield case if other is None else ListedCase(case.id, merged(case.status, other.status), case.id, other.baseline)
    yield from partners.values()


def _check_statuses(scope: PairedScope) -> Iterator[tuple[CheckStatus, PairedCase]]:
    moves = {id(row): badge for badge, rows in zip((REGRESSED, IMPROVED), scope.moved, strict=True) for row in rows}

    @cache
    def state(before: CaseResult, after: CaseResult, move: Badge | None) -> CheckStatus:
        if not scope.comparable:
            badge = INCOMPARABLE
        elif after.waived:
            badge = WAIVED
        elif move:
            badge = move
        elif scope.is_unmeasured(before) or scope.is_unmeasured(after):
            badge = UNMEASURED
        elif Outcome.NOT_APPLICABLE in (before.outcome, after.outcome):
            badge = OUTCOMES[Outcome.NOT_APPLICABLE]
        elif scope.has_pass_mark:
            badge = STILL_FAILING if after.outcome is Outcome.FAILED else OUTCOMES[Outcome.PASSED]
        else:
            badge = UNCHANGED
        note = "" if after.waived else f"{in_words(before)} → {in_words(after)}"
        return CheckStatus(scope.check, badge, note, cause_of(after) or cause_of(before))

    def in_words(result: CaseResult) -> str:
        note = result_note(result, scope.grades is not None)
        if result.outcome is Outcome.UNMEASURED or (note and not scope.has_pass_mark):
            return note
        return result.outcome.replace("_", " ") + (note and f" ({note})")

    return ((state(row.before, row.after, moves.get(id(row))), row) for row in scope.rows)
