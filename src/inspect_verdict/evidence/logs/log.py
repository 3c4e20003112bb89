"""A log once it is read: its header, its checks and its attempts."""

from msgspec import Struct

from inspect_verdict.evidence.logs.layout import Header
from inspect_verdict.evidence.records import Attempt, Check


class LogFile(Struct, frozen=True):
    """Where a log is. `name` is its path under a report's `logs/`, and `shown` is what messages call it."""

    name: str
    location: str
    shown: str


class LoggedAttempt(Struct, frozen=True, gc=False):
    """An attempt as one log has it. Copies of one attempt, in any logs, have the same `key`."""

    attempt: Attempt
    key: str
    started_at: str
    error: str | None
    retries: tuple[str, ...]


class Log(Struct, frozen=True):
    """One log, read."""

    file: LogFile
    header: Header
    checks: list[Check]
    records: list[LoggedAttempt]
