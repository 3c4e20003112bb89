"""What a judge is, and what it looks at."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import clip, redact
from inspect_verdict.cases.case import Case, ToolCall
from inspect_verdict.judging.judgment import Code, Judgment
from inspect_verdict.judging.requirement import Record, Requirement
from inspect_verdict.judging.services import Grader, Services, Workspace


@dataclass(frozen=True)
class Trial:
    """One epoch of one case.

    `tool_calls` is None when no trace was observed, and empty when no call was made.
    `requirement` is the one that the judge was assigned to, if any.
    """

    case: Case
    output: str
    tool_calls: tuple[ToolCall, ...] | None = None
    services: Services = field(default=Services(), repr=False, compare=False)
    requirement: Requirement | None = None

    @property
    def grader(self) -> Grader:
        if self.services.grader is None:
            raise VerdictError("This judge calls a model, and the trial has no grader. Run it as an Inspect scorer.")
        return self.services.grader

    @property
    def workspace(self) -> Workspace:
        if self.services.workspace is None:
            raise VerdictError("This judge reads a workspace, and the trial has none. Give the task a sandbox.")
        return self.services.workspace


class Description(Record, frozen=True):
    """A judge's configuration. `revision` rises whenever the same trial could be judged differently.

    `options` is JSON, and holds everything that makes two such judges differ, prompts included.
    `roles` are the model roles that it calls, each of which must be bound before a run starts.
    """

    name: str
    revision: int
    options: dict[str, Any] = {}
    roles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Judge:
    """Looks at one trial. Building one reads no evidence and calls no model."""

    description: Description
    judge: Callable[[Trial], Awaitable[Judgment]]

    async def __call__(self, trial: Trial) -> Judgment:
        """The judgment, or an error that records what went wrong. Cancellation and limits escape."""
        try:
            returned: object = await self.judge(trial)
        except Exception as error:
            if trial.services.escapes(error):
                raise
            return Judgment.error(error_text(error), Code.JUDGE_FAILED)
        if isinstance(returned, Judgment):
            return returned
        return Judgment.error(f"The judge returned {clip(repr(returned), 80)}, not a judgment.", Code.JUDGE_FAILED)


def error_text(error: BaseException) -> str:
    """All that is stored of an exception: its type and message, without credentials."""
    return f"{type(error).__name__}: {clip(redact(str(error)), 4000)}"
