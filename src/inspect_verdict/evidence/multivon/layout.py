"""The fields of a multivon-eval report that we read."""

import re
from collections.abc import Container
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, ValidationError

from inspect_verdict.base import VerdictError
from inspect_verdict.evidence.logs.layout import Count, Epoch, Limit, decode

START = re.compile(rb'\{(?:"schema":"multivon\.report/|"suite":"[^"]*","model":"[^"]*","summary":\{"total":)')
"""How a report begins once white space is removed, by which a truncated one is still known."""

_SCHEMAS = (None, "multivon.report/v1", "multivon.report/v2")


class Grade(Struct, gc=False):
    name: Annotated[str, Meta(min_length=1)]
    score: float | None
    passed: bool
    reason: str | None = None
    metadata: dict[str, Any] = {}


class Execution(Struct, kw_only=True):
    """What a row and each of its trials both have."""

    output: str | None
    evaluators: list[Grade] = []
    status: str | None = None
    model_error: str | None = None
    judge_error: str | None = None
    evaluator_error: str | None = None
    latency_ms: float | None = None
    case_id: str | None = None
    case_digest: str | None = None


class SavedRow(Execution, kw_only=True):
    """One case. Its own grades are a majority vote over its runs, so they are used only where no trials were kept."""

    input: str
    tags: list[str] = []
    runs: Epoch = 1
    retry_attempts: Count = 0
    retry_errors: list[str] = []
    trials: list[Raw] | None = None
    evidence_error: str | None = None


class SavedCase(Struct):
    input: str
    expected_output: str | None = None
    context: str | list[str] | None = None
    tags: list[str] = []
    source_id: str | None = None
    metadata: dict[str, Any] = {}


class InspectEnding(Struct):
    error: str | None = None
    limit: Limit | None = None
    invalidation: Any = None
    compatibility_issues: list[str] = []


class Upstream(Struct):
    execution: InspectEnding | None = None


class SavedTrial(Execution, kw_only=True):
    schema: str
    digest: str
    case: SavedCase
    attempt: Epoch
    run_index: Epoch
    origin: str
    recorded_at: str
    upstream: Upstream | None = None


class Fingerprint(Struct):
    name: str
    class_path: str
    threshold: float | None = None
    prompt_hash: str | None = None
    judge: dict[str, Any] | None = None
    calibration: dict[str, Any] | None = None
    extra: dict[str, Any] = {}


class Lock(Struct):
    library_version: str
    evaluators: list[Fingerprint] = []


class Totals(Struct):
    total: Count = 0


class SavedReport(Struct):
    """A report as multivon-eval saves it."""

    cases: list[SavedRow]
    schema: str | None = None
    suite: str = ""
    model: str = ""
    summary: Totals | None = None
    suite_lock: Lock | None = None
    evidence_issues: list[str] | None = None
    execution: dict[str, Any] | None = None

    @property
    def legacy(self) -> bool:
        """Whether the report is from before 0.18. Any trace of a later release says otherwise."""
        if self.schema == _SCHEMAS[-1] or self.evidence_issues is not None or self.execution:
            return False
        return not any(
            row.case_id or row.case_digest or row.evidence_error or row.trials is not None for row in self.cases
        )

    def slots(self) -> list[tuple[int, int | None]]:
        """What each position in the report is: a row and one of its trials, or a row that has none."""
        return [
            (number, trial)
            for number, row in enumerate(self.cases)
            for trial in (range(len(row.trials)) if row.trials else (None,))
        ]


def has_report_keys(keys: Container[str]) -> bool:
    return "eval" not in keys and all(key in keys for key in ("suite", "summary", "cases"))


def saved_report(data: bytes) -> SavedReport | None:
    """The report in a JSON document, or None when it is some other document."""
    keys = decode(data, dict[str, Raw])
    schema = decode(keys["schema"], object) if "schema" in keys else None
    if not has_report_keys(keys) and not str(schema).startswith("multivon.report/"):
        return None
    if schema not in _SCHEMAS:
        raise VerdictError(f"it has the format {schema!r}; this release reads multivon-eval's up to {_SCHEMAS[-1]!r}.")
    try:
        return decode(data, SavedReport)
    except ValidationError as error:
        raise VerdictError(f"not a multivon-eval report of a layout that this release knows ({error}).") from error
