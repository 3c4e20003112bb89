"""Trials in flight as the log will hold them. Inspect tells a stopper of their scores alone."""

from collections.abc import Iterator, Mapping, Sequence
from time import monotonic
from typing import Any, TypeVar

from inspect_ai.dataset import Sample
from inspect_ai.event import Event
from inspect_ai.log import EvalSpec, transcript
from inspect_ai.scorer import SampleScore
from inspect_ai.util import store
from msgspec import Raw

from inspect_verdict.cases.case import CaseEntry
from inspect_verdict.cases.stamp import NO_OUTPUT_KEY, ManifestStamp
from inspect_verdict.evidence import layout
from inspect_verdict.evidence.identity import case_entry, labels_of
from inspect_verdict.evidence.records import Result, RunInfo
from inspect_verdict.evidence.scores import ScoreReader

T = TypeVar("T")

ERRORED = Result(errored=True)


def _as_logged(model: Any, shape: type[T]) -> T:
    fields = set(getattr(shape, "__struct_fields__", ()))
    return layout.decode(model.model_dump_json(include=fields, exclude_none=True, fallback=_nothing).encode(), shape)


def _nothing(value: object) -> None:
    """Inspect logs a value that is not JSON as null."""


def score_reader(spec: EvalSpec) -> ScoreReader:
    return ScoreReader(layout.Header(_as_logged(spec, layout.Spec)))


def planned_case(sample: Sample) -> tuple[CaseEntry, str]:
    given = _as_logged(sample, layout.Given)
    return case_entry(str(sample.id), given), labels_of(given.metadata)


def planned_run(spec: EvalSpec, cases: int, epochs: int) -> RunInfo:
    """The run as it will be if it ends well."""
    size, stamp = max(spec.dataset.samples or 0, cases), ManifestStamp.from_location(spec.dataset.location)
    return RunInfo(spec.task_id, spec.task, spec.model, spec.created, "success", (), epochs, size, cases, (), stamp, ())


class Flight:
    """One attempt, watched through its transcript. It is made, and asked for its result, in that attempt's task."""

    def __init__(self, earlier_errors: int) -> None:
        self.earlier = [ERRORED] * earlier_errors
        self._history = transcript().history
        self._count, self._since = -1, 0.0

    @property
    def model_calls(self) -> int:
        return sum(event.event == "model" and event.cache != "read" for event in self._history.resident_events)

    def seems_lost(self, patience: float) -> bool:
        """Whether it ended in an error. One that will be retried leaves no event, only a transcript that goes quiet.

        `patience` is how many seconds of that to wait. A wrong guess costs savings at worst: the trial counts as
        errored until its scores arrive.
        """
        if self._count != self._history.event_count:
            self._count, self._since = self._history.event_count, monotonic()
            return any(event.event == "error" for event in self._history.recent_events(8))
        if monotonic() - self._since < patience:
            return False
        self._since = monotonic()
        kinds = [event.event for event in self._history.resident_events]
        whole = len(kinds) == self._count
        return kinds.count("span_begin") == kinds.count("span_end") if whole else kinds[-1:] == ["span_end"]

    def result(self, scores: Mapping[str, SampleScore], reader: ScoreReader) -> Result:
        events = self._history.resident_events
        logged = {name: _as_logged(score.score, layout.LoggedScore) for name, score in scores.items()}
        return Result(
            reader.read(layout.Sample("", 1, scores=logged), list(_grading(events))),
            errored=any(event.event == "error" for event in events),
            unanswered=bool(store().get(NO_OUTPUT_KEY)),
            limit=next((event.type for event in events if event.event == "sample_limit"), None),
        )


def _grading(events: Sequence[Event]) -> Iterator[layout.Event]:
    """What shows which models a scorer called."""
    for event in events:
        if event.event == "span_begin":
            yield layout.Event(event.event, event.type, event.name, id=event.id, parent_id=event.parent_id)
        elif event.event == "model":
            config = Raw(event.config.model_dump_json(exclude_none=True, fallback=_nothing).encode())
            yield layout.Event(event.event, span_id=event.span_id, model=event.model, config=config)
