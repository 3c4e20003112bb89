"""What must be true of a subject. A requirement is data: it holds no judge and no policy."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from inspect_verdict.base.errors import VerdictError


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The settings of everything that a stored verdict holds."""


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
    pattern: Literal["ubiquitous", "event", "state", "unwanted", "optional", "complex"] = "ubiquitous"


class Rfc2119(Record, frozen=True, tag="rfc2119", tag_field="kind"):
    keyword: Keyword
    reason: str = ""


class AllOf(Record, frozen=True, tag="all_of", tag_field="kind"):
    """Met when every part is. When `applicable` is false, nothing is judged."""

    requirements: "tuple[Requirement, ...]"
    applicable: bool = True

    def __post_init__(self) -> None:
        check_unique([part.id for part in self.requirements], "requirement")


class Requirement(Record, frozen=True):
    """Two requirements are the same only when every field is.

    `specification` is None for plain text. Only a requirement with `applies_when` may be found not applicable.
    `context` is what a reader needs to understand `text`, such as the paragraph that it was taken from.
    """

    id: str
    text: str
    revision: str = "1"
    specification: Ears | Rfc2119 | AllOf | None = None
    source: Source | None = None
    applies_when: str = ""
    context: str = ""

    def __post_init__(self) -> None:
        if not (self.id.strip() and self.text.strip() and self.revision.strip()):
            raise VerdictError(f"The requirement {self.id!r} needs an id, a text and a revision that are not blank.")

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
