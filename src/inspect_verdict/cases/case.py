"""A case and its identity."""

from typing import Any

from msgspec import Struct

from inspect_verdict.base.canonical import digest_of


class Message(Struct, frozen=True):
    role: str
    content: str


class ToolCall(Struct, frozen=True):
    name: str
    arguments: dict[str, Any] = {}


class Case(Struct, frozen=True, kw_only=True):
    """One question or task. `target` lists every accepted answer."""

    id: str = ""
    input: str | tuple[Message, ...]
    target: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    expected_tool_calls: tuple[ToolCall, ...] | None = None
    tags: tuple[str, ...] = ()
    source_id: str | None = None
    metadata: dict[str, Any] = {}

    @property
    def digest(self) -> str:
        """SHA-256 of everything but the id. Empty fields are left out, so adding a field keeps old digests."""
        content = {
            "input": self.input,
            "target": self.target,
            "choices": self.choices,
            "context": self.context,
            "tags": sorted(set(self.tags)),
            "source_id": self.source_id,
            "metadata": self.metadata,
        }
        present: dict[str, object] = {name: value for name, value in content.items() if value}
        if self.expected_tool_calls is not None:
            present["expected_tool_calls"] = self.expected_tool_calls
        return digest_of(present)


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
