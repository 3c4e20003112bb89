"""The facts that logs hold. Nothing here depends on a policy."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import Literal

import msgspec
from msgspec import Struct

from inspect_verdict.base import digest_of
from inspect_verdict.cases import CaseEntry, ManifestStamp
from inspect_verdict.judging import Status


class Fault(StrEnum):
    """Why a score measures nothing, whatever its value."""

    GRADER_ERROR = "grader_error"
    WITHHELD = "withheld"
    COMPOUND = "compound"
    UNKNOWN_REASON = "unknown_reason"


class Score(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """One check's result on one attempt.

    One of our judges sets `status`; `value` is then its graded score, if any. `reason` is the word by which a policy's
    `accepted_reasons` can set the `fault` aside. `label` is never stored: it is a person's overruling pass or fail.
    """

    check: str
    value: float | str | None = None
    status: Status | None = None
    fault: Fault | None = None
    edited: bool = False
    reason: str | None = None
    label: bool | None = None


class Result(Struct, frozen=True, gc=False, cache_hash=True, omit_defaults=True, forbid_unknown_fields=True):
    """How an attempt ended and was scored. Attempts that ended alike share one, so a policy reads it once.

    `limits` are the kinds of limit that it reached. `stop_reason`, `model` and `cached` describe its answer: why the
    model stopped, the provider's name for the model that wrote it, and whether Inspect read it from its cache.
    `fallback` is set if another model than the one under test served any of its calls.
    """

    scores: tuple[Score, ...] = ()
    errored: bool = False
    cancelled: bool = False
    invalidated: bool = False
    unanswered: bool = False
    limits: tuple[str, ...] = ()
    stop_reason: str | None = None
    model: str | None = None
    fallback: bool = False
    cached: bool = False


class Attempt(Struct, frozen=True, gc=False):
    """One execution of a trial: what a decision needs, and the way back to the rest (see `Report.details`).

    `labels` is a JSON object of the sample's short metadata values, from which a policy may take tags and a source.
    `position` counts samples in `log`, and `offset` is the byte at which that sample begins, if it is in one piece.
    An attempt known only from that sample's `error_retries` has its index as `retry`.
    `tokens`, `cost` and `seconds` are those of the system under test, graders aside, and None unless all were reported.
    """

    case_id: str
    epoch: int
    digest: str
    source_id: str | None
    tags: tuple[str, ...]
    labels: str
    result: Result
    log: str
    position: int
    offset: int | None = None
    retry: int | None = None
    final: bool = True
    tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None


class GraderModel(Struct, frozen=True, order=True, forbid_unknown_fields=True):
    """A model that a scorer called. `settings` is canonical JSON."""

    name: str
    settings: str


class Check(Struct, frozen=True, forbid_unknown_fields=True):
    """One score name, and what graded it.

    `configurations` (canonical JSON of the scorer's name and options) and `engines` (our judge's revision, or
    Inspect's release) hold several values only if they changed during the run. A `member` is a seat or a requirement
    inside a verdict: it can be required by name, but is not required by default.
    """

    name: str
    scorer: str
    configurations: tuple[str, ...]
    models: tuple[GraderModel, ...]
    engines: tuple[str, ...]
    member: bool = False

    @property
    def grader(self) -> str:
        """The digest that a policy pins."""
        return digest_of([self.configurations, self.models])[:16]


class RaceTerms(Struct, frozen=True, forbid_unknown_fields=True):
    """What was fixed before a race began: how many models run, the `margin` to tolerate and the `error` to risk."""

    entrants: int
    margin: float
    error: float


class StopPlan(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How a run meant to stop early: on the decision of a `policy`, or on the terms of a `race`, which has no policy.

    `cases` are in the order of `seed`. They are kept only if trials were skipped, and `note` says why none were.
    `labels` lines up with `cases`, and holds the values of the metadata `keys` from which the policy with the digest
    `policy` takes tags and sources. `skipped` has each case's skipped epochs, as Inspect itself lists them.
    """

    rule: int
    seed: int
    policy: str | None = None
    race: RaceTerms | None = None
    cases: tuple[CaseEntry, ...] = ()
    keys: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    skipped: dict[str, tuple[int, ...]] = {}
    model_calls: int = 0
    note: str | None = None


class LoggedMetric(Struct, frozen=True, forbid_unknown_fields=True):
    """A figure that Inspect computed and logged. `score` is the scorer's name, or one key of its dict.

    `stock` is false if the log shows that a task's own function, or options, made it under this name.
    """

    scorer: str
    score: str
    name: str
    reducer: str | None
    value: float | None
    stock: bool = True


class RunInfo(Struct, frozen=True, forbid_unknown_fields=True):
    """A run apart from its attempts.

    `planned_cases` is what Inspect set out to run, and `dataset_cases` what there was before `--limit`.
    `absent_ids` are the planned cases that have no attempt, as far as the logs name them.
    `identity` is "none" for records from before their tool identified cases, whose attempts have empty digests.
    `cut_short` is set when the task added cases as it ran and reached `--limit`, so that its size is unknown.
    `settings` tell the variants of a task apart, as Inspect's eval sets do. `launch` names the command that made the
    last log, and `eval_set` the set that it belongs to. `created` counts whole seconds, so `first_attempt` tells apart
    runs of one second: it is when the earliest attempt began, in UTC, or empty if the logs do not say.
    """

    id: str
    task: str
    model: str
    created: str
    status: str
    logs: tuple[str, ...]
    epochs: int
    dataset_cases: int
    planned_cases: int
    absent_ids: tuple[str, ...]
    manifest: ManifestStamp | None
    checks: tuple[Check, ...]
    identity: Literal["digest", "none"] = "digest"
    stop: StopPlan | None = None
    cut_short: bool = False
    task_version: str = "0"
    reducers: tuple[str, ...] = ()
    metrics: tuple[LoggedMetric, ...] = ()
    headline: LoggedMetric | None = None
    settings: dict[str, str] = {}
    launch: str = ""
    eval_set: str | None = None
    first_attempt: str = ""

    @property
    def finished(self) -> bool:
        return self.status == "success"


class Unstarted(Struct, frozen=True, order=True, forbid_unknown_fields=True):
    """A task that an eval set or a command planned, and that has no log. `beside` are the runs that it did make."""

    task: str
    model: str
    beside: tuple[str, ...]


@dataclass(frozen=True)
class Run:
    """One evaluation, however many logs hold it. Attempts are in order of case id, epoch and time."""

    info: RunInfo
    attempts: Sequence[Attempt]

    def __repr__(self) -> str:
        return f"Run({self.info.task!r}, {self.info.model!r}, attempts={len(self.attempts)})"

    def digest(self) -> str:
        """The SHA-256 of what a decision reads: each attempt's case and result. A log and its report give the same."""
        read = attrgetter("case_id", "epoch", "digest", "result", "tokens", "cost", "seconds")
        head = (self.info.task, self.info.model, self.info.created, self.info.metrics)
        return hashlib.sha256(msgspec.json.encode((head, list(map(read, self.attempts))))).hexdigest()


class TokenUsage(Struct, frozen=True, omit_defaults=True):
    """Token counts, and the cost in dollars. One that was not reported is None."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    total_tokens: int | None = None
    reasoning_tokens: int | None = None
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None
    total_cost: float | None = None


class Amendment(Struct, frozen=True, omit_defaults=True):
    """An invalidation, or one entry in a score's history. `value` is None when the entry left it alone."""

    value: str | None = None
    author: str | None = None
    reason: str | None = None
    timestamp: str | None = None


class ScoreDetail(Struct, frozen=True, omit_defaults=True):
    """A scorer's score as it was logged. `verdict` is the stored verdict's JSON, if one of our judges wrote it."""

    scorer: str
    value: str
    reason: str | None = None
    history: tuple[Amendment, ...] = ()
    verdict: str | None = None


class Turn(Struct, frozen=True, omit_defaults=True):
    """One message of a conversation. A reply may make tool `calls`, and a result names its `tool`."""

    role: str
    text: str = ""
    calls: tuple[str, ...] = ()
    tool: str = ""
    error: str = ""


class Detail(Struct, frozen=True, kw_only=True):
    """The part of an attempt that is for people. It stays in the log until asked for, so memory does not follow it.

    `question` is the user's last message, if the input is a list of messages. `context` holds the passages that the
    judges saw: those that the system `retrieved`, or else the case's. `turns` lead from the input to the answer.
    """

    member: str
    input: str
    target: tuple[str, ...]
    context: tuple[str, ...] = ()
    uuid: str | None = None
    answer: str | None = None
    error: str | None = None
    limit: str | None = None
    invalidation: Amendment | None = None
    scores: tuple[ScoreDetail, ...] = ()
    model_usage: dict[str, TokenUsage] = {}
    role_usage: dict[str, TokenUsage] = {}
    started_at: str | None = None
    total_time: float | None = None
    working_time: float | None = None
    question: str | None = None
    retrieved: bool = False
    turns: tuple[Turn, ...] = ()
