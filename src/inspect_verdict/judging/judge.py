"""What a judge is, and what it looks at."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from inspect_verdict.cases.case import Case, ToolCall
from inspect_verdict.judging.judgment import Judgment


@dataclass(frozen=True)
class Trial:
    """One epoch of one case. `tool_calls` is None when no trace was observed, and empty when no call was made."""

    case: Case
    output: str
    tool_calls: tuple[ToolCall, ...] | None = None


class Description(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A judge's configuration. `revision` rises whenever the same trial could be judged differently."""

    name: str
    revision: int
    options: dict[str, Any] = {}


@dataclass(frozen=True)
class Judge:
    description: Description
    judge: Callable[[Trial], Awaitable[Judgment]]

    async def __call__(self, trial: Trial) -> Judgment:
        try:
            return await self.judge(trial)
        except Exception as error:
            return Judgment.error(f"{type(error).__name__}: {error}")
