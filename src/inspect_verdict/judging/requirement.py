"""What must be true of a subject. A requirement is data: it holds no judge and no policy."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import force_setattr

from inspect_verdict.base import VerdictError, redact_settings

T = TypeVar("T")


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The base class of everything that a stored verdict holds: frozen, and strict about unknown fields."""


class Keyword(StrEnum):
    """RFC 2119's five levels. Its other words are synonyms of these."""

    MUST = "MUST"
    MUST_NOT = "MUST NOT"
    SHOULD = "SHOULD"
    SHOULD_NOT = "SHOULD NOT"
    MAY = "MAY"


class Source(Record, frozen=True):
    """The artifact that a requirement was read from, and the SHA-256 of its text."""

    artifact: str
    sha256: str


class Ears(Record, frozen=True, tag="ears", tag_field="kind"):
    """The specification of a requirement that is written in EARS."""

    pattern: Literal["ubiquitous", "event", "state", "unwanted", "optional", "complex"] = "ubiquitous"


class Rfc2119(Record, frozen=True, tag="rfc2119", tag_field="kind"):
    """The specification of a requirement that is written with RFC 2119's keywords."""

    keyword: Keyword
    reason: str = ""


class AllOf(Record, frozen=True, tag="all_of", tag_field="kind"):
    """A specification that is met when every part is. When `applicable` is false, nothing is judged."""

    requirements: "tuple[Requirement, ...]"
    applicable: bool = True

    def __post_init__(self) -> None:
        check_unique([part.id for part in self.requirements], "requirement")


class CustomSpecification(Record, frozen=True, tag="custom", tag_field="kind"):
    """A specification of the user's own type, as it is stored: the type's name and its fields as JSON."""

    type: str
    fields: dict[str, Any]

    @classmethod
    def of(cls, value: object) -> "CustomSpecification":
        """The stored form of a dataclass, a msgspec struct or a pydantic model."""
        name = type(value).__name__
        try:
            fields = msgspec.json.decode(msgspec.json.encode(value, enc_hook=_dump_model), type=dict)
        except (TypeError, ValueError, RecursionError) as error:
            raise VerdictError(
                f"A specification is a dataclass, a msgspec struct or a pydantic model with JSON fields, and this "
                f"{name} is not: {error}."
            ) from error
        if redact_settings(fields) != fields:
            raise VerdictError(f"A field of {name} looks like a credential, and logs store it. Remove or rename it.")
        return cls(name, fields)


def _dump_model(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    raise TypeError(f"a {type(value).__name__} is not JSON")


class Requirement(Record, frozen=True):
    """One thing that must be true of a subject. Two requirements are the same only when every field is.

    Args:
        id: Its name, which is unique in a jury.
        text: What it asks, in words.
        revision: Its version, in whatever form its authors use.
        specification: Its structure: None for plain text, one of ours, or a dataclass, msgspec struct or pydantic
            model of your own, which `specification_as` gives back.
        source: The document that it was read from.
        applies_when: Its condition. Only a requirement that has one may be found not applicable.
        context: What a reader needs to understand `text`, such as the paragraph that it was taken from.
    """

    id: str
    text: str
    revision: str = "1"
    specification: Ears | Rfc2119 | AllOf | CustomSpecification | None = None
    source: Source | None = None
    applies_when: str = ""
    context: str = ""

    def __post_init__(self) -> None:
        if not (self.id.strip() and self.text.strip() and self.revision.strip()):
            raise VerdictError(f"The requirement {self.id!r} needs an id, a text and a revision that are not blank.")
        given: object = self.specification
        if not isinstance(given, Ears | Rfc2119 | AllOf | CustomSpecification | None):
            force_setattr(self, "specification", CustomSpecification.of(given))

    def specification_as(self, kind: type[T]) -> T:
        """Give back a specification of your own type. The reader names the type: stored data never loads code.

        Args:
            kind: The class that the specification was built from.
        """
        stored = self.specification
        if not isinstance(stored, CustomSpecification) or stored.type != kind.__name__:
            raise VerdictError(f"The requirement {self.id!r} has no specification of the type {kind.__name__}.")
        data, validate = msgspec.json.encode(stored.fields), getattr(kind, "model_validate_json", None)
        try:
            return validate(data) if validate else msgspec.json.decode(data, type=kind)
        except ValueError as error:
            raise VerdictError(f"The specification of {self.id!r} does not fit {kind.__name__}: {error}") from error

    @property
    def keyword(self) -> Keyword:
        """How strongly it binds. Anything that is not written in RFC 2119's words is a MUST."""
        return self.specification.keyword if isinstance(self.specification, Rfc2119) else Keyword.MUST


def check_unique(names: Iterable[str], noun: str) -> None:
    """Refuse an empty list, which would pass vacuously, and a name that is used twice."""
    counts = Counter(names)
    if not counts:
        raise VerdictError(f"At least one {noun} is needed.")
    for name, times in counts.items():
        if times > 1:
            raise VerdictError(f"The {noun} {name!r} appears {times} times. Give each its own name.")
