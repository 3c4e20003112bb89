"""Cases as Inspect samples, and back."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import msgspec
from inspect_ai.dataset import Dataset, MemoryDataset, Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    Content,
    ContentAudio,
    ContentImage,
    ContentText,
)
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolCall as InspectToolCall

from inspect_verdict.base import Location, VerdictError, is_url, redact
from inspect_verdict.cases import (
    CASE_KEY,
    Assertion,
    Case,
    CaseEntry,
    CaseManifest,
    ManifestStamp,
    Media,
    Message,
    RowMapping,
    ToolCall,
    calls_of,
    data_url,
    definitions_of,
    from_data_url,
    shared_questions,
    text_of,
)

T = TypeVar("T")

_SHADOWED_KEY = "verdict_metadata"
"""Holds a case's own metadata where its name is one that we use."""
SHARED_KEY = "verdict_shared_question"
"""Marks a case that its input text does not identify. A solver sees one sample, so a replay cannot tell that."""
ASSERTIONS_KEY = "verdict_assertions"
_OUR_KEYS = frozenset({"context", "tools", "expected_tool_calls", CASE_KEY, SHARED_KEY, _SHADOWED_KEY, ASSERTIONS_KEY})


def manifest_dataset(
    manifest: Location, split: str | None = None, source: Any = None, mapping: RowMapping | None = None
) -> Dataset:
    """One split of a manifest, with every digest checked, as the dataset of any task.

    Args:
        manifest: The manifest's path or URL.
        split: The split. The default is the only one, or else `test`.
        source: Data to read in place of the manifest's own: a copy, or the Python object that it was built from.
        mapping: The function that made its cases, if one did.
    """
    frozen = CaseManifest.load(manifest)
    split = frozen.split_name(split)
    return dataset_of(frozen, split, frozen.cases(split, source, mapping), manifest)


def dataset_of(frozen: CaseManifest, split: str, cases: Sequence[tuple[CaseEntry, Case]], origin: Location) -> Dataset:
    """The cases of a split as a dataset, stamped with their manifest. `origin` is the file that the user named."""
    shared = shared_questions(case for _, case in cases)
    samples = [_sample(entry, case, case.question.strip() in shared) for entry, case in cases]
    path = redact(os.fspath(origin)) if is_url(origin) else os.path.abspath(origin)
    stamp = ManifestStamp(path, frozen.digest, split, len(samples))
    return MemoryDataset(samples, name=f"{frozen.name}/{split}", location=stamp.as_location())


def _sample(entry: CaseEntry, case: Case, shared: bool) -> Sample:
    metadata = {key: value for key, value in case.metadata.items() if key not in _OUR_KEYS}
    if len(metadata) < len(case.metadata):
        metadata[_SHADOWED_KEY] = {key: value for key, value in case.metadata.items() if key in _OUR_KEYS}
    metadata[CASE_KEY] = msgspec.to_builtins(entry)
    if shared:
        metadata[SHARED_KEY] = True
    if case.context:
        metadata["context"] = list(case.context)
    if case.tools:
        metadata["tools"] = msgspec.to_builtins(list(case.tools))
    if case.expected_tool_calls is not None:
        metadata["expected_tool_calls"] = msgspec.to_builtins(list(case.expected_tool_calls))
    if case.assertions:
        metadata[ASSERTIONS_KEY] = msgspec.to_builtins(list(case.assertions))
    target = case.target[0] if len(case.target) == 1 else list(case.target)
    return Sample(_prompt(case), list(case.choices) or None, target, case.id, metadata)


def _prompt(case: Case) -> str | list[ChatMessage]:
    if isinstance(case.input, str):
        return [ChatMessageUser(content=_content(case.input, case.media))] if case.media else case.input
    return list(_chat(case.input))


def _chat(messages: Sequence[Message]) -> Iterator[ChatMessage]:
    unanswered: deque[InspectToolCall] = deque()
    for turn, message in enumerate(messages):
        content = _content(message.content, message.media)
        if message.role == "assistant":
            calls = inspect_calls(message.tool_calls, f"input_{turn}")
            unanswered = deque(calls)
            yield ChatMessageAssistant(content=content, tool_calls=calls or None)
        elif message.role == "tool":
            call = unanswered.popleft()
            yield ChatMessageTool(content=content, tool_call_id=call.id, function=call.function)
        else:
            yield (ChatMessageSystem if message.role == "system" else ChatMessageUser)(content=content)


