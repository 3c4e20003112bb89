"""Juries: judges put together. Building one checks its configuration, and reads and calls nothing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace as with_fields
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from inspect_verdict.base import VerdictError
from inspect_verdict.judging.concurrency import gather
from inspect_verdict.judging.functions import describe_function, function_judge
from inspect_verdict.judging.judge import Judge, error_text
from inspect_verdict.judging.judgment import Code, Judgment
from inspect_verdict.judging.plan import VERSION, Kind, Plan, Until, as_stored
from inspect_verdict.judging.requirement import AllOf, Requirement, check_unique
from inspect_verdict.judging.rules import Rule, majority
from inspect_verdict.judging.trials.trial import Trial
from inspect_verdict.judging.verdict import Verdict, combine, ends_cascade, judge_verdict
from inspect_verdict.judging.voting import OnError, OnNotApplicable, Quorum, check_choice


class Jury(ABC):
    """The base class of whatever gives a `Verdict` on a trial. It keeps no state, so every run starts afresh."""

    plan: Plan

    async def __call__(self, trial: Trial) -> Verdict:
        return await self.decide(self.plan, trial)

    def describe(self) -> dict[str, Any]:
        """Its whole configuration as JSON, in the form in which its verdicts will store it."""
        return {"version": VERSION, "plan": msgspec.json.decode(msgspec.json.encode(self.plan))}

    @abstractmethod
    async def decide(self, plan: Plan, trial: Trial) -> Verdict:
        """Judge as `plan`, which is its own plan as the jury above it has named, weighted and bound it."""


Member = Judge | Jury | Callable[..., Any]


def as_jury(member: Member) -> Jury:
    """Any judge, jury or plain function as a jury."""
    if isinstance(member, Jury):
        return member
    if not callable(member):
        raise VerdictError(f"{member!r} is not a judge, a jury or a function.")
    return _SingleJudge(member if isinstance(member, Judge) else function_judge(member))


class _SingleJudge(Jury):
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.plan = Plan(judge.description.name, judge=as_stored(judge.description))

    async def decide(self, plan: Plan, trial: Trial) -> Verdict:
        if plan.requirement:
            trial = with_fields(trial, requirement=plan.requirement)
        return judge_verdict(plan, await self._judge(trial))


class _ConfiguredMember(Jury):
    """A member, with what the jury above it needs to know."""

    def __init__(self, member: Member, **place: Any) -> None:
        self._member = as_jury(member)
        self.plan = replace(self._member.plan, **{key: value for key, value in place.items() if value is not None})

    async def decide(self, plan: Plan, trial: Trial) -> Verdict:
        return await self._member.decide(plan, trial)


class Seat(_ConfiguredMember):
    """A member with a name, a weight, or a sentence that says when it may answer not applicable.

    Args:
        member: A judge, a function or a jury.
        name: Its name in the jury. By default, its own.
        weight: Its weight under `weighted_average`.
        not_applicable: When it may answer so, as in "the answer has no code".
    """

    def __init__(
        self, member: Member, name: str | None = None, *, weight: float | None = None, not_applicable: str | None = None
    ) -> None:
        if not_applicable is not None and not (isinstance(not_applicable, str) and not_applicable.strip()):
            raise VerdictError('not_applicable is a sentence that says when, such as "the answer has no code".')
        weight = None if weight is None else float(weight)
        super().__init__(member, name=name, weight=weight, not_applicable=not_applicable)


class Tier(_ConfiguredMember):
    """A stage of a cascade, and the result at which the cascade stops there.

    Args:
        member: A judge, a function or a jury.
        until: "pass", "fail", "conclusive", "any_fails" or "all_pass".
        name: Its name in the cascade. By default, its own.
    """

    def __init__(self, member: Member, until: Until | str, name: str | None = None) -> None:
        check_choice("until", until, list(Until))
        super().__init__(member, name=name, until=Until(until))


class Panel(Jury):
    """Seats that judge side by side, and a rule that counts their votes.

    Args:
        seats: Judges, functions or other juries, each perhaps in a `Seat`.
        rule: One of `rules`. By default, the majority.
        name: The name of the check.
        errors: What a seat's error does: it spoils the vote, counts as a failure, or casts no vote.
        not_applicable: Whether a seat that is not applicable is refused, leaves the count, or counts as a failure.
        quorum: The fewest votes that decide, or "all". By default most seats, and all under `all_pass` and
            `conjunctive`.
        concurrent: Whether the seats run at the same time.
    """

    def __init__(
        self,
        seats: Iterable[Member],
        rule: Rule | None = None,
        *,
        name: str = "panel",
        errors: OnError = "propagate",
        not_applicable: OnNotApplicable = "refuse",
        quorum: Quorum | None = None,
        concurrent: bool = True,
    ) -> None:
        rule = rule or majority()
        if not isinstance(rule, Rule):
            raise VerdictError(f"{rule!r} is not a rule. Use rules.majority(), rules.custom(function) or another.")
        self._seats, self._custom, self._concurrent = [as_jury(seat) for seat in seats], rule.decide, concurrent
        if quorum is None and rule.voting.needs_every_pass:
            quorum = "all"
        voting = replace(rule.voting, errors=errors, not_applicable=not_applicable, quorum=quorum)
        voting = replace(voting, custom=voting.custom and as_stored(voting.custom))
        self.plan = Plan(name, Kind.PANEL, voting=voting, members=tuple(seat.plan for seat in self._seats))

    async def decide(self, plan: Plan, trial: Trial) -> Verdict:
        calls = [partial(seat.decide, placed, trial) for seat, placed in zip(self._seats, plan.members, strict=True)]
        members = await gather(calls) if self._concurrent else [await call() for call in calls]
        return Verdict(plan, combine(plan, members, self._custom), tuple(members))


class Cascade(Jury):
    """Tiers that run in order until one stops it.

    Args:
        tiers: Each a `Tier`. The last is final, and needs no `Tier` around it.
        name: The name of the check.
    """

    def __init__(self, tiers: Iterable[Member], *, name: str = "cascade") -> None:
        self._tiers = [as_jury(tier) for tier in tiers]
        if self._tiers and self._tiers[-1].plan.until is None:
            self._tiers[-1] = Tier(self._tiers[-1], Until.FINAL)
        self.plan = Plan(name, Kind.CASCADE, members=tuple(tier.plan for tier in self._tiers))

    async def decide(self, plan: Plan, trial: Trial) -> Verdict:
        entered: list[Verdict] = []
        for tier, placed in zip(self._tiers, plan.members, strict=True):
            entered.append(await tier.decide(placed, trial))
            if ends_cascade(entered[-1]):
                break
        return Verdict(plan, combine(plan, entered), tuple(entered))


class Assignment(Jury):
    """A requirement and the judge or jury that checks it.

    Args:
        requirement: What must hold. The judge finds it in `trial.requirement`.
        member: A judge, a function or a jury.
        select: Narrows the trial to the evidence that this requirement needs.
    """

    def __init__(
        self, requirement: Requirement, member: Member, select: Callable[[Trial], Trial] | None = None
    ) -> None:
        self._member, self._select = as_jury(member), select
        plan = self._member.plan
        if plan.requirement not in (None, requirement):
            raise VerdictError(f"{plan.name!r} judges another requirement than {requirement.id!r}.")
        if isinstance(requirement.specification, AllOf) and plan.kind is not Kind.ALL_OF:
            raise VerdictError(f"{requirement.id!r} has parts. Assign each of them, in an AllOfJury.")
        if plan.kind is Kind.JUDGE and not plan.not_applicable:
            plan = replace(plan, not_applicable=requirement.applies_when)
        selector = describe_function(select) if select else plan.select
        self.plan = replace(plan.bound_to(requirement), name=requirement.id, select=selector)

    async def decide(self, plan: Plan, trial: Trial) -> Verdict:
        if self._select:
            try:
                trial = _selected_trial(trial, self._select(trial))
            except Exception as error:
                if trial.services.escapes(error):
                    raise
                reasoning = f"The evidence could not be selected. {error_text(error)}"
                return Verdict(plan, Judgment.error(reasoning, Code.STAGE_FAILED))
        return await self._member.decide(plan, trial)


def _selected_trial(whole: Trial, selected: Trial) -> Trial:
    """The selected evidence. Other text in the answer's place is judged alone, without the conversation."""
    alone = selected.output != whole.output and selected.conversation == whole.conversation
    return with_fields(selected, services=whole.services, conversation=() if alone else selected.conversation)


