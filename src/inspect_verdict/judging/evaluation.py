"""A verdict, beside what a reliance policy said about it."""

from enum import StrEnum

from msgspec import Struct

from inspect_verdict.judging.judge import Description
from inspect_verdict.judging.judgment import Status
from inspect_verdict.judging.requirement import Record
from inspect_verdict.judging.verdict import Verdict


class Action(StrEnum):
    """What a reliance policy may decide about a verdict."""

    RELY = "RELY"
    ABSTAIN = "ABSTAIN"
    ESCALATE = "ESCALATE"


class Decided(Record, frozen=True, tag="decided", tag_field="kind"):
    """A decision on whether to rely on a verdict.

    Args:
        action: To rely on a FAIL is to trust the failure. To escalate runs nothing: it lists the case for review.
        reason: Why.
        by: Who or what decided, such as a reviewer, a model or a service. It is stored with the decision.
    """

    action: Action
    reason: str
    by: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.action, Action) or not self.reason.strip():
            raise ValueError("A reliance decision needs an Action and a reason.")
        if not isinstance(self.by, str):
            raise ValueError(f"`by` names who or what decided, as text; got {self.by!r}.")


class Failed(Record, frozen=True, tag="failed", tag_field="kind"):
    """The record of a reliance policy that raised or returned no decision."""

    reason: str


class Evaluation(Struct, frozen=True):
    """A verdict, with what a reliance policy decided about it. Only a pass that was not withheld is true.

    `reliance` and `policy` are None when no policy was requested.
    """

    verdict: Verdict
    reliance: Decided | Failed | None = None
    policy: Description | None = None

    def __post_init__(self) -> None:
        if self.policy and self.reliance is None:
            raise ValueError(f"The policy {self.policy.name} was requested, but its result is missing.")

    def __bool__(self) -> bool:
        return self.passed

    @property
    def action(self) -> Action | None:
        return self.reliance.action if isinstance(self.reliance, Decided) else None

    @property
    def withheld(self) -> bool:
        """Whether a policy abstained, escalated or failed. The verdict then measures nothing."""
        return self.reliance is not None and self.action is not Action.RELY

    @property
    def reliance_reason(self) -> str:
        """The reason for the reliance decision, with who or what made it. Empty when no policy was requested."""
        if isinstance(self.reliance, Decided) and self.reliance.by:
            return f"{self.reliance.reason} (Decided by {self.reliance.by}.)"
        return self.reliance.reason if self.reliance else ""

    @property
    def passed(self) -> bool:
        return self.verdict.judgment.status is Status.PASS and not self.withheld
