"""Findings, and the one rule that turns them into a decision and an exit code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Protocol, TypeVar

from msgspec import Struct


class Kind(StrEnum):
    QUALITY = "quality"
    EVIDENCE = "evidence"
    NOTE = "note"


class Finding(Struct, frozen=True):
    """`message` says what is wrong, for which cases, and what resolves it. `scope` is `all` or `tag:NAME`."""

    kind: Kind
    code: str
    message: str
    scope: str = "all"
    cases: tuple[str, ...] = ()
    run: str | None = None
    check: str | None = None


class _OfRun(Protocol):
    @property
    def run(self) -> str | None: ...


R = TypeVar("R", bound=_OfRun)


def by_run(items: Iterable[R]) -> Mapping[str | None, Sequence[R]]:
    """Findings, measurements or changes under their run's id, so that a thousand runs do not each search them all."""
    found: dict[str | None, list[R]] = defaultdict(list)
    for item in items:
        found[item.run].append(item)
    return found


class Answer(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    INDETERMINATE = "indeterminate"

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> "Answer":
        kinds = {finding.kind for finding in findings}
        return cls.REJECT if Kind.QUALITY in kinds else cls.INDETERMINATE if Kind.EVIDENCE in kinds else cls.ACCEPT

    @property
    def exit_code(self) -> int:
        return {Answer.ACCEPT: 0, Answer.REJECT: 1, Answer.INDETERMINATE: 2}[self]
