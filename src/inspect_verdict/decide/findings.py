"""Findings, and the one rule that turns them into a decision and an exit code."""

from collections.abc import Iterable
from enum import StrEnum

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
