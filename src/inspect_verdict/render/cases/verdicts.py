"""A stored verdict as rows of plain data, which any page can lay out, and as a tree for the terminal."""

import textwrap
from collections.abc import Iterator

from msgspec import Struct

from inspect_verdict.base import count
from inspect_verdict.judging import (
    Conclusion,
    Evaluation,
    Judgment,
    Kind,
    Plan,
    Rfc2119,
    Status,
    Until,
    Verdict,
    member_path,
)
from inspect_verdict.render.escaping import one_line

_WIDTH = 100


class MemberRow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One judge, jury, requirement or child check. Its text is as users and models wrote it: escape it before use.

    `path` is the member's part of a check's name, and None for a child check, which cannot be gated.
    `status` is None for a member that did not run. `notes` are short facts, such as a rule, a weight or a confidence.
    `rejected` is the status and reasoning of a return that was not accepted.
    """

    depth: int
    name: str
    path: str | None
    status: Status | None
    reasoning: str = ""
    requirement: str = ""
    advisory: bool = False
    notes: tuple[str, ...] = ()
    rejected: str = ""


class VerdictView(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A verdict as `rows` in reading order, with its own first. `reliance` is empty with no policy."""

    conclusion: Conclusion
    withheld: bool = False
    reliance: str = ""
    rows: tuple[MemberRow, ...]
    observations: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()
    replies: tuple[str, ...] = ()


def verdict_view(evaluation: Evaluation) -> VerdictView:
    """Flatten a stored evaluation into rows."""
    verdict, reliance = evaluation.verdict, evaluation.reliance
    by = f" by {evaluation.policy.name}" if evaluation.policy else ""
    notes = (note for part in verdict.judgments() for note in _texts(part.metadata.get("observations")))
    return VerdictView(
        conclusion=verdict.conclusion(),
        withheld=evaluation.withheld,
        reliance=f"{evaluation.action or 'FAILED'}{by}: {reliance.reason}" if reliance else "",
        rows=tuple(_rows(verdict.plan, verdict, None, "", 0)),
        observations=tuple(dict.fromkeys(notes)),
        calls=tuple(_calls(verdict)),
        replies=tuple(text for call in verdict.invocations for text in _texts([call.facts.get("reply")]) if text),
    )


def verdict_lines(view: VerdictView, name: str) -> Iterator[str]:
    """The tree under the heading `name`. A reason that the line above already gives is not repeated."""
    own, *members = view.rows
    result = view.conclusion if own.status is None or members else own.status
    yield f"{name}: {result}{', withheld' * view.withheld}{_bracketed(own.notes)}"
    yield from _wrapped("", own.requirement, own.reasoning, own.rejected)
    widths: dict[int, int] = {}
    for row in members:
        widths[row.depth] = max(widths.get(row.depth, 0), min(len(row.name), 24))
    for row in members:
        indent = "  " * row.depth
        status = {None: "not run", Status.NOT_APPLICABLE: "n/a"}.get(row.status, str(row.status))
        yield f"{indent}{status:7}  {one_line(row.name):{widths[row.depth]}} {_bracketed(row.notes)}".rstrip()
        reasoning = "" if row.reasoning in own.reasoning and row.status is Status.ERROR else row.reasoning
        yield from _wrapped(indent + " " * 9, row.requirement, reasoning and f"> {reasoning}", row.rejected)
    yield from _wrapped("", *(f"observed: {note}" for note in view.observations), view.reliance, *view.calls)
    yield from _wrapped("", *(f"reply: {one_line(reply, 600)}" for reply in view.replies[:3]))


def _rows(plan: Plan, verdict: Verdict | None, above: Plan | None, path: str, depth: int) -> Iterator[MemberRow]:
    own = plan.requirement if above is None or plan.requirement != above.requirement else None
    judgment, original = (verdict.judgment, verdict.original) if verdict is not None else (None, None)
    yield MemberRow(
        depth=depth,
        name=plan.name,
        path=path,
        status=judgment.status if judgment is not None else None,
        reasoning=judgment.reasoning if judgment is not None else "",
        requirement=own.text if own else "",
        advisory=plan.advisory,
        notes=(*_role_notes(plan, above), *(_result_notes(judgment) if judgment is not None else ())),
        rejected=f"rejected return: {original.status}. {original.reasoning}".strip() if original is not None else "",
    )
    if judgment is not None and plan.kind is Kind.JUDGE:
        yield from _checks(judgment, depth + 1)
    ran = verdict.members if verdict is not None else ()
    for position, member in enumerate(plan.members):
        result = ran[position] if position < len(ran) else None
        yield from _rows(member, result, plan, member_path(path, member.name), depth + 1)


def _checks(judgment: Judgment, depth: int) -> Iterator[MemberRow]:
    for name, check in judgment.checks.items():
        notes = tuple(_result_notes(check))
        yield MemberRow(depth=depth, name=name, path=None, status=check.status, reasoning=check.reasoning, notes=notes)
        yield from _checks(check, depth + 1)


def _role_notes(plan: Plan, above: Plan | None) -> Iterator[str]:
    if plan.voting:
        yield plan.voting.custom.name if plan.voting.custom else plan.voting.rule
    if plan.requirement and isinstance(plan.requirement.specification, Rfc2119):
        yield plan.requirement.keyword
    if plan.advisory:
        yield "does not bind"
    if above and above.voting and (plan.weight != 1 or above.voting.rule == "weighted_average"):
        yield f"weight {plan.weight:g}"
    if above and above.kind is Kind.CASCADE:
        yield "final" if plan.until is Until.FINAL else f"until {plan.until}"


def _result_notes(judgment: Judgment) -> Iterator[str]:
    if judgment.code:
        yield judgment.code
    if judgment.label and judgment.label != judgment.status:
        yield judgment.label
    if judgment.graded is not None:
        yield f"score {judgment.graded:.3g}"
    if judgment.confidence is not None:
        yield f"confidence {judgment.confidence:g}"


def _calls(verdict: Verdict) -> Iterator[str]:
    """A line for each model. A total is given only when every call reported its own."""
    totals: dict[str, list[int | None]] = {}
    for call in verdict.invocations:
        totals.setdefault(call.model or call.protocol, []).append(call.usage.total if call.usage else None)
    for model, found in totals.items():
        tokens = "usage not reported" if None in found else count(sum(filter(None, found)), "token")
        yield f"{count(len(found), 'call')} to {model}, {tokens}"


def _texts(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _bracketed(notes: tuple[str, ...]) -> str:
    return f" ({one_line(', '.join(notes))})" if notes else ""


def _wrapped(indent: str, *texts: str) -> Iterator[str]:
    for text in filter(None, texts):
        hanging = indent + "  " * text.startswith("> ")
        yield from textwrap.wrap(one_line(text), _WIDTH, initial_indent=indent, subsequent_indent=hanging)
