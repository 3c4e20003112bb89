"""A stored calibration: labels, the answers and the judge that they belong to, and what they showed."""

from enum import StrEnum

import msgspec
from msgspec import Struct

from inspect_verdict.base import Location, VerdictError, check_output, digest_of, read_bytes, write_atomically
from inspect_verdict.decide.results import Finding
from inspect_verdict.evidence import Check

SCHEMA = "inspect-verdict.calibration/v1"


class Selection(StrEnum):
    """How the labelled cases were chosen."""

    DRAWN = "drawn"
    DECLARED_RANDOM = "declared_random"
    UNKNOWN = "unknown"


class Label(Struct, frozen=True, forbid_unknown_fields=True):
    """What a person said of one trial. `answer` is a fingerprint of the case and of the answer that they saw."""

    case: str
    epoch: int
    answer: str
    passed: bool


class Labelling(Struct, frozen=True, forbid_unknown_fields=True):
    """The labels, and how their cases were chosen.

    A drawn sample is the first `size` answered cases in the order of `seed`. Otherwise `size` counts them all.
    """

    selection: Selection
    seed: int | None
    size: int
    labels: tuple[Label, ...]


class Figure(Struct, frozen=True, forbid_unknown_fields=True):
    """An estimate from `cases` cases, with its two-sided 95% interval."""

    value: float
    interval: tuple[float, float]
    cases: int


class Confusion(Struct, frozen=True, forbid_unknown_fields=True):
    """Cases with both a verdict and a label. A false pass is one that the judge passed and its label failed."""

    both_pass: int
    both_fail: int
    false_pass: int
    false_fail: int


class OrderBias(Struct, frozen=True, forbid_unknown_fields=True):
    """Pairs judged in both orders. Where the verdicts differ, the answer shown first or second won both times."""

    consistent: int
    first_won: int
    second_won: int
    consistency: Figure
    first_share: Figure | None


class Disagreement(Struct, frozen=True, forbid_unknown_fields=True):
    """A case on which the verdict and the label differ."""

    case: str
    judge_passed: bool
    label_passed: bool


class Calibration(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The document that `verdict calibrate` prints and stores.

    A gate reads `check`, `grader`, `engines` and `labelling`, and works every figure out again from its own evidence.
    Of `cases` expected, the judge measured `judged`; of the `labelled`, it measured `compared` and agreed on `agreed`.
    """

    schema: str
    check: str
    grader: str
    engines: tuple[str, ...]
    run: str
    task: str
    model: str
    cases: int
    judged: int
    coverage: float
    labelled: int
    compared: int
    agreed: int
    confusion: Confusion
    agreement: Figure | None
    kappa: Figure | None
    false_pass_rate: Figure | None
    false_fail_rate: Figure | None
    judged_pass_rate: Figure | None
    labelled_pass_rate: Figure | None
    corrected_pass_rate: Figure | None
    order_bias: OrderBias | None
    disagreements: tuple[Disagreement, ...]
    findings: tuple[Finding, ...]
    labelling: Labelling

    @property
    def digest(self) -> str:
        """The digest of what a gate reads of the calibration."""
        return digest_of([self.check, self.grader, self.engines, self.labelling])

    def other_judge(self, check: Check | None) -> str | None:
        """How `check` differs from the judge that was calibrated, if it does."""
        if check is None or check.name != self.check:
            return f"the calibration is of the check {self.check!r}"
        if check.grader != self.grader:
            return (
                f"the calibration is of the grader {self.grader}, and its options or models changed to {check.grader}"
            )
        if check.engines != self.engines:
            return f"the calibration is of {', '.join(self.engines)}, not {', '.join(check.engines)}"
        return None

    @classmethod
    def load(cls, path: Location) -> "Calibration":
        data = read_bytes(path)
        try:
            if (schema := msgspec.json.decode(data, type=_Versioned).schema) != SCHEMA:
                raise VerdictError(f"{path} has the format {schema!r}; this release reads {SCHEMA!r}.")
            return msgspec.json.decode(data, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            remedy = "Write one with `verdict calibrate --output`."
            raise VerdictError(f"{path} is damaged or is not a calibration ({error}). {remedy}") from error

    def save(self, path: Location) -> None:
        check_output(path, _is_calibration)
        write_atomically(path, msgspec.json.format(msgspec.json.encode(self)) + b"\n")


class _Versioned(Struct):
    schema: str


def _is_calibration(head: bytes) -> bool:
    return b"".join(head.split()).startswith(b'{"schema":"inspect-verdict.calibration/')
