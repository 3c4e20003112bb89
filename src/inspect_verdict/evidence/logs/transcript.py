"""A sample's events, divided between the system under test and each scorer."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from inspect_verdict.evidence.logs.layout import Event, Output, Sample, decode
from inspect_verdict.evidence.logs.signals import BROKEN_TOOLS

_ATTACHMENT = ("attachment://", "tc://")
_NO_OUTPUT = Output()
ACTIVITY_EVENTS = ("model", "tool", "sample_limit", "interrupt")


class Activity(Struct, gc=False):
    """What a solver or a scorer did: its model calls, the limits that it reached, and a failure of its sandbox."""

    calls: list[Event] = []
    limits: list[str] = []
    broken_tool: str | None = None


class Transcript(Struct, gc=False):
    """`seconds` is the working time from the first solver to the first scorer, if both are logged."""

    solver: Activity
    scorers: dict[str, Activity]
    seconds: float | None


def events_of(sample: Sample) -> list[Event]:
    return sample.transcript.events if sample.transcript else sample.events


def output_of(call: Event) -> Output:
    return call.output if isinstance(call.output, Output) else _NO_OUTPUT


def read_transcript(events: Sequence[Event]) -> Transcript:
    """Divide events between the solver and the scorers.

    A scorer's lie inside its span or, in releases before spans, between its steps.
    """
    solver = Activity()
    scorers: dict[str, Activity] = {}
    spans: dict[str, str] = {}
    step = start = end = None
    for event in events:
        kind = event.event
        if kind == "span_begin":
            if event.parent_id in spans:
                spans[event.id] = spans[event.parent_id]
            elif event.type == "scorer":
                spans[event.id] = event.name
                end = end or event.working_start
            elif start is None and event.type == "solver":
                start = event.working_start
        elif kind in ACTIVITY_EVENTS:
            scorer = spans.get(event.span_id, step)
            _note(solver if scorer is None else scorers.get(scorer) or scorers.setdefault(scorer, Activity()), event)
        elif kind == "step" and event.type == "scorer":
            step = event.name if event.action == "begin" else None
    return Transcript(solver, scorers, None if start is None or end is None else round(end - start, 3))


def _note(activity: Activity, event: Event) -> None:
    if event.event == "model":
        activity.calls.append(event)
    elif event.event == "sample_limit":
        activity.limits.append(event.type)
    elif event.event == "interrupt":
        activity.limits += ["operator"] if event.source == "user_cancel" else []
    elif isinstance(event.error, dict) and event.error.get("type") in BROKEN_TOOLS:
        activity.broken_tool = f"{event.error['type']}: {event.error.get('message')}"


def resolved(value: Any, sample: Sample) -> Any:
    """`value` with each reference to an attachment replaced by its content."""
    stored = sample.transcript.content if sample.transcript else sample.attachments
    attachments = decode(stored, dict[str, Raw]) if stored else {}

    def resolve(item: Any) -> Any:
        if isinstance(item, str) and item.startswith(_ATTACHMENT):
            content = attachments.get(item.partition("://")[2])
            return item if content is None else decode(content, str)
        if isinstance(item, list):
            return [resolve(part) for part in item]
        return {key: resolve(part) for key, part in item.items()} if isinstance(item, dict) else item

    return resolve(value)


def text_in(content: Any) -> str:
    """The text of a message's content, without reasoning, and with a word in place of each image or file."""
    if isinstance(content, str):
        return content
    parts = (part for part in content or () if part.get("type") != "reasoning")
    return "\n".join(str(part["text"]) if "text" in part else f"[{part.get('type')}]" for part in parts)


class _Pool(Struct):
    messages: list[Raw] = []


def exchange(call: Event, sample: Sample) -> tuple[str, str]:
    """The last message that a model call was given, and its reply. Newer logs keep each message once, in a pool."""
    messages = decode(call.input, list[Raw]) if call.input else []
    if call.input_refs and (ranges := decode(call.input_refs, list[tuple[int, int]] | None)) and sample.events_data:
        messages = decode(sample.events_data, _Pool).messages[: ranges[-1][1]]
    replies = [choice.message for choice in output_of(call).choices[:1] if choice.message]
    last = [decode(found[-1], dict[str, Any]).get("content") if found else "" for found in (messages, replies)]
    prompt, reply = map(text_in, resolved(last, sample))
    return prompt, reply
