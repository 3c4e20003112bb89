"""What every table of a policy shares: strict types, positional arguments, and errors that a person can act on."""

import os
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from inspect_verdict.base import VerdictError, clip, redact, suggest

Flag = Annotated[bool, Field(strict=True)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Rate = Annotated[Number, Field(ge=0, le=1)]
Amount = Annotated[Number, Field(ge=0)]
Confidence = Annotated[Number, Field(ge=0.5, le=0.999999)]
Count = Annotated[int, Field(strict=True, ge=1)]
Name = Annotated[str, Field(strict=True, min_length=1)]
File = Annotated[Name, BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path)]


class Table(BaseModel):
    """A table of a policy file. It cannot be changed, and an unknown key is a mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
    positional: ClassVar[tuple[str, ...]] = ()

    def __init__(self, /, *values: Any, **settings: Any) -> None:
        named = dict(zip(self.positional, values, strict=False))
        if len(named) < len(values) or named.keys() & settings.keys():
            takes = (
                f"only these by position, once: {', '.join(self.positional)}" if self.positional else "only keywords"
            )
            raise TypeError(f"{type(self).__name__} takes {takes}.")
        for key, value in (named | settings).items():
            if isinstance(value, Table) and Ellipsis in get_args(
                getattr(type(self).model_fields.get(key), "annotation", 0)
            ):
                raise VerdictError(
                    f"{type(self).__name__}: {key} is a tuple. Write {key}=({type(value).__name__}(...),)."
                )
        try:
            super().__init__(**named, **settings)
        except ValidationError as error:
            raise _explained(type(self), error, type(self).__name__) from None

    # Without this mark pydantic would build each nested table through `__init__`, and merge its mistakes into one.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @classmethod
    def parse(cls, settings: Mapping[str, Any], origin: str) -> Self:
        """Build the table from decoded settings. An error names `origin`, and each mistake with its place and value."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise _explained(cls, error, origin) from None

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Copy the table with some keys changed. Pydantic alone would ignore a misspelt one."""
        for key in (update or {}).keys() - type(self).model_fields.keys():
            raise VerdictError(f"{type(self).__name__}: unknown key {key!r}. {suggest(key, type(self).model_fields)}")
        return super().model_copy(update=update, deep=deep)

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        return ((name, value) for name, value in self if name in self.model_fields_set)


def _explained(root: type[Table], error: ValidationError, origin: str) -> VerdictError:
    mistakes: dict[str, str] = {}
    for one in error.errors():
        table, path = _locate(root, one["loc"])
        place = "".join(f" #{step + 1}" if isinstance(step, int) else f", {step}" for step in path).removeprefix(", ")
        problem = one["msg"].removeprefix("Value error, ").removeprefix("Input ").replace("valid tuple", "list")
        if one["type"] == "extra_forbidden":
            within = f" in {place.rpartition(', ')[0]}" if path[1:] else ""
            problem = f"unknown key {path[-1]!r}{within}. {_key_advice(str(path[-1]), root, table)}"
        elif path and isinstance(one["input"], dict) and one["type"] == "tuple_type":
            problem = f"{place} is a list of tables. Start each with [[{path[-1]}]], in double brackets"
        elif one["type"] == "missing":
            problem = f"{place} is missing"
        elif isinstance(one["input"], dict | Table) or (one["type"] == "value_error" and path[-1] in _tables(root)):
            problem = f"{place}: {problem}" if place else problem
        else:
            problem = f"{place} = {clip(redact(repr(one['input'])), 60)}: {problem}"
        mistakes.setdefault(place, problem if problem.endswith((".", "?")) else f"{problem}.")
    if len(mistakes) == 1:
        return VerdictError(f"{origin}: {mistakes.popitem()[1]}")
    numbered = "".join(f"\n({number}) {text}" for number, text in enumerate(mistakes.values(), 1))
    return VerdictError(f"{origin} has {len(mistakes)} mistakes:{numbered}")


def _tables(table: type[Table]) -> dict[str, type[Table]]:
    """The tables that this one holds, by key."""
    kinds = ((name, kind) for name, field in table.model_fields.items() for kind in get_args(field.annotation))
    return {name: kind for name, kind in kinds if isinstance(kind, type) and issubclass(kind, Table)}


def _locate(table: type[Table], location: tuple[int | str, ...]) -> tuple[type[Table], tuple[int | str, ...]]:
    """The table that a mistake is in, and its path without the names that pydantic gives a union's members."""
    for depth, step in enumerate(location):
        if step in _tables(table):
            table = _tables(table)[str(step)]
        elif isinstance(step, str):
            return table, (*location[: depth + 1], *(n for n in location[depth + 1 :] if isinstance(n, int)))
    return table, location


def _key_advice(key: str, root: type[Table], table: type[Table]) -> str:
    if f"{key}s" in _tables(table):
        return f"Write [[{key}s]]."
    if f"{key}_mean" in table.model_fields:
        return f"Here, write {key}_mean."
    if key in root.model_fields:
        return "It belongs at the top, above the first table."
    for name, other in sorted(_tables(root).items()):
        if key in other.model_fields:
            is_list = Ellipsis in get_args(root.model_fields[name].annotation)
            return f"It belongs under [[{name}]]." if is_list else f"It belongs under [{name}]."
    return suggest(key, table.model_fields)