class AllOfJury(Jury):
    """Checks each part of an `AllOf` requirement, in order and to the end. Nothing is voted on.

    Args:
        requirement: One whose specification is an `AllOf`.
        assignments: One for each of its parts.
        name: The name of the check. By default, the requirement's id.
    """

    def __init__(
        self, requirement: Requirement, assignments: "Iterable[Assignment | AllOfJury]", *, name: str | None = None
    ) -> None:
        if not isinstance(requirement.specification, AllOf):
            raise VerdictError(f"{requirement.id!r} has no parts. Give it specification=AllOf((first, second, ...)).")
        parts = requirement.specification.requirements
        given = [(as_jury(assignment).plan.requirement, assignment) for assignment in assignments]
        for assigned, assignment in given:
            if assigned not in parts:
                what = assigned.id if assigned else as_jury(assignment).plan.name
                raise VerdictError(f"{what!r} is not assigned to a part of {requirement.id!r} as it is written there.")
        by_id = {assigned.id: assignment for assigned, assignment in given if assigned}
        if missing := [part.id for part in parts if part.id not in by_id]:
            raise VerdictError(f"No judge is assigned to {', '.join(missing)}.")
        check_unique([assigned.id for assigned, _ in given if assigned], "assignment")
        self._parts = [by_id[part.id] for part in parts]
        members = tuple(replace(by_id[part.id].plan, name=part.id) for part in parts)
        self.plan = Plan(name or requirement.id, Kind.ALL_OF, members=members, requirement=requirement)

    async def decide(self, plan: Plan, trial: Trial) -> Verdict:
        if not plan.applicable:
            return Verdict(plan, Judgment.not_applicable("The requirement is marked as not applicable."))
        members = [await part.decide(placed, trial) for part, placed in zip(self._parts, plan.members, strict=True)]
        return Verdict(plan, combine(plan, members), tuple(members))
