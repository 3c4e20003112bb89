"""A jury's result, how it follows from its members' results, and the check that a stored one does."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from msgspec import Struct

from inspect_verdict.base import VerdictError, count, listing
from inspect_verdict.judging.findings import Invocation
from inspect_verdict.judging.judgment import JURY_ERRORS, Code, Judgment, Status
from inspect_verdict.judging.plan import Kind, Plan, Until, member_path
from inspect_verdict.judging.requirement import Requirement
from inspect_verdict.judging.rules import Rule
from inspect_verdict.judging.validation import check_invocations, check_size
from inspect_verdict.judging.voting import Ballot, Decide, vote, votes_needed


class Conclusion(StrEnum):
    """What a verdict comes to. An abstention and an error are both inconclusive."""

    PASS = "PASS"
    FAIL = "FAIL"
    INCONCLUSIVE = "INCONCLUSIVE"
    NOT_APPLICABLE = "NOT_APPLICABLE"

    @classmethod
    def of(cls, status: Status) -> "Conclusion":
        return cls.INCONCLUSIVE if status in (Status.ABSTAIN, Status.ERROR) else cls[status.name]


class Verdict(Struct, frozen=True):
    """A jury's result on one trial. Only a pass is true in an `if` or an `assert`.

    `judgment` is the collective one, and `members` the verdicts of the seats, tiers or requirements that ran.
    When a judge's return was rejected, `original` keeps it untouched and `judgment` is the error that was voted on.
    `verdict["name"]` is a member.
    """

    plan: Plan
    judgment: Judgment
    members: "tuple[Verdict, ...]" = ()
    original: Judgment | None = None

    def conclusion(self, *rules: Rule) -> Conclusion:
        """Give the conclusion, after working it out again from the members. A contradiction raises `VerdictError`.

        Args:
            *rules: Custom rules to run again. Everything around a custom rule is checked without them.
        """
        validate(self, rules)
        return Conclusion.of(self.judgment.status)

    def __bool__(self) -> bool:
        return bool(self.judgment)

    def __getitem__(self, name: str) -> "Verdict":
        for path, member in self.walk():
            if path == name:
                return member
        raise KeyError(name)

    @property
    def name(self) -> str:
        return self.plan.name

    @property
    def requirement(self) -> Requirement | None:
        return self.plan.requirement or self.judgment.requirement

    @property
    def undecided(self) -> bool:
        """Whether combining the results broke down, as opposed to a judge."""
        return self.judgment.code in JURY_ERRORS

    @property
    def deciders(self) -> "tuple[Verdict, ...]":
        """The members that the judgment rests on: not advice, nor the tiers that a cascade moved past."""
        if self.plan.kind is Kind.CASCADE:
            return self.members[-1:]
        return tuple(member for member in self.members if not member.plan.advisory)

    @property
    def errored(self) -> bool:
        """Whether it is inconclusive because of errors alone. One abstention among them makes it an abstention."""
        if self.judgment.status is not Status.ABSTAIN:
            return self.judgment.status is Status.ERROR
        applicable = [member for member in self.deciders if member.judgment.status is not Status.NOT_APPLICABLE]
        unsettled = [member for member in applicable if not member.judgment.measured]
        voting = self.plan.voting
        if voting and len(applicable) - len(unsettled) >= votes_needed(voting, len(applicable)):
            return False
        return bool(unsettled) and all(member.errored for member in unsettled)

    @property
    def opinions(self) -> tuple[Judgment, ...]:
        """What its seats said, looking through cascades and panels of one."""
        if self.plan.kind is Kind.JUDGE:
            return (self.judgment,)
        if self.plan.kind is Kind.PANEL and len(self.members) > 1:
            return tuple(member.judgment for member in self.members)
        return self.members[-1].opinions if self.members and self.plan.has_opinions else ()

    @property
    def invocations(self) -> tuple[Invocation, ...]:
        """Every call that was made for it, once each."""
        return tuple({call.id: call for part in self.judgments() for call in part.invocations}.values())

    def walk(self, path: str = "") -> "Iterator[tuple[str, Verdict]]":
        """This verdict and every member below it, each with its dotted path."""
        yield path, self
        for member in self.members:
            yield from member.walk(member_path(path, member.name))

    def judgments(self) -> Iterator[Judgment]:
        """Every judgment that it holds, checks and rejected returns included."""
        for _, verdict in self.walk():
            yield from verdict.judgment.walk()
            if verdict.original is not None:
                yield from verdict.original.walk()


def judge_verdict(plan: Plan, returned: Judgment) -> Verdict:
    """A judge's verdict. A return that its seat may not give is kept, and an error is voted on in its place."""
    if plan.requirement and returned.requirement not in (None, plan.requirement):
        return rejected_verdict(
            plan, returned, "The answer is bound to another requirement than the one that was asked."
        )
    if returned.status is Status.NOT_APPLICABLE and not plan.may_be_not_applicable:
        reasoning = f"Not applicable is not permitted here. The judge said: {returned.reasoning}"
        return Verdict(plan, Judgment.error(reasoning, Code.UNDECLARED_NOT_APPLICABLE), original=returned)
    return Verdict(plan, returned)


def rejected_verdict(plan: Plan, returned: Judgment, reasoning: str) -> Verdict:
    """The verdict of a judge whose answer cannot count: an error, with the answer kept beside it."""
    treatment = Judgment.error(reasoning, Code.RETURNED_RESULT_REJECTED, requirement=plan.requirement)
    return Verdict(plan, treatment, original=returned)


