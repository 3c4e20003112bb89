"""What a pairwise judge said with the answer shown first, and with it shown second."""

from collections.abc import Iterator
from typing import NamedTuple

from inspect_verdict.decide.calibration.agreement import verdicts_of
from inspect_verdict.decide.calibration.sampling import answered_trials
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.evidence import Check, Report
from inspect_verdict.judges import ORDERS
from inspect_verdict.judging import Verdict, decode_evaluation, member_path


class BothOrders(NamedTuple):
    """Whether the answer won in each place."""

    source: str
    shown_first: bool
    shown_second: bool


def from_two_checks(first: Scorecard, second: Scorecard) -> Iterator[BothOrders]:
    """Pair the results of two checks that judged the same answers in opposite orders."""
    ahead, behind = (verdicts_of(card.cases, card.columns[0].results) for card in (first, second))
    for name, case in ahead.items():
        if name in behind:
            yield BothOrders(case.source, case.verdict, behind[name].verdict)


def from_pairwise(report: Report, card: Scorecard, check: Check) -> Iterator[BothOrders]:
    """Each trial in which our pairwise judge named a winner in both orders, the ones it abstained on included."""
    if not any("pairwise revision" in engine for engine in check.engines):
        return
    sources = {case.id: case.source for case in card.cases}
    attempts = [attempt for case, trials in answered_trials(card.run).items() if case in sources for attempt in trials]
    for attempt, detail in report.details(attempts):
        stored = next((score.verdict for score in detail.scores if score.scorer == check.scorer), None)
        parts = dict(_parts(check.scorer, decode_evaluation(stored.encode())[0].verdict)) if stored else {}
        children = parts[check.name].judgment.checks if check.name in parts else {}
        won = [
            children[order].label == places[0]
            for order, places in ORDERS.items()
            if order in children and children[order].label in places
        ]
        if len(won) == len(ORDERS):
            yield BothOrders(sources[attempt.case_id], *won)


def _parts(path: str, verdict: Verdict) -> Iterator[tuple[str, Verdict]]:
    yield path, verdict
    for member in verdict.members:
        yield from _parts(member_path(path, member.name), member)
