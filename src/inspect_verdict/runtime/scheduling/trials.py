"""Reading a running trial as the log will hold it. Inspect tells a stopper of their scores alone."""

import json
from collections.abc import Mapping, Sequence
from time import monotonic
from typing import Any, TypeVar

from inspect_ai.dataset import Sample
from inspect_ai.event import Event
from inspect_ai.log import EvalSpec, transcript
from inspect_ai.scorer import SampleScore
from inspect_ai.util import store

from inspect_verdict.cases import NO_OUTPUT_KEY, CaseEntry, ManifestStamp
from inspect_verdict.evidence import (
    ACTIVITY_EVENTS,
    Result,
    RunInfo,
    ScoreReader,
    case_entry,
    labels_of,
    layout,
    read_transcript,
    result_of,
)

T = TypeVar("T")

ERRORED = Result(errored=True)


def as_logged(model: Any, shape: type[T]) -> T:
    """One of Inspect's objects as the log reader would find it."""
    fields = set(getattr(shape, "__struct_fields__", ()))
    return layout.decode(model.model_dump_json(include=fields, exclude_none=True, fallback=_nothing).encode(), shape)


def _nothing(value: object) -> None:
    """Inspect logs a value that is not JSON as null."""


def score_reader(spec: EvalSpec) -> ScoreReader:
    """Build the log reader's reader of scores for a task that is still running."""
    return ScoreReader(layout.Header(as_logged(spec, layout.Spec)))


def planned_case(sample: Sample) -> tuple[CaseEntry, str]:
    """Give a sample's case entry and labels, as the log will hold them."""
    given = as_logged(sample, layout.Given)
    return case_entry(str(sample.id), given), labels_of(given.metadata)


def planned_run(spec: EvalSpec, cases: int, epochs: int) -> RunInfo:
    """The run as it will be if it ends well."""
    size, stamp = max(spec.dataset.samples or 0, cases), ManifestStamp.from_location(spec.dataset.location)
    head = (spec.task_id, spec.task, spec.model, spec.created, "success", ())
    reducers = tuple(spec.config.epochs_reducer or ())
    return RunInfo(*head, epochs, size, cases, (), stamp, (), task_version=str(spec.task_version), reducers=reducers)


class RunningAttempt:
    """One attempt, watched through its transcript. It is made, and asked for its result, in that attempt's task."""

    def __init__(self, earlier_errors: int) -> None:
        self.earlier = [ERRORED] * earlier_errors
        self._history = transcript().history
        self._count, self._since = -1, 0.0

    @property
    def model_calls(self) -> int:
        return sum(event.event == "model" and event.cache != "read" for event in self._history.resident_events)

    def seems_lost(self, idle_seconds: float) -> bool:
        """Whether it ended in an error. One that will be retried leaves no event, only a transcript that goes quiet.

        `idle_seconds` is how many seconds of that to wait. A wrong guess costs savings at worst: the trial counts as
        errored until its scores arrive.
        """
        if self._count != self._history.event_count:
            self._count, self._since = self._history.event_count, monotonic()
            return any(event.event == "error" for event in self._history.recent_events(8))
        if monotonic() - self._since < idle_seconds:
            return False
        self._since = monotonic()
        kinds = [event.event for event in self._history.resident_events]
        whole = len(kinds) == self._count
        return kinds.count("span_begin") == kinds.count("span_end") if whole else kinds[-1:] == ["span_end"]

    def result(self, scores: Mapping[str, SampleScore], reader: ScoreReader) -> Result:
        events = self._history.resident_events
        failures = [event.error.message for event in events if event.event == "error"]
        sample = layout.Sample(
            "",
            1,
            scores={name: as_logged(score.score, layout.LoggedScore) for name, score in scores.items()},
            error=layout.Error(failures[-1]) if failures else None,
            store=layout.Store(bool(store().get(NO_OUTPUT_KEY))),
            output=_final_output(events),
        )
        return result_of(sample, read_transcript(logged_events(events)), reader)


def logged_events(events: Sequence[Event]) -> list[layout.Event]:
    """The events that `read_transcript` looks at. Of a model call's input it needs only the last message."""
    return [
        as_logged(
            event.model_copy(update={"input": event.input[-1:]}) if event.event == "model" else event, layout.Event
        )
        for event in events
        if event.event in ("span_begin", *ACTIVITY_EVENTS)
    ]


def _final_output(events: Sequence[Event]) -> layout.Output:
    """How the solvers left the sample's output, from the changes to its state that the transcript records."""
    fields: dict[str, Any] = {}
    pending = [(c.path, c.value) for event in events if event.event == "state" for c in event.changes][::-1]
    while pending:
        path, value = pending.pop()
        if path in ("/output", "/output/choices", "/output/choices/0") and isinstance(value, dict | list):
            parts = value.items() if isinstance(value, dict) else enumerate(value)
            pending += [(f"{path}/{key}", item) for key, item in parts]
        elif path.startswith("/output/"):
            fields[path.removeprefix("/output/")] = value
    output = {name: fields.get(name) for name in ("model", "completion", "error", "fallback")}
    output["choices"] = [{"stop_reason": fields.get("choices/0/stop_reason")}]
    return layout.decode(json.dumps(output, ensure_ascii=False).encode(errors="replace"), layout.Output)
