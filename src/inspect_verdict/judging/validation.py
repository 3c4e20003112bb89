"""Checking that a verdict follows from its own parts, and keeps within the limits."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.judging.findings import Invocation
from inspect_verdict.judging.judgment import Code, Judgment, Status
from inspect_verdict.judging.plan import Kind
from inspect_verdict.judging.verdict import Verdict, collective, seated, stops

if TYPE_CHECKING:
    from inspect_verdict.judging.rules import Rule

MAX_CHECKS = 10_000
MAX_CHECK_DEPTH = 8


def validate(verdict: Verdict, rules: "Sequence[Rule]" = ()) -> None:
    """Raise `VerdictError` unless every result in `verdict` is the one that its members give."""
    _validate(verdict, rules)
    judgment = verdict.judgment
    if verdict.members or verdict.original or judgment.invocations or judgment.cites or judgment.checks:
        _check_invocations(verdict)


def _validate(verdict: Verdict, rules: "Sequence[Rule]") -> None:
    for member in verdict.members:
        _validate(member, rules)
    for judgment in (verdict.judgment, verdict.original):
        if judgment and judgment.checks and _count_checks(judgment, 0) > MAX_CHECKS:
            raise VerdictError(f"A judgment holds at most {MAX_CHECKS:,} checks.")
    problem = _judge_problem(verdict) if verdict.plan.kind is Kind.JUDGE else _jury_problem(verdict, rules)
    if problem:
        raise VerdictError(f"The verdict of {verdict.name!r} contradicts itself: {problem}.")


def _judge_problem(verdict: Verdict) -> str | None:
    if verdict.members:
        return "a judge has no members"
    expected = seated(verdict.plan, verdict.original or verdict.judgment)
    if verdict.original is None:
        return "its seat may not give that answer" if expected.original else None
    # A roster may reject an answer for what else the reply held, which the answer alone does not show.
    allowed = (
        Code.RETURNED_RESULT_REJECTED,
        expected.judgment.code if expected.original else Code.RETURNED_RESULT_REJECTED,
    )
    return None if verdict.judgment.code in allowed else "a rejected return is not treated as its error"


def _jury_problem(verdict: Verdict, rules: "Sequence[Rule]") -> str | None:
    plan, members, stored = verdict.plan, verdict.members, verdict.judgment
    if verdict.original:
        return "only a judge's return can be rejected"
    if not members:
        allowed = (
            (Status.ABSTAIN, Status.ERROR) if plan.applicable else (Status.ABSTAIN, Status.ERROR, Status.NOT_APPLICABLE)
        )
        return None if stored.status in allowed else f"it is {stored.status} although no member ran"
    cascade = plan.kind is Kind.CASCADE
    planned = plan.members[: len(members)] if cascade else plan.members
    if not plan.applicable or tuple(member.plan for member in members) != planned:
        return "its members are not those that it declares"
    if cascade and (any(map(stops, members[:-1])) or not stops(members[-1])):
        return "it did not end at the first tier that stops it"
    known = (rule.decide for rule in rules if plan.voting and rule.voting.custom == plan.voting.custom)
    derived = collective(plan, members, next(known, None) or (lambda _: stored))
    if _outcome(derived) != _outcome(stored):
        return f"it is stored as {stored.code or stored.status}, which its members' results do not give"
    return None


def _outcome(judgment: Judgment) -> object:
    """What a reader acts on. Reasoning is left out, so that rewording it keeps old records readable."""
    return (
        judgment.status,
        judgment.code,
        judgment.causes,
        judgment.finding,
        judgment.support,
        judgment.metadata.get("votes"),
    )


def _count_checks(judgment: Judgment, depth: int) -> int:
    if depth > MAX_CHECK_DEPTH:
        raise VerdictError(f"A judgment's checks may be nested at most {MAX_CHECK_DEPTH} deep.")
    return sum(1 + _count_checks(check, depth + 1) for check in judgment.checks.values())


def _check_invocations(verdict: Verdict) -> None:
    owned: dict[str, Invocation] = {}
    cited: set[str] = set()
    for judgment in verdict.judgments():
        cited.update(judgment.cites)
        for call in judgment.invocations:
            if owned.setdefault(call.id, call) != call:
                raise VerdictError(f"Two different invocations have the id {call.id!r}.")
    # A roster owns the call that its items cite, so an item on its own cannot show it.
    is_item = verdict.plan.kind is Kind.JUDGE and verdict.plan.judge is None
    if (dangling := cited - owned.keys()) and not is_item:
        raise VerdictError(f"A judgment cites the invocation {min(dangling)!r}, which the verdict does not hold.")
