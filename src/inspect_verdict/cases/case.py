"""A case and its identity."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from inspect_verdict.base import digest_of, short_label
from inspect_verdict.cases.values import BOOLEAN_SPELLINGS, metadata_as_text


class Media(Struct, frozen=True):
    """An image or a sound. `type` is its MIME type."""

    type: str
    data: bytes

    def __repr__(self) -> str:
        return f"Media({self.type}, {len(self.data)} bytes)"


class ToolCall(Struct, frozen=True):
    """A call that was made or is expected. `arguments` is any JSON, kept as it was given for a judge to read."""

    name: str
    arguments: Any = {}


class ToolDefinition(Struct, frozen=True):
    """A tool that the model may call. `parameters` is its JSON Schema."""

    name: str
    description: str = ""
    parameters: dict[str, Any] = {}


class Message(Struct, frozen=True):
    """One turn. Each `tool` message answers the earliest call before it that has no answer yet."""

    role: str
    content: str
    media: tuple[Media, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()


class Assertion(Struct, frozen=True, order=True, omit_defaults=True):
    """One thing that must hold of a reply, such as `Assertion("must_contain", ("refund",))`.

    Args:
        kind: The name of an assertion column, or one of promptfoo's kinds. docs/apps.md lists them.
        values: Its text; or several, for a kind that takes a list.
        negated: Whether the opposite must hold.
        turn: Which reply of a conversation it is about, from 1. It is 0 in a case with a single reply.
    """

    kind: str
    values: tuple[str, ...]
    negated: bool = False
    turn: int = 0


class Case(Struct, frozen=True, kw_only=True, gc=False):
    """One question or task, with what a right answer must be.

    Args:
        id: Its name. A manifest derives one from the content if it is empty.
        input: The question, or a conversation.
        media: Images or sounds that go with the question.
        target: Every accepted answer; with `choices`, as letters.
        choices: The options of a multiple-choice question.
        context: Passages that the answer should rest on.
        tools: The tools that the model may call.
        expected_tool_calls: The calls that it should make. Empty expects none, and None expects nothing.
        tags: Labels by which a policy selects slices.
        source_id: The document or task that it shares with its variants.
        metadata: Anything else to keep with it.
        assertions: What else must hold of the reply.
    """

    id: str = ""
    input: str | tuple[Message, ...]
    media: tuple[Media, ...] = ()
    target: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    tools: tuple[ToolDefinition, ...] = ()
    expected_tool_calls: tuple[ToolCall, ...] | None = None
    tags: tuple[str, ...] = ()
    source_id: str | None = None
    metadata: dict[str, Any] = {}
    assertions: tuple[Assertion, ...] = ()

    def __post_init__(self) -> None:
        # `target="42"` is the natural thing to write, and must not become the two targets "4" and "2".
        if isinstance(self.target, str) or isinstance(self.context, str) or isinstance(self.tags, str):
            for name in ("target", "context", "tags"):
                if isinstance(text := getattr(self, name), str):
                    force_setattr(self, name, (text,) if text else ())

    @property
    def question(self) -> str:
        """The input's text; of a conversation, the last thing that the user said."""
        if isinstance(self.input, str):
            return self.input
        return next((message.content for message in reversed(self.input) if message.role == "user"), "")

    @property
    def digest(self) -> str:
        """SHA-256 of everything but the id. Empty fields are left out, so adding a field keeps old digests."""
        return self.digest_with(without_nulls)

    def digest_with(self, plain: Callable[[Any], object]) -> str:
        """The digest, with the tools and the expected calls as `plain` gives them."""
        content: dict[str, object] = {}
        if self.input:
            content["input"] = self.input if isinstance(self.input, str) else list(map(_turn, self.input))
        if self.media:
            content["media"] = media_hashes(self.media)
        if self.target:
            content["target"] = [BOOLEAN_SPELLINGS.get(target, target) for target in self.target]
        if self.choices:
            content["choices"] = [BOOLEAN_SPELLINGS.get(choice, choice) for choice in self.choices]
        if self.context:
            content["context"] = self.context
        if self.tools:
            content["tools"] = plain(self.tools)
        if self.expected_tool_calls is not None:
            content["expected_tool_calls"] = plain(self.expected_tool_calls)
        if self.tags:
            content["tags"] = sorted(set(self.tags))
        if self.source_id:
            content["source_id"] = short_label(self.source_id)
        if self.metadata and (metadata := metadata_as_text(self.metadata)):
            content["metadata"] = metadata
        if self.assertions:
            content["assertions"] = self.assertions
        return digest_of(content)


def without_nulls(value: Any) -> Any:
    """`value` without the keys that are null, which Parquet cannot tell from keys that are absent."""
    if isinstance(value, Struct):
        return replace(value, **{name: without_nulls(getattr(value, name)) for name in value.__struct_fields__})
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list | tuple) else value


def media_hashes(media: tuple[Media, ...]) -> list[str]:
    """The SHA-256 of each item's bytes."""
    return [sha256(item.data).hexdigest() for item in media]


def _turn(message: Message) -> dict[str, object]:
    extras = {"media": media_hashes(message.media), "tool_calls": message.tool_calls}
    return {"role": message.role, "content": message.content, **{key: item for key, item in extras.items() if item}}


class CaseEntry(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """What is known of a case without its content: one line of a manifest."""

    id: str
    digest: str
    source_id: str | None = None
    tags: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        """The independent unit that the case belongs to. Identical cases are one source."""
        return self.source_id or self.digest or self.id
