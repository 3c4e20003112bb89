"""A Python function as an app."""

import math
import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from inspect import isawaitable, iscoroutinefunction, signature
from pathlib import Path
from typing import Any

import anyio
import anyio.to_thread

from inspect_verdict.base import VerdictError, suggest
from inspect_verdict.runtime.modules import import_file
from inspect_verdict.runtime.targets.replies import AppError


class FunctionApp:
    """Calls `FILE.py:NAME` or `MODULE:NAME` with the question, or with the conversation if it takes `messages`."""

    def __init__(self, spec: str) -> None:
        self._function = _import_function(spec)
        parameters = signature(self._function)
        first = next(iter(parameters.parameters.values()), None)
        self._takes_messages = first is not None and first.name == "messages"
        self._by_name = first is not None and self._takes_messages and first.kind is first.KEYWORD_ONLY
        try:
            parameters.bind(messages=[]) if self._by_name else parameters.bind("")
        except TypeError as error:
            raise VerdictError(
                f"{spec} must take one argument: the question, or `messages`. It takes {parameters}."
            ) from error

    async def __call__(self, question: str, messages: list[dict[str, str]]) -> Any:
        argument = messages if self._takes_messages else question
        call = partial(self._function, messages=argument) if self._by_name else partial(self._function, argument)
        try:
            if iscoroutinefunction(self._function):
                return await call()
            # Inspect limits the calls in flight. A thread that hangs is left behind, and keeps nothing waiting.
            returned = await anyio.to_thread.run_sync(
                call, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(math.inf)
            )
            return await returned if isawaitable(returned) else returned
        except (Exception, SystemExit) as error:
            raise AppError(f"The app raised {type(error).__name__}: {error}") from error


def _import_function(spec: str) -> Callable[..., Any]:
    where, _, name = spec.rpartition(":")
    if not where or not name.replace(".", "_").isidentifier():
        raise VerdictError(f"{spec!r} names no app. Write FILE.py:FUNCTION, MODULE:FUNCTION or a URL with http://.")
    is_file = where.endswith(".py")
    if is_file and not os.path.isfile(where):
        raise VerdictError(f"{where}: no such file.")
    # As under `python FILE` or `python -m`, the app can import its neighbours, also while it runs.
    folders = [str(Path(where).resolve().parent), os.getcwd()] if is_file else [os.getcwd()]
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    try:
        module = import_file(Path(where).resolve()) if is_file else import_module(where)
    except (Exception, SystemExit) as error:
        raise VerdictError(f"{where} cannot be imported: {type(error).__name__}: {error}") from error
    found: Any = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if not callable(found):
        functions = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise VerdictError(f"{where} has no function {name!r}. {suggest(name, functions)}")
    function: Callable[..., Any] = found
    return function
