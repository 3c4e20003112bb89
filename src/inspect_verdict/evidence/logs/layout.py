"""The fields of Inspect's log format that we read. The decoder skips all others without building them."""

import re
from typing import Annotated, Any, Literal, TypeVar, overload

import msgspec
from msgspec import Meta, Raw, Struct, field

from inspect_verdict.cases import CONTEXT_KEY, NO_OUTPUT_KEY
from inspect_verdict.evidence.records import Amendment, TokenUsage
from inspect_verdict.judging import VERDICT_KEY

T = TypeVar("T")
ABSENT = Raw()
Count = Annotated[int, Meta(ge=0)]
Epoch = Annotated[int, Meta(ge=1)]


class Dataset(Struct):
    location: str | None = None
    samples: Count | None = None
    sample_ids: list[str | int] | None = None
    shuffled: bool | None = None


class Config(Struct):
    epochs: Epoch | None = None
    limit: int | list[int] | None = None
    epochs_reducer: list[str] | None = None
    message_limit: Any = None
    token_limit: Any = None
    token_limit_type: Any = None
    turn_limit: Any = None
    time_limit: Any = None
    working_limit: Any = None
    cost_limit: Any = None


class ScorerSpec(Struct):
    name: str
    score_name: str | None = None
    options: dict[str, Any] | None = None
    metrics: Any = None


class ShardEntry(Struct):
    log: str | None = None


class Shards(Struct):
    ledger: list[ShardEntry] = []


class Headline(Struct):
    scorer: str | None = None
    score: str | None = None
    metric: str | None = None
    reducer: str | None = None


class Spec(Struct):
    task: str
    task_id: str
    model: str
    created: str
    dataset: Dataset
    config: Config
    run_id: str = ""
    eval_id: str = ""
    eval_set_id: str | None = None
    task_version: int | str = 0
    task_file: str | None = None
    task_args: Any = None
    model_args: Any = None
    model_generate_config: Any = None
    model_roles: Any = None
    metrics: Any = None
    headline_metric: Headline | None = None
    solver: Any = None
    solver_args: Any = None
    packages: dict[str, str] = {}
    scorers: list[ScorerSpec] | None = None
    shards: Shards | None = None


class PlanStep(Struct):
    solver: str = ""
    params: Any = None


class SolverPlan(Struct):
    steps: list[PlanStep] = []
    config: Any = None


class ResultMetric(Struct):
    value: Any = None


class ResultScore(Struct):
    name: str
    scorer: str | None = None
    reducer: str | None = None
    metrics: dict[str, ResultMetric] = {}
    params: dict[str, Any] | None = None


class EarlyStop(Struct, gc=False):
    id: str | int
    epoch: int


class EarlyStopping(Struct):
    early_stops: list[EarlyStop] = []
    metadata: dict[str, Raw] = {}


class Results(Struct):
    total_samples: Count = 0
    scores: list[ResultScore] = []
    scorer: ResultScore | None = None
    metrics: dict[str, ResultMetric] = {}
    headline: Headline | None = None
    early_stopping: EarlyStopping | None = None


class Header(Struct):
    eval: Spec
    version: Literal[1, 2] = 2
    status: str = "started"
    plan: SolverPlan | None = None
    results: Results | None = None
    total_samples: Count | None = None


class ScoreMetadata(Struct, gc=False):
    verdict: Raw = field(default=ABSENT, name=VERDICT_KEY)
    unscored_reason: Any = None
    panel: Any = None
    decided_by: Any = None


class Edit(Struct, gc=False):
    value: Any = None
    provenance: Amendment | None = None


class LoggedScore(Struct, gc=False):
    value: Any = None
    explanation: str | None = None
    reason: str | None = None
    metadata: ScoreMetadata | None = None
    history: tuple[Edit, ...] = ()


class Error(Struct, gc=False):
    message: str


class Limit(Struct, gc=False):
    type: str
    limit: float | None = None
    reason: str | None = None


class Given(Struct, gc=False):
    """A sample as its dataset gave it."""

    input: str | list[dict[str, Any]] = ""
    choices: list[str] | None = None
    target: str | list[str] = ""
    metadata: dict[str, Any] | None = None
    files: Any = None
    setup: Any = None


class Fallback(Struct, gc=False):
    fallback_model: str


class Choice(Struct, gc=False):
    message: Raw = ABSENT
    stop_reason: str | None = None


class Output(Struct, gc=False):
    model: Any = None
    completion: Raw = ABSENT
    choices: list[Choice] = []
    usage: TokenUsage | None = None
    fallback: Fallback | None = None
    error: Any = None

    @property
    def stop_reason(self) -> str | None:
        return self.choices[0].stop_reason if self.choices else None


class Event(Struct, gc=False):
    """Any kind of event. Kinds give one field different shapes, so those are read only once the kind is known."""

    event: str
    type: Any = None
    name: Any = None
    action: Any = None
    id: Any = None
    parent_id: Any = None
    span_id: Any = None
    model: Any = None
    config: Raw = ABSENT
    sample: Raw = ABSENT
    role: Any = None
    utility: Any = None
    source: Any = None
    cache: Any = None
    error: Any = None
    input: Raw = ABSENT
    input_refs: Raw = ABSENT
    output: Output | str | None = None
    working_start: float | None = None


class EarlyTranscript(Struct, gc=False):
    """Where releases before October 2024 kept events and attachments."""

    events: list[Event] = []
    content: Raw = ABSENT


class Store(Struct, gc=False):
    no_output: bool = field(default=False, name=NO_OUTPUT_KEY)
    context: Raw = field(default=ABSENT, name=CONTEXT_KEY)


class Sample(Struct, gc=False):
    id: str | int
    epoch: Epoch
    uuid: str | None = None
    started_at: str | None = None
    scores: dict[str, LoggedScore] | None = None
    score: LoggedScore | None = None
    error: Error | None = None
    error_retries: list[Error] | None = None
    limit: Limit | None = None
    invalidation: Amendment | None = None
    store: Store | None = None
    events: list[Event] = []
    transcript: EarlyTranscript | None = None
    attachments: Raw = ABSENT
    events_data: Raw = ABSENT
    output: Output | None = None
    model_usage: Raw = ABSENT
    role_usage: Raw = ABSENT
    total_time: float | None = None
    working_time: float | None = None
    messages: Raw = ABSENT
    metadata: Raw = ABSENT


class LoggedMessage(Struct, gc=False):
    content: Any = ""
    tool_calls: list[dict[str, Any]] | None = None


@overload
def decode(data: bytes | Raw, shape: type[T]) -> T: ...
@overload
def decode(data: bytes | Raw, shape: Any) -> Any: ...
def decode(data: bytes | Raw, shape: Any) -> Any:
    """Decode JSON in which bare NaN and Infinity, which Inspect writes and JSON forbids, stand for null."""
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        return msgspec.json.decode(_without_constants(bytes(data)), type=shape)


def _without_constants(data: bytes) -> bytes:
    parts = re.split(rb"(NaN|-Infinity|Infinity)", data)
    quotes = 0
    for index in range(1, len(parts), 2):
        quotes += parts[index - 1].replace(b"\\\\", b"").replace(b'\\"', b"").count(b'"')
        if quotes % 2 == 0:
            parts[index] = b"null"
    return b"".join(parts)
