"""Plain functions as judges, and how any function is described in a configuration."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any

from inspect_verdict.base import VerdictError, clip, digest_of
from inspect_verdict.judging.judge import Description, Judge
from inspect_verdict.judging.judgment import Judgment
from inspect_verdict.judging.trials.trial import Trial

_ARGUMENTS: dict[str, Callable[[Trial], object]] = {
    "trial": lambda trial: trial,
    **{name: attrgetter(name) for name in ("output", "case", "tool_calls", "requirement", "context")},
    **{name: attrgetter(name) for name in ("conversation", "replies", "raw_output")},
    **{name: attrgetter(f"case.{name}") for name in ("input", "metadata")},
    "targets": attrgetter("case.target"),
    "target": lambda trial: trial.case.target[0],
}


def function_judge(function: Callable[..., Any], *, name: str | None = None, revision: int = 1) -> Judge:
    """A judge from a function, sync or async, that returns a bool or a `Judgment`.

    Its parameters are filled by name. A sync one runs in a thread, so that a slow one holds up no other trial.

    Args:
        function: The function. Its parameters are named after parts of the trial, such as `output` and `target`.
        name: The judge's name. By default, the function's.
        revision: Raise it when something that the function calls would judge differently.
    """
    description = describe_function(function, name, revision)
    parameters = inspect.signature(function).parameters.values()
    wanted = [parameter.name for parameter in parameters if parameter.name in _ARGUMENTS]
    if any(parameter.name == "state" for parameter in parameters):
        raise VerdictError("To seat an Inspect scorer, wrap its factory: inspect_scorer(includes, {...options}).")
    if not wanted:
        raise VerdictError(
            f"{description.name} takes nothing of the trial. Name its parameters from: {', '.join(_ARGUMENTS)}. "
            "If it builds a judge, call it first."
        )
    for parameter in parameters:
        optional = parameter.default is not parameter.empty or parameter.kind in _VARIADIC
        if parameter.name not in _ARGUMENTS and not optional:
            raise VerdictError(
                f"The judge {description.name} has a parameter {parameter.name!r} that nothing fills. "
                f"Name its parameters from: {', '.join(_ARGUMENTS)}."
            )
    if isinstance(function, partial):
        wanted = [argument for argument in wanted if argument not in function.keywords]
    is_async = inspect.iscoroutinefunction(function)

    async def judge(trial: Trial) -> Judgment:
        from anyio import to_thread

        # A blank target is in every output, so `target in output` would pass without measuring anything.
        targets = [target for target in trial.case.target if target.strip()]
        if not targets and {"target", "targets"} & set(wanted):
            return Judgment.abstain("The case has no target.")
        if "target" in wanted and len(trial.case.target) > 1:
            return Judgment.error("The case has several targets. Take `targets` in place of `target`.")
        if "tool_calls" in wanted and trial.tool_calls is None:
            return Judgment.abstain("No tool trace was recorded.")
        if "context" in wanted and trial.context is None:
            return Judgment.abstain("The trial has no context.")
        call = partial(function, **{argument: _ARGUMENTS[argument](trial) for argument in wanted})
        result = call() if is_async else await to_thread.run_sync(call, abandon_on_cancel=True)
        return _judgment(await result if inspect.isawaitable(result) else result)

    return Judge(description, judge)


_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def _judgment(result: object) -> Judgment:
    if isinstance(result, Judgment):
        return result
    # NumPy's boolean is no subclass of bool, but shares its name.
    if type(result).__name__ == "bool":
        return Judgment.of(bool(result))
    raise TypeError(
        f"the function returned {clip(repr(result), 80)}. Return True, False or a Judgment; "
        "for a number, Judgment.of(number >= threshold, score=number)."
    )


def describe_function(
    function: Callable[..., Any], name: str | None = None, revision: int = 1, options: dict[str, Any] | None = None
) -> Description:
    """Describe a function by its name and a digest of its source and constants, so that an edit is another grader."""
    given: list[object] = []
    while isinstance(function, partial):
        given += [*function.args, *function.keywords.items()]
        function = function.func
    function = inspect.unwrap(function)
    named: Any = function if inspect.isroutine(function) else type(function)
    code = getattr(function, "__code__", None)
    try:
        source = inspect.getsource(named)
    except (OSError, TypeError):
        source = repr((code.co_code, code.co_names, [*map(_constant, code.co_consts)])) if code else named.__qualname__
    parameters = inspect.signature(function).parameters.values() if code else ()
    given += [parameter.default for parameter in parameters]
    scope = getattr(function, "__globals__", {})
    given += [scope.get(word) for word in sorted(set(re.findall(r"\b_*[A-Z][A-Z\d_]*\b", source)))]
    held: list[object] = [*getattr(getattr(function, "__self__", function), "__dict__", {}).values()]
    for cell in getattr(function, "__closure__", None) or ():
        with suppress(ValueError):  # A cell is empty until the enclosing function assigns to it.
            held.append(cell.cell_contents)
    # A list or a dict that a closure or an object holds is as likely a cache as a setting.
    given += [value for value in held if not isinstance(value, list | dict | set)]
    digest = digest_of([source, [*map(_constant, given)]])[:16]
    return Description(name or named.__name__.strip("<>"), revision, {**(options or {}), "code": digest})


def _constant(value: object, depth: int = 0) -> str:
    """Plain data as text that is the same in every process. Anything else is left out."""
    if isinstance(value, re.Pattern):
        return repr((value.pattern, value.flags))
    if isinstance(value, list | tuple | set | frozenset | dict) and depth < 8:
        items = [_constant(item, depth + 1) for item in (value.items() if isinstance(value, dict) else value)]
        return repr(sorted(items) if isinstance(value, set | frozenset) else items)
    return repr(value) if isinstance(value, str | bytes | int | float) else ""
