"""Juries that check a trial against every requirement of a document."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace as with_fields
from functools import partial
from typing import ClassVar, Literal

from msgspec.structs import replace

from inspect_verdict.base import Location, VerdictError, listing, suggest
from inspect_verdict.judges.options import Count, Positive, Text, Texts, as_list, validate_options
from inspect_verdict.judges.requirements.asking import RosterAnswers, RosterQuestion
from inspect_verdict.judges.requirements.documents import read_requirements
from inspect_verdict.judges.requirements.wording import Notation
from inspect_verdict.judging import (
    GRADER_ROLE,
    Assignment,
    Code,
    Judge,
    Judgment,
    Jury,
    Keyword,
    Kind,
    Member,
    Plan,
    Requirement,
    Status,
    Trial,
    Verdict,
    check_unique,
    combine,
    describe_function,
    error_text,
    gather,
    judge_verdict,
    rejected_verdict,
)


class RosterJury(Jury):
    """A jury that checks a trial against a list of requirements, with one request to the grader.

    MUST and SHALL bind. SHOULD is advice, and MAY never fails.

    Args:
        requirements: A Markdown file's path, or requirements of your own.
        name: The name of the check.
        strict: Whether SHOULD binds too.
        only: The ids to check. By default, all.
        per_item: Whether the grader gets one request for each requirement.
        judge: A judge or function to call for each requirement, in the grader's place.
        evidence: With `per_item` or `judge`, gives each id the text to judge.
        turns: How many turns the grader has to read the workspace. By default 20 if there is one, and else none.
        role: The model role to call.
        timeout: Seconds for a call.
        max_tokens: The limit on the reply.
        structured: Whether the provider is asked to enforce the reply's schema.
    """

    notation: ClassVar[Notation | None] = None

    def __init__(
        self,
        requirements: Location | Iterable[Requirement],
        *,
        name: str = "spec",
        strict: bool = False,
        only: Sequence[str] | None = None,
        per_item: bool = False,
        judge: Member | None = None,
        evidence: Callable[[Trial], Mapping[str, str]] | None = None,
        turns: int | None = None,
        role: str = GRADER_ROLE,
        timeout: float | None = None,
        max_tokens: int | None = None,
        structured: bool = True,
    ) -> None:
        self.requirements = _select(_load(requirements, self.notation), only)
        turns = 0 if evidence and turns is None else turns
        self._question, self._evidence = RosterQuestion(role, timeout, max_tokens, structured, turns), evidence
        each = judge or (Judge(self._question.description, self._ask_one) if per_item else None)
        if evidence and not each:
            raise VerdictError(
                "Evidence for each requirement needs a call for each: set per_item=True, or give a judge."
            )
        self._items = [Assignment(requirement, each) for requirement in self.requirements] if each else []
        plans = [item.plan for item in self._items] or [
            Plan(one.id, requirement=one, not_applicable=one.applies_when) for one in self.requirements
        ]
        self.plan = Plan(
            name,
            Kind.ROSTER,
            judge=None if each else self._question.description,
            members=tuple(
                _with_binding(plan, one.keyword, strict) for plan, one in zip(plans, self.requirements, strict=True)
            ),
            select=describe_function(evidence) if evidence else None,
        )

    async def decide(self, plan: Plan, trial: Trial) -> Verdict:
        try:
            if not self._items:
                return _verdict_from_one_reply(plan, await self._question.ask(trial, self.requirements))
            trials = self._trials(trial)
        except Exception as error:
            if trial.services.escapes(error):
                raise
            return _verdict_from_one_reply(
                plan, RosterAnswers([Judgment.error(error_text(error), Code.JUDGE_FAILED)] * len(plan.members))
            )
        parts = zip(self._items, plan.members, trials, strict=True)
        members = tuple(
            map(_excuse_unused_permission, await gather([partial(item.decide, at, on) for item, at, on in parts]))
        )
        return Verdict(plan, combine(plan, members), members)

    def _trials(self, trial: Trial) -> list[Trial]:
        if self._evidence is None:
            return [trial] * len(self.requirements)
        texts = self._evidence(trial)
        if odd := sorted(map(str, texts.keys() ^ {requirement.id for requirement in self.requirements})):
            raise VerdictError(f"The evidence must have exactly the roster's ids, and differs in {listing(odd)}.")
        return [with_fields(trial, output=texts[requirement.id], conversation=()) for requirement in self.requirements]

    async def _ask_one(self, trial: Trial) -> Judgment:
        answers = await self._question.ask(trial, [trial.requirement] if trial.requirement else [])
        judgment = Judgment.error(answers.refusal) if answers.refusal else answers.judgments[0]
        return replace(judgment, invocations=answers.invocations, metadata=_notes(answers))


class EarsJury(RosterJury):
    """A roster of EARS statements ("When ..., the system shall ..."), all of which bind."""

    notation = "ears"


class Rfc2119Jury(RosterJury):
    """A roster of statements with RFC 2119's keywords."""

    notation = "rfc2119"