def inspect_calls(calls: Sequence[ToolCall], prefix: str) -> list[InspectToolCall]:
    """Our tool calls as Inspect's. Arguments that are not an object become a parse error, as a model's would."""
    return [
        InspectToolCall(f"{prefix}_{number}", call.name, call.arguments)
        if isinstance(call.arguments, dict)
        else InspectToolCall(f"{prefix}_{number}", call.name, {}, f"Not a JSON object: {text_of(call.arguments)}")
        for number, call in enumerate(calls, 1)
    ]


def _content(text: str, media: Sequence[Media]) -> str | list[Content]:
    if not media:
        return text
    parts: list[Content] = [
        ContentImage(image=data_url(item))
        if item.type.startswith("image/")
        else ContentAudio(audio=data_url(item), format="wav" if item.type == "audio/wav" else "mp3")
        for item in media
    ]
    return [*parts, ContentText(text=text)] if text else parts


def case_of(state: TaskState) -> Case:
    """The case behind a sample. One from no manifest may give `context`, `tools` and `expected_tool_calls` metadata."""
    metadata = state.metadata
    entry = metadata.get(CASE_KEY) or {}
    context = metadata.get("context")
    passages = context if isinstance(context, list | tuple) else [context]
    prompt = state.input if isinstance(state.input, str) else tuple(map(message_of, state.input))
    media: tuple[Media, ...] = ()
    if not isinstance(prompt, str) and [message.role for message in prompt] == ["user"]:
        media, prompt = prompt[0].media, prompt[0].content
    own = {key: value for key, value in metadata.items() if key not in _OUR_KEYS}
    return Case(
        id=str(state.sample_id),
        input=prompt,
        media=media,
        target=tuple(target for target in state.target if target),
        choices=tuple(choice.value for choice in sorted(state.choices, key=lambda choice: choice.original_position)),
        context=tuple(filter(None, map(text_of, passages))),
        tools=_read_or_none(definitions_of, metadata.get("tools")) or (),
        expected_tool_calls=_read_or_none(calls_of, metadata.get("expected_tool_calls")),
        tags=tuple(entry.get("tags", ())),
        source_id=entry.get("source_id"),
        metadata={**own, **metadata.get(_SHADOWED_KEY, {})},
        assertions=msgspec.convert(metadata.get(ASSERTIONS_KEY, ()), tuple[Assertion, ...]),
    )


def is_multi_turn(metadata: Mapping[str, Any]) -> bool:
    """Whether a sample's input is a user's turns, each to be sent after the reply to the one before."""
    return any(assertion.get("turn") for assertion in metadata.get(ASSERTIONS_KEY, ()))


def _read_or_none(read: Callable[[Any], T], value: Any) -> T | None:
    """What `read` makes of a metadata value, or None where another task means something else by its key."""
    try:
        return read(value)
    except VerdictError:
        return None


def message_of(message: ChatMessage) -> Message:
    """One of Inspect's messages as ours."""
    parts = () if isinstance(message.content, str) else message.content
    urls = (part.image if part.type == "image" else part.audio if part.type == "audio" else "" for part in parts)
    calls = message.tool_calls or () if isinstance(message, ChatMessageAssistant) else ()
    return Message(
        message.role,
        message.text,
        tuple(from_data_url(url) for url in urls if url.startswith("data:")),
        tuple(ToolCall(call.function, call.arguments) for call in calls),
    )


def calls_made(message: ChatMessage) -> list[ToolCall]:
    """List the calls that the system under test made in a message. Those in a case's own input do not count."""
    calls = message.tool_calls if message.role == "assistant" and message.source != "input" else None
    # A call whose arguments could not be parsed must not pass for one that had none.
    return [ToolCall(call.function, call.parse_error or call.arguments) for call in calls or ()]
