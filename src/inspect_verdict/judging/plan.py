"""A jury's configuration: what `describe()` gives before it runs, and what each of its verdicts carries."""

import math
from collections.abc import Iterator
from enum import StrEnum

import msgspec
from msgspec.structs import replace

from inspect_verdict.base import VerdictError, canonical_json, clip, redact_settings
from inspect_verdict.judging.judge import Description
from inspect_verdict.judging.requirement import AllOf, Record, Requirement, check_unique
from inspect_verdict.judging.voting import Voting

VERSION = 1
"""The format of a stored verdict and of a description."""
MAX_DEPTH = 8
MAX_MEMBERS = 1000
MAX_NAME = 128


class Kind(StrEnum):
    """Whether a plan is that of one judge, or of which sort of jury."""

    JUDGE = "judge"
    PANEL = "panel"
    CASCADE = "cascade"
    ALL_OF = "all_of"
    ROSTER = "roster"


class Until(StrEnum):
    """When a cascade stops at a tier. The first two read the opinions of its seats; the others, its conclusion."""

    ANY_FAILS = "any_fails"
    ALL_PASS = "all_pass"
    PASS = "pass"
    FAIL = "fail"
    CONCLUSIVE = "conclusive"
    FINAL = "final"


class Plan(Record, frozen=True):
    """One judge or jury, and its place in the jury above it. A plan that exists is one that can run.

    `not_applicable` says when a judge may answer so. An `advisory` member is reported, and changes no conclusion.
    `select` describes the function that picks the evidence that it sees.
    """

    name: str
    kind: Kind = Kind.JUDGE
    judge: Description | None = None
    voting: Voting | None = None
    members: "tuple[Plan, ...]" = ()
    weight: float = 1.0
    not_applicable: str = ""
    until: Until | None = None
    requirement: Requirement | None = None
    advisory: bool = False
    select: Description | None = None

    def __post_init__(self) -> None:
        if not self.name.strip() or len(self.name) > MAX_NAME or not self.name.isprintable():
            raise VerdictError(f"A name needs 1 to {MAX_NAME} printable characters; got {clip(self.name, 200)!r}.")
        if not 0 < self.weight < math.inf:
            raise VerdictError(f"The weight of {self.name!r} must be finite and above zero; got {self.weight}.")
        if (self.kind is Kind.PANEL) != (self.voting is not None) or (self.kind is Kind.JUDGE and self.members):
            raise VerdictError(f"{self.name!r} has parts that a {self.kind} cannot have, or lacks its rule.")
        if self.kind is not Kind.JUDGE:
            self._check_members()

    def _check_members(self) -> None:
        if self.not_applicable:
            raise VerdictError(f"{self.name!r} is a jury. Permit not applicable on the seats inside it instead.")
        paths = [path for path, _ in self.walk()][1:]
        if len(paths) > MAX_MEMBERS or self.depth > MAX_DEPTH:
            raise VerdictError(f"A jury holds at most {MAX_MEMBERS:,} members, nested at most {MAX_DEPTH} deep.")
        check_unique(paths, "requirement" if self.kind in (Kind.ALL_OF, Kind.ROSTER) else "member")
        if self.voting:
            self._check_panel(self.voting)
        elif self.kind is Kind.CASCADE:
            self._check_cascade()
        elif all(member.advisory for member in self.members):
            raise VerdictError(
                f"No requirement of {self.name!r} binds, so it could never fail. Add a MUST, or set strict=True "
                "to make SHOULD bind."
            )

    def _check_panel(self, voting: Voting) -> None:
        if voting.reads_scores and len(self.members) == 1:
            raise VerdictError(
                f"The {voting.rule} rule needs two seats or more: a lone seat's judgment stands as it is."
            )
        if isinstance(voting.quorum, int) and voting.quorum > len(self.members):
            raise VerdictError(f"A quorum of {voting.quorum} cannot be met by {len(self.members)} seats.")
        for member in self.members:
            if voting.not_applicable == "refuse" and member.may_be_not_applicable:
                raise VerdictError(
                    f"{member.name!r} may answer not applicable, which the panel refuses. "
                    'Give the panel not_applicable="exclude" or "fail".'
                )

    def _check_cascade(self) -> None:
        for tier in self.members:
            if tier.until is None or (tier.until is Until.FINAL) != (tier is self.members[-1]):
                raise VerdictError(f"Only the last tier is final, and the others say when to stop: see {tier.name!r}.")
            if tier.until in (Until.ANY_FAILS, Until.ALL_PASS) and not tier.has_opinions:
                raise VerdictError(
                    f'{tier.name!r} has requirements, not seats. Stop on "pass", "fail" or "conclusive".'
                )

    @property
    def depth(self) -> int:
        return 1 + max(member.depth for member in self.members) if self.members else 0

    @property
    def applicable(self) -> bool:
        """False for an AllOf that was switched off."""
        specification = self.requirement.specification if self.requirement and self.kind is Kind.ALL_OF else None
        return not isinstance(specification, AllOf) or specification.applicable

    @property
    def may_be_not_applicable(self) -> bool:
        if self.kind is Kind.JUDGE:
            return bool(self.not_applicable.strip())
        may = [member.may_be_not_applicable for member in self.members if not member.advisory]
        if self.voting:
            return any(may) and (self.voting.not_applicable == "exclude" or len(may) == 1)
        return any(may) if self.kind is Kind.CASCADE else all(may) or not self.applicable

    @property
    def has_opinions(self) -> bool:
        if self.kind is Kind.CASCADE or (self.kind is Kind.PANEL and len(self.members) == 1):
            return all(member.has_opinions for member in self.members)
        return self.kind in (Kind.JUDGE, Kind.PANEL)

    @property
    def roles(self) -> tuple[str, ...]:
        """The model roles that any part of it calls."""
        return tuple(sorted({role for _, plan in self.walk() if plan.judge for role in plan.judge.roles}))

    def walk(self, path: str = "") -> "Iterator[tuple[str, Plan]]":
        """This plan and every member below it, each with its dotted path."""
        yield path, self
        for member in self.members:
            yield from member.walk(member_path(path, member.name))

    def bound_to(self, requirement: Requirement) -> "Plan":
        """This plan, with every part that has no requirement of its own judging `requirement`."""
        if self.requirement:
            return self
        return replace(self, requirement=requirement, members=tuple(m.bound_to(requirement) for m in self.members))


def member_path(parent: str, name: str) -> str:
    """Join a member's name to the dotted path of its jury."""
    return f"{parent}.{name}" if parent else name


def as_stored(description: Description) -> Description:
    """`description` as it will come back from a log: plain JSON, and without credentials."""
    try:
        options = redact_settings(msgspec.json.decode(canonical_json(description.options)))

    except (TypeError, ValueError) as error:
        raise VerdictError(f"The options of {description.name} must be JSON: {error}") from error
    return replace(description, options=options)
