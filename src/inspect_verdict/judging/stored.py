"""A verdict as it is kept inside an Inspect score, and what the evidence layer reads from it."""

from typing import Literal

import msgspec
from msgspec import Struct

from inspect_verdict.judging.judge import Description
from inspect_verdict.judging.judgment import Judgment, Status

VERDICT_KEY = "inspect_verdict"
"""The score metadata key that holds the stored verdict."""


class StoredVerdict(Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    judge: Description
    judgment: Judgment


class Conclusion(Struct, frozen=True):
    """One gateable result. `member` is empty for the verdict itself, else the path of a seat or requirement."""

    member: str
    status: Status
    score: float | None = None
    withheld: bool = False


class Summary(Struct, frozen=True):
    """`configuration` and `engine` are canonical JSON and text: runs graded alike have equal ones."""

    configuration: str
    engine: str
    conclusions: tuple[Conclusion, ...]


def summarise(stored: bytes) -> Summary:
    """Validate a stored verdict and give its conclusions, its own first. Raises `ValueError` if it is unreadable."""
    verdict = msgspec.json.decode(stored, type=StoredVerdict)
    judge = verdict.judge
    configuration = msgspec.json.encode({"name": judge.name, "options": judge.options}, order="sorted").decode()
    return Summary(configuration, f"{judge.name} revision {judge.revision}", (Conclusion("", verdict.judgment.status),))
