"""What one judge says about one trial."""

from enum import StrEnum

from msgspec import Struct


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ABSTAIN = "abstain"
    NOT_APPLICABLE = "not_applicable"
    ERROR = "error"

    @property
    def measured(self) -> bool:
        return self in (Status.PASS, Status.FAIL)


class Judgment(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    status: Status
    reasoning: str = ""

    def __post_init__(self) -> None:
        if not self.status.measured and not self.reasoning.strip():
            raise ValueError(f"A judgment of {self.status} must give its reasoning.")

    @classmethod
    def of(cls, passed: bool, reasoning: str = "") -> "Judgment":
        return cls(Status.PASS if passed else Status.FAIL, reasoning)

    @classmethod
    def abstain(cls, reasoning: str) -> "Judgment":
        return cls(Status.ABSTAIN, reasoning)

    @classmethod
    def error(cls, reasoning: str) -> "Judgment":
        return cls(Status.ERROR, reasoning)

    @property
    def measured(self) -> bool:
        return self.status.measured

    @property
    def passed(self) -> bool | None:
        return self.status is Status.PASS if self.measured else None

    @property
    def score(self) -> float | None:
        return float(self.status is Status.PASS) if self.measured else None
