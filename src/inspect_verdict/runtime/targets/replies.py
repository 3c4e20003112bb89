"""What an app answers, and the ways in which it can fail to."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from inspect_verdict.base import VerdictError, clip, listing
from inspect_verdict.cases import ABSENT, SystemReply, calls_of, find_cell, passages_of, text_of

MAX_REPLY_BYTES = 10_000_000
TOO_LARGE = "The app's reply is too large: over 10 MB."


class AppError(Exception):
    """The error of an app that gave no answer. It costs that one case, which is then unmeasured."""


class AppBusy(AppError):
    """The error of an app that answered 429 or 5xx, and may be retried. `wait` is the seconds that it asked for."""

    def __init__(self, message: str, rate_limited: bool = False, wait: float | None = None) -> None:
        super().__init__(message)
        self.rate_limited, self.wait = rate_limited, wait


class ReplyPaths(NamedTuple):
    """The dotted paths of a reply's parts. One that is given must be there; None stands for the usual name."""

    output: str | None = None
    context: str | None = None
    tool_calls: str | None = None


def reply_of(returned: Any, fields: ReplyPaths) -> SystemReply:
    """Read what a function returned or an endpoint sent. Raises `AppError` unless it holds an answer."""
    if isinstance(returned, str) and not any(fields):
        return SystemReply(returned)
    if not isinstance(returned, Mapping) and not (fields.output and isinstance(returned, list)):
        wanted = f"an object with {next(filter(None, fields))!r}" if any(fields) else "text or an object with 'output'"
        raise AppError(f"The app returned {clip(repr(returned), 200)}, and not {wanted}.")
    try:
        output = _part(returned, "output", fields.output, required=False)
        calls = calls_of(_part(returned, "tool_calls", fields.tool_calls))
        reply = SystemReply(text_of(output), calls, passages_of(_part(returned, "context", fields.context)))
        problem = text_of(_part(returned, "error", None) or None)
    except VerdictError as error:
        raise AppError(f"The app's reply cannot be read: {error}") from None
    if problem and not reply.output.strip():
        raise AppError(f"The app reported an error: {clip(problem, 500)}")
    if output is None and not calls:
        _part(returned, "output", fields.output, required=True)
        raise AppError(f"The reply's {fields.output or 'output'!r} is null.")
    if isinstance(output, Mapping) and output.get("role") == "assistant":
        raise AppError(
            f"The output is a whole message. Name its text: --app-output {fields.output or 'output'}.content"
        )
    return reply


def _part(returned: Any, name: str, path: str | None, required: bool = False) -> Any:
    value = find_cell(returned, path or name)
    if value is ABSENT and (path or required):
        keys = f" Its fields are: {listing(list(map(str, returned)), 20)}." if isinstance(returned, Mapping) else ""
        raise AppError(f"The reply has no field {path or name!r}.{keys} Name one with --app-{name.replace('_', '-')}.")
    return None if value is ABSENT else value
