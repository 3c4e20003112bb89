"""What a judge may use beyond the trial itself. The runtime supplies these, so judges do no I/O of their own."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from inspect_verdict.judging.findings import Invocation

GRADER_ROLE = "grader"


@dataclass(frozen=True)
class Request:
    """One question to a model role.

    `schema` is the JSON Schema that the reply should follow. `timeout` is in seconds, and reaches the provider's call.
    With `turns` above zero the model may first explore the workspace with tools, for at most that many turns.
    `member` says which model to ask where the role is bound to several.
    """

    system: str
    prompt: str
    schema: dict[str, Any] | None = None
    role: str = GRADER_ROLE
    timeout: float | None = None
    max_tokens: int | None = None
    turns: int = 0
    member: int = 0


@dataclass(frozen=True)
class Reply:
    """A grader's reply. If the call failed or was cut off, `problem` says so, and `text` is not to be parsed."""

    text: str
    invocation: Invocation
    problem: str | None = None


Grader = Callable[[Request], Awaitable[Reply]]
"""Puts a request to the model that is bound to its role."""


@dataclass(frozen=True)
class CommandResult:
    """A command that ran to its end."""

    exit_code: int
    stdout: str
    stderr: str


class Workspace(Protocol):
    """The sample's sandbox. Paths are relative to its working folder."""

    async def read(self, path: str) -> bytes:
        """Raises `FileNotFoundError`, `IsADirectoryError` or `PermissionError`."""
        ...

    async def run(self, command: list[str], timeout: float | None = None) -> CommandResult:
        """Raises `TimeoutError`, or `OSError` when the command cannot be started."""
        ...


@dataclass(frozen=True)
class Services:
    """What the runtime lends a judge: the grader and the workspace.

    `native` is Inspect's `(TaskState, Target)`, for wrapped scorers. Errors in `fatal` are never recorded.
    `panels` gives the number of models in each role that is bound to several.
    """

    grader: Grader | None = None
    workspace: Workspace | None = None
    native: Any = None
    fatal: tuple[type[BaseException], ...] = ()
    panels: Mapping[str, int] = field(default_factory=dict)

    def escapes(self, error: BaseException) -> bool:
        """Whether `error` must reach the caller, as cancellation and Inspect's limits do."""
        if isinstance(error, BaseExceptionGroup):
            return any(map(self.escapes, error.exceptions))
        return not isinstance(error, Exception) or isinstance(error, (MemoryError, *self.fatal))
