"""A verdict, beside what a reliance policy said about it."""

from enum import StrEnum

from msgspec import Struct

from inspect_verdict.judging.judge import Description
from inspect_verdict.judging.judgment import Status
from inspect_verdict.judging.requirement import Record
from inspect_verdict.judging.verdict import Verdict


class Action(StrEnum):
    RELY = "RELY"
    ABSTAIN = "ABSTAIN"
    ESCALATE = "ESCALATE"


class Decided(Record, frozen=True, tag="decided", tag_field="kind"):
    """To rely on a FAIL is to trust the failure. To escalate runs nothing: it lists the case for review."""

    action: Action
    reason: str

    def __post_init__(self) -> None:
        if not isinstance(self.action, Action) or not self.reason.strip():
            raise ValueError("A reliance decision needs an Action and a reason.")


class Failed(Record, frozen=True, tag="failed", tag_field="kind"):
    """The policy raised or returned no decision."""

    reason: str


class Evaluation(Struct, frozen=True):
    """`reliance` and `policy` are None when no policy was requested."""

    verdict: Verdict
    reliance: Decided | Failed | None = None
    policy: Description | None = None

    def __post_init__(self) -> None:
        if self.policy and self.reliance is None:
            raise ValueError(f"The policy {self.policy.name} was requested, but its result is missing.")

    @property
    def action(self) -> Action | None:
        return self.reliance.action if isinstance(self.reliance, Decided) else None

    @property
    def withheld(self) -> bool:
        """Whether a policy abstained, escalated or failed. The verdict then measures nothing."""
        return self.reliance is not None and self.action is not Action.RELY

    @property
    def passed(self) -> bool:
        return self.verdict.judgment.status is Status.PASS and not self.withheld
