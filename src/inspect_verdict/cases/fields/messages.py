"""A case's input, from text or from a conversation in the usual chat formats."""

import re
from contextlib import suppress
from typing import Any

from inspect_verdict.base import VerdictError, clip
from inspect_verdict.cases.case import Media, Message
from inspect_verdict.cases.fields.media import Fetch, media_of
from inspect_verdict.cases.fields.tools import calls_of
from inspect_verdict.cases.values import parse_cell, text_of

_ROLES = {
    **{role: role for role in ("system", "user", "assistant", "tool")},
    "developer": "system",
    "human": "user",
    "gpt": "assistant",
    "model": "assistant",
    "function": "tool",
}
_CHAT_TEXT = re.compile(
    rf"""\[+\s*\{{(?=.*["'](?:content|value)["']\s*:).*?["'](?:role|from)["']\s*:\s*["'](?:{"|".join(_ROLES)})["']""",
    re.DOTALL,
)


def chat_in(text: str) -> Any:
    """The messages that a delimited file's cell spells out, or else the text."""
    if _CHAT_TEXT.match(text):
        with suppress(VerdictError):
            return parse_cell(text)
    return text


def prompt_of(
    value: Any, media: tuple[Media, ...], fetch: Fetch | None
) -> tuple[str | tuple[Message, ...], tuple[Media, ...]]:
    """A case's `input` and `media`. A lone user message is plain text, and a conversation holds its own media."""
    if isinstance(value, list | tuple) and len(value) == 1 and isinstance(value[0], list | tuple | str):
        value = value[0]
    if not isinstance(value, list | tuple | dict):
        return text_of(value), media
    messages = [_message(item, fetch) for item in _in_call_order([value] if isinstance(value, dict) else value)]
    if not messages:
        return "", media
    asked = [turn for turn, message in enumerate(messages) if message.role == "user"]
    if not asked:
        raise VerdictError("the conversation has no user message.")
    _check_answers(messages)
    last = messages[asked[-1]]
    if len(messages) == 1:
        return last.content, last.media + media
    if not (last.content.strip() or last.media or media):
        raise VerdictError("the last user message is empty. Fill it in, or delete the row.")
    messages[asked[-1]] = Message("user", last.content, last.media + media)
    return tuple(messages), ()


def _in_call_order(items: Any) -> list[Any]:
    """The messages with tool results in the order of their calls, by which a case pairs them."""
    places: dict[str, tuple[int, int]] = {}
    keyed = []
    for turn, item in enumerate(items):
        fields = item if isinstance(item, dict) else {}
        keyed.append((places.get(str(fields.get("tool_call_id")), (turn, 0)), item))
        if isinstance(calls := fields.get("tool_calls"), list):
            named = (call.get("id") if isinstance(call, dict) else None for call in calls)
            places |= {str(name): (turn, number) for number, name in enumerate(named, 1) if name}
    return [item for _, item in sorted(keyed, key=lambda pair: pair[0])]


def _message(item: Any, fetch: Fetch | None) -> Message:
    if isinstance(item, Message):
        item = {"role": item.role, "content": [item.content, *item.media], "tool_calls": item.tool_calls}
    role = str(item.get("role") or item.get("from")).lower() if isinstance(item, dict) else ""
    if role not in _ROLES or not item.keys() & {"content", "value", "tool_calls"}:
        raise VerdictError(
            f'{clip(repr(item), 80)} is not a chat message. Write {{"role": "user", "content": ...}}, '
            "with the role system, user, assistant or tool; or name a nested column that holds text."
        )
    content = item.get("content", item.get("value"))
    parts = [_part(part, fetch) for part in (content if isinstance(content, list) else [text_of(content)])]
    text = "\n".join(part for part in parts if isinstance(part, str))
    media = tuple(found for part in parts if not isinstance(part, str) for found in part)
    return Message(_ROLES[role], text, media, calls_of(item.get("tool_calls")) or ())


def _part(part: Any, fetch: Fetch | None) -> str | tuple[Media, ...]:
    if isinstance(part, str):
        return part
    if isinstance(part, Media):
        return media_of(part)
    kind = part.get("type", "text") if isinstance(part, dict) else None
    if kind in ("text", "input_text", "output_text") and "text" in part:
        return text_of(part["text"])
    if kind in ("image", "audio", "image_url", "input_image", "input_audio"):
        payload = part.get(kind) or part.get("image_url") or part.get("source")
        if isinstance(payload, dict):
            payload = f"data:;base64,{payload['data']}" if payload.get("data") else payload.get("url") or payload
        if payload:
            return media_of(payload, fetch)
    raise VerdictError(f"{clip(repr(part), 80)} is not text, an image or a sound.")


def _check_answers(messages: list[Message]) -> None:
    unanswered = 0
    for message in messages:
        if message.role == "assistant":
            unanswered = len(message.tool_calls)
        elif message.role == "tool" and (unanswered := unanswered - 1) < 0:
            raise VerdictError("a tool message answers no call. Give the assistant message before it its tool_calls.")