def ends_cascade(tier: Verdict) -> bool:
    """Whether a cascade ends at this tier."""
    status = tier.judgment.status
    if tier.plan.until is Until.ANY_FAILS:
        return any(opinion.status is Status.FAIL for opinion in tier.opinions)
    if tier.plan.until is Until.ALL_PASS:
        return {opinion.status for opinion in tier.opinions} == {Status.PASS} and not tier.undecided
    if tier.plan.until is Until.CONCLUSIVE:
        return status.measured
    return tier.plan.until is Until.FINAL or status.value == tier.plan.until


def combine(plan: Plan, members: Sequence[Verdict], custom: Decide | None = None) -> Judgment:
    """What a jury makes of its members' verdicts. Running a jury and validating a record both come here."""
    if plan.kind is Kind.CASCADE:
        return _cascade_result(members[-1])
    if plan.voting is None:
        return _roll_up(members)
    if len(members) == 1 and not _gave_no_result(members[0]):
        return members[0].judgment
    if broken := [member.name for member in members if member.plan.kind is not Kind.JUDGE and member.undecided]:
        return Judgment.error(f"No vote was held, since {listing(broken)} reached no decision.", Code.STAGE_FAILED)
    return vote(plan.voting, [Ballot(m.name, m.judgment, m.plan.weight) for m in members], custom)


def _gave_no_result(member: Verdict) -> bool:
    """Whether it gave no valid return: it raised, returned nothing, was rejected or could not be started."""
    if member.plan.kind is Kind.JUDGE:
        return member.original is not None or member.judgment.code is Code.JUDGE_FAILED
    return not member.members and member.undecided


def _cascade_result(tier: Verdict) -> Judgment:
    if _gave_no_result(tier):
        return Judgment.error(f"No tier decided. {tier.name}: {tier.judgment.reasoning}", Code.NO_TIER_DECIDED)
    if tier.plan.until is Until.ANY_FAILS and tier.judgment.status is not Status.FAIL:
        reason = next(opinion.reasoning for opinion in tier.opinions if opinion.status is Status.FAIL)
        return Judgment.of(False, f"A seat of {tier.name} failed. {reason}".strip())
    return tier.judgment


_ROLL_UP_WORDS = {
    Status.PASS: "met",
    Status.FAIL: "broken",
    Status.ABSTAIN: "could not be established",
    Status.ERROR: "could not be judged",
    Status.NOT_APPLICABLE: "not applicable",
}


def _roll_up(members: Sequence[Verdict]) -> Judgment:
    names: dict[Status, list[str]] = {status: [] for status in _ROLL_UP_WORDS}
    for member in members:
        if not member.plan.advisory:
            names[member.judgment.status].append(member.name)
    parts = [
        f"{len(found)} {_ROLL_UP_WORDS[status]}" + ("" if status is Status.PASS else f" ({listing(found)})")
        for status, found in names.items()
        if found
    ]
    reasoning = f"{count(sum(map(len, names.values())), 'binding requirement')}: {', '.join(parts)}."
    if advice := [m.name for m in members if m.plan.advisory and m.judgment.status is Status.FAIL]:
        reasoning += f" Advice not followed: {listing(advice)}."
    if names[Status.FAIL]:
        return Judgment.of(False, reasoning)
    if names[Status.ABSTAIN] or names[Status.ERROR]:
        return Judgment.abstain(reasoning)
    return Judgment.of(True, reasoning) if names[Status.PASS] else Judgment.not_applicable(reasoning)


def validate(verdict: Verdict, rules: Sequence[Rule] = ()) -> None:
    """Raise `VerdictError` unless every result in `verdict` is the one that its members give."""
    _validate(verdict, rules)
    judgment = verdict.judgment
    if verdict.members or verdict.original is not None or judgment.invocations or judgment.cites or judgment.checks:
        # A roster owns the call that its items cite, so an item on its own cannot show it.
        is_item = verdict.plan.kind is Kind.JUDGE and verdict.plan.judge is None
        check_invocations(verdict.judgments(), may_cite_others=is_item)


def _validate(verdict: Verdict, rules: Sequence[Rule]) -> None:
    for member in verdict.members:
        _validate(member, rules)
    for judgment in (verdict.judgment, verdict.original):
        if judgment is not None and judgment.checks:
            check_size(judgment)
    problem = _judge_problem(verdict) if verdict.plan.kind is Kind.JUDGE else _jury_problem(verdict, rules)
    if problem:
        raise VerdictError(f"The verdict of {verdict.name!r} contradicts itself: {problem}.")


def _judge_problem(verdict: Verdict) -> str | None:
    if verdict.members:
        return "a judge has no members"
    if verdict.original is None:
        return (
            None
            if judge_verdict(verdict.plan, verdict.judgment).original is None
            else "its seat may not give that answer"
        )
    expected = judge_verdict(verdict.plan, verdict.original)
    # A roster may reject an answer for what else the reply held, which the answer alone does not show.
    allowed = [Code.RETURNED_RESULT_REJECTED, *([] if expected.original is None else [expected.judgment.code])]
    return None if verdict.judgment.code in allowed else "a rejected return is not treated as its error"


def _jury_problem(verdict: Verdict, rules: Sequence[Rule]) -> str | None:
    plan, members, stored = verdict.plan, verdict.members, verdict.judgment
    if verdict.original is not None:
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
    if cascade and (any(map(ends_cascade, members[:-1])) or not ends_cascade(members[-1])):
        return "it did not end at the first tier that stops it"
    known = (rule.decide for rule in rules if plan.voting and rule.voting.custom == plan.voting.custom)
    derived = combine(plan, members, next(known, None) or (lambda _: stored))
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
