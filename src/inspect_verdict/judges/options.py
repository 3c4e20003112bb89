"""Checks on a judge's options, so that a mistake stops the run before it starts."""

import os
import re
from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Annotated, Any, ParamSpec, TypeVar, get_args, get_type_hints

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
        name, types = factory.__name__, option_types(factory)
        for option in kwargs.keys() - types.keys():
            raise VerdictError(f"{name} has no option {option!r}. {suggest(option, types)}")
        try:
            signature(factory).bind(*args, **kwargs)
        except TypeError as error:
            raise VerdictError(f"{name}: {error}.") from error
        options = dict(zip(types, args, strict=False)) | kwargs
        for option, value in options.items():
            try:
                options[option] = msgspec.convert(msgspec.to_builtins(value, enc_hook=_path), types[option])
            except (msgspec.ValidationError, TypeError) as error:
                problem = "It may not be blank" if "matching regex" in str(error) else error
                raise VerdictError(f"{name}: {option} cannot be {value!r}. {problem}.") from error
        build: Callable[..., T] = factory
        return build(**options)

    return create


def option_types(factory: Callable[..., object]) -> dict[str, Any]:
    """Give the type of each option of a judge's factory, including those behind `**options: Unpack[...]`."""
    types = get_type_hints(factory, include_extras=True)
    del types["return"]
    for shared in get_args(types.pop("options", None)):
        types |= get_type_hints(shared, include_extras=True)
    return types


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