@validate_options
def spec(
    document: Text,
    notation: Literal["ears", "rfc2119"] | None = None,
    *,
    strict: bool = False,
    only: Texts | None = None,
    per_item: bool = False,
    turns: Count | None = None,
    role: Text = GRADER_ROLE,
    timeout: Positive | None = None,
    max_tokens: Positive | None = None,
    structured: bool = True,
) -> Jury:
    """Has the grader check the answer against each requirement of a Markdown document, in EARS or RFC 2119's words.

    Args:
        document: The path of the document.
        notation: Which of the two it uses. By default, its own words tell.
        strict: Whether SHOULD binds too.
        only: The ids to check. By default, all.
        per_item: Whether the grader gets one request for each requirement.
        turns: How many turns the grader has to read the workspace. By default 20 if there is one.
        role: The model role to call.
        timeout: Seconds for a call.
        max_tokens: The limit on the reply.
        structured: Whether the provider is asked to enforce the reply's schema.
    """
    return {None: RosterJury, "ears": EarsJury, "rfc2119": Rfc2119Jury}[notation](
        document,
        strict=strict,
        only=None if only is None else as_list(only),
        per_item=per_item,
        turns=turns,
        role=role,
        timeout=timeout,
        max_tokens=max_tokens,
        structured=structured,
    )


def _load(given: Location | Iterable[Requirement], notation: Notation | None) -> tuple[Requirement, ...]:
    if not isinstance(given, str | os.PathLike):
        return tuple(given)
    if found := read_requirements(given, notation):
        return tuple(found)
    raise VerdictError(
        f'{given} holds no requirement. An EARS statement has the word "shall", and one in the words of RFC 2119 has '
        "MUST, SHOULD or MAY in upper case."
    )


def _select(requirements: tuple[Requirement, ...], only: Sequence[str] | None) -> tuple[Requirement, ...]:
    ids = dict.fromkeys(requirement.id for requirement in requirements)
    # A grader's reply is matched to ids without regard to case.
    check_unique([requirement.id.upper() for requirement in requirements], "requirement")
    wanted = ids if only is None else dict.fromkeys([only] if isinstance(only, str) else only)
    for id in wanted.keys() - ids.keys():
        raise VerdictError(f"There is no requirement {id!r}. {suggest(id, ids)}")
    return tuple(requirement for requirement in requirements if requirement.id in wanted)


def _with_binding(plan: Plan, keyword: Keyword, strict: bool) -> Plan:
    if keyword is Keyword.MAY and plan.kind is Kind.JUDGE:
        plan = replace(plan, not_applicable=plan.not_applicable or "the permission is not used")
    binds = keyword in (Keyword.MUST, Keyword.MUST_NOT) or (strict and keyword is not Keyword.MAY)
    return replace(plan, advisory=not binds)


def _excuse_unused_permission(item: Verdict) -> Verdict:
    """Turn a failed MAY into not applicable, since leaving a permission unused is no failure."""
    may = item.plan.kind is Kind.JUDGE and item.requirement and item.requirement.keyword is Keyword.MAY
    if not may or item.judgment.status is not Status.FAIL:
        return item
    answer = item.judgment
    reasoning = f"The permission is not used. {answer.reasoning}".strip()
    return replace(
        item, judgment=Judgment.not_applicable(reasoning, invocations=answer.invocations, cites=answer.cites)
    )


def _verdict_from_one_reply(plan: Plan, answers: RosterAnswers) -> Verdict:
    """Build a roster's verdict from one reply. The roster owns the call, and its items cite it."""
    cites = tuple(call.id for call in answers.invocations)
    members = []
    for item, answer in zip(plan.members, answers.judgments, strict=True):
        judgment = replace(answer, cites=cites)
        if answers.refusal and judgment.status is not Status.ERROR:
            members.append(rejected_verdict(item, judgment, answers.refusal))
        else:
            members.append(_excuse_unused_permission(judge_verdict(item, judgment)))
    summed = combine(plan, members)
    reasons = {member.judgment.reasoning for member in members if member.errored}
    if cause := answers.refusal or (len(reasons) == 1 and reasons.pop()):
        summed = replace(summed, reasoning=f"{summed.reasoning} {cause}")
    return Verdict(plan, replace(summed, invocations=answers.invocations, metadata=_notes(answers)), tuple(members))


def _notes(answers: RosterAnswers) -> dict[str, list[str]]:
    return {"observations": answers.observations} if answers.observations else {}
