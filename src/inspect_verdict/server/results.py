"""The replies of the gate, compare and case tools. Where `measured` is false, `passed` and `score` are null."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import asdict

from inspect_verdict.base import VerdictError, suggest
from inspect_verdict.decide import Answer, CaseResult, Cause, Column, Comparison, Decision, Outcome, Scorecard
from inspect_verdict.evidence import Attempt, Detail

_PAGE = 20
_NOT_PASSED = (Outcome.FAILED, Outcome.UNMEASURED)


def acceptance(decision: Decision, offset: int) -> dict[str, object]:
    """The gate's JSON document, with its answer in brief and one page of the cases that did not pass."""
    rates = [
        found.pass_rate
        for found in decision.measurements
        if found.required and found.scope == "all" and found.pass_rate is not None
    ]
    not_passed = list(_not_passed(decision))
    return {
        **_answer(decision.decision, min(rates, default=None)),
        **asdict(decision.document()),
        "cases_not_passed": len(not_passed),
        "cases": [_case(card, index) for card, index in islice(not_passed, offset, offset + _PAGE)],
    }


def comparison(compared: Comparison) -> dict[str, object]:
    """The comparison's JSON document, with its answer in brief. `score` is the worst change of any check."""
    changes = [check.delta for check in compared.checks if check.comparable and check.delta is not None]
    return {**_answer(compared.decision, min(changes, default=None)), **asdict(compared.document())}


def one_case(decision: Decision, case_id: str) -> dict[str, object]:
    """The case in each run that expected it, even if it never ran."""
    found = [(card, i) for card in decision.scorecards for i, case in enumerate(card.cases) if case.id == case_id]
    if not found:
        known = dict.fromkeys(case.id for card in decision.scorecards for case in card.cases[:10_000])
        raise VerdictError(f"There is no case {case_id!r}. {suggest(case_id, known)}")
    runs = []
    for card, index in found:
        info, case, attempts = card.run.info, card.cases[index], card.attempts.get(case_id, ())
        details = {id(attempt): detail for attempt, detail in decision.report.details(attempts)}
        last = details[id(attempts[-1])] if attempts else None
        runs.append(
            {
                **_case(card, index),
                "task": info.task,
                "model": info.model,
                "tags": case.tags,
                "source_id": case.source_id,
                **{name: last and getattr(last, name) for name in ("input", "context", "target")},
                "attempts": [_attempt(card, index, attempt, details[id(attempt)]) for attempt in attempts],
            }
        )
    return {"runs": runs}


def _answer(answer: Answer | None, score: float | None) -> dict[str, object]:
    measured = answer in (Answer.ACCEPT, Answer.REJECT)
    return {
        "decision": answer,
        "measured": measured,
        "passed": answer is Answer.ACCEPT if measured else None,
        "score": score if measured else None,
    }


def _not_passed(decision: Decision) -> Iterator[tuple[Scorecard, int]]:
    """Failed cases, then unmeasured ones."""
    for wanted in _NOT_PASSED:
        for card in decision.scorecards:
            for index, results in enumerate(zip(*(column.results for column in card.columns), strict=True)):
                outcomes = {result.outcome for result in results}
                if wanted is next((outcome for outcome in _NOT_PASSED if outcome in outcomes), None):
                    yield card, index


def _case(card: Scorecard, index: int) -> dict[str, object]:
    results = [_result(column, column.results[index]) for column in card.columns]
    return {"id": card.cases[index].id, "run": card.run.info.id, "results": results}


def _attempt(card: Scorecard, index: int, attempt: Attempt, detail: Detail) -> dict[str, object]:
    def result(column: Column) -> CaseResult:
        whole = column.results[index]
        if column.reader is None or whole.cause is Cause.OTHER_CASE:
            return whole
        return column.reader.attempt(attempt.result, attempt.final)

    reasons = {score.scorer: score.reason for score in detail.scores}
    results = [
        {**_result(column, result(column)), "reason": column.check and reasons.get(column.check.scorer)}
        for column in card.columns
    ]
    ending = {name: getattr(detail, name) for name in ("turns", "answer", "error", "limit", "invalidation")}
    return {"epoch": attempt.epoch, "final": attempt.final, **ending, "results": results, "log": attempt.log}


def _result(column: Column, result: CaseResult) -> dict[str, object]:
    judged = result.outcome in (Outcome.PASSED, Outcome.FAILED)
    measured = judged or result.outcome is Outcome.SCORED
    return {
        "check": column.requirement.name,
        "outcome": result.outcome,
        "measured": measured,
        "passed": result.outcome is Outcome.PASSED if judged else None,
        "score": result.value if measured else None,
        "cause": result.cause,
        "waived": result.waived,
    }
