"""Checks on a judge's options, so that a mistake stops the run before it starts."""

import os
import re
from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Annotated, ParamSpec, TypeVar, get_type_hints

import msgspec
from msgspec import Meta

from inspect_verdict.base import VerdictError, suggest

P = ParamSpec("P")
T = TypeVar("T")

Text = Annotated[str, Meta(pattern=r"\S")]
Texts = Text | Annotated[list[Text], Meta(min_length=1)]
Share = Annotated[float, Meta(gt=0, le=1)]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(gt=0)]


def validate_options(factory: Callable[P, T]) -> Callable[P, T]:
    """Hold a factory's arguments to their annotations: from a command line, "false" would otherwise be true."""

    @wraps(factory)
    def create(*args: P.args, **kwargs: P.kwargs) -> T:
        name, parameters = factory.__name__, signature(factory)
        for option in kwargs.keys() - parameters.parameters.keys():
            raise VerdictError(f"{name} has no option {option!r}. {suggest(option, parameters.parameters)}")
        try:
            bound = parameters.bind(*args, **kwargs)
        except TypeError as error:
            raise VerdictError(f"{name}: {error}.") from error
        hints = get_type_hints(factory, include_extras=True)
        for option, value in bound.arguments.items():
            try:
                plain = msgspec.to_builtins(value, enc_hook=_path)
                bound.arguments[option] = msgspec.convert(plain, hints[option])
            except (msgspec.ValidationError, TypeError) as error:
                problem = "It may not be blank" if "matching regex" in str(error) else error
                raise VerdictError(f"{name}: {option} cannot be {value!r}. {problem}.") from error
        return factory(*bound.args, **bound.kwargs)

    return create


def _path(value: object) -> str:
    if isinstance(value, os.PathLike):
        return str(os.fspath(value))
    raise TypeError("Options are JSON values, so that the log can hold them")


def as_list(texts: str | list[str]) -> list[str]:
    """One text or several, as a list."""
    return [texts] if isinstance(texts, str) else texts


def compile_pattern(judge: str, pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compile a judge's regular expression, or say what is wrong with it."""
    try:
        return re.compile(pattern, flags)
    except re.error as error:
        raise VerdictError(f"{judge}: {pattern!r} is not a regular expression ({error}).") from error
