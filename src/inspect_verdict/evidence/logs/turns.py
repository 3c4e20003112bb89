"""What a system did between its input and its answer: its replies, its tool calls and their results."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Raw, Struct

from inspect_verdict.base import redact
from inspect_verdict.evidence.logs.layout import Sample, decode
from inspect_verdict.evidence.logs.transcript import events_of, resolved, text_in
from inspect_verdict.evidence.records import Turn


class _ToolEvent(Struct):
    function: str = ""
    arguments: Any = None
    result: Any = ""
    error: Any = None


class _Events(Struct):
    events: list[Raw] = []
    transcript: "_Events | None" = None


def turns_of(sample: Sample, document: bytes) -> tuple[Turn, ...]:
    """The conversation after the input. A single reply that calls no tool is only the answer, and gives no turns."""
    messages = decode(sample.messages, list[dict[str, Any]] | None) or () if sample.messages else ()
    own = [message for message in messages if message.get("source") != "input"]
    called = any(message.get("tool_calls") for message in own)
    # An agent may keep its conversation to itself, or fail before it hands it back. Its calls are still events.
    if not called and (places := _tool_events(sample)):
        return tuple(_from_events(sample, document, places))
    if not called and sum(message.get("role") == "assistant" for message in own) < 2:
        return ()
    return tuple(map(_turn, resolved(own, sample)))


def _call_text(function: object, arguments: object) -> str:
    """A tool call on one line, as `search({"query":"Oslo"})`."""
    return f"{function}({arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()})"


def _turn(message: dict[str, Any]) -> Turn:
    calls = message.get("tool_calls") or ()
    return Turn(
        role=str(message.get("role")),
        text=text_in(message.get("content")),
        calls=tuple(
            _call_text(call.get("function"), call.get("parse_error") or call.get("arguments")) for call in calls
        ),
        tool=message.get("function") or "",
        error=_error(message.get("error") or message.get("tool_error")),
    )


def _error(logged: Any) -> str:
    return redact(str(logged.get("message") or logged.get("type") if isinstance(logged, dict) else logged or ""))


def _tool_events(sample: Sample) -> list[int]:
    """The places of the tool events that come before the first scorer, whose own tools are not the system's."""
    places = []
    for place, event in enumerate(events_of(sample)):
        if event.type == "scorer":
            break
        if event.event == "tool":
            places.append(place)
    return places


def _from_events(sample: Sample, document: bytes, places: Sequence[int]) -> Iterator[Turn]:
    logged = decode(document, _Events)
    for place in places:
        event = decode((logged.transcript or logged).events[place], _ToolEvent)
        arguments, result = resolved([event.arguments, event.result], sample)
        yield Turn("assistant", calls=(_call_text(event.function, arguments),))
        parts = [result] if isinstance(result, dict) else result
        text = text_in(parts) if isinstance(parts, list) else str(parts)
        yield Turn("tool", text, tool=event.function, error=_error(event.error))
