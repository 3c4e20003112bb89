"""Reading a grader's reply: one JSON object of a known shape, or nothing."""

import re
from collections.abc import Iterable, Iterator
from json import JSONDecodeError
from typing import Any, TypeVar

import msgspec

from inspect_verdict.base import DECODER

T = TypeVar("T")

_OBJECT_START = re.compile(r'\{\s*"')
_THINKING = re.compile(r"\A(?:\s*<(think|thinking)>.*?(?:</\1>|\Z))+", re.DOTALL)
_LONGEST = 1_000_000


class UnreadableReply(ValueError):
    """The message says why the reply gives no verdict."""


def read_reply(reply: str, shape: type[T], *, judged: Iterable[str] = (), key: str = "verdict") -> T:
    """The object that ends `reply`, as `shape`. Reasoning before it and a code fence around it are allowed.

    `key` is the field that decides: the reply may not give it two values. `judged` is the text that the grader was
    shown, and an object copied from there is not the grader's. Raises `UnreadableReply`.
    """
    if len(reply) > _LONGEST:
        raise UnreadableReply(f"it is longer than {_LONGEST:,} characters")
    reply = _THINKING.sub("", reply)
    shown = _alphanumerics(" ".join(judged))
    objects = list(_objects(reply, shown))
    if not objects:
        raise UnreadableReply("it holds no JSON object" if reply.strip() else "it is empty")
    own = [(found, span) for found, span in objects if not _is_quoted(found, reply[span], shown)]
    if not own:
        raise UnreadableReply("it only repeats the text that was to be judged")
    final, span = own[-1]
    if reply[span.stop :].strip() not in ("", "```"):
        raise UnreadableReply("it goes on after its JSON object")
    try:
        answer = msgspec.convert({**final, key: _normalize(final[key])} if key in final else final, shape)
    except msgspec.ValidationError as error:
        raise UnreadableReply(f"its JSON does not fit the schema ({error})") from error
    earlier = [found[key] for found, _ in own[:-1] if key in found]
    earlier += [
        word for word in _values_in_prose(reply[: span.start], key, shown) if _fits({**final, key: word}, shape)
    ]
    if any(_normalize(value) != _normalize(final.get(key)) for value in earlier):
        raise UnreadableReply(f"it gives conflicting values for {key!r}")
    return answer


def is_copied(reply: str, texts: Iterable[str]) -> bool:
    """Whether the last object in `reply` comes from `texts`, such as the files that a grader read."""
    shown = _alphanumerics(" ".join(texts))
    reply = _THINKING.sub("", reply)
    try:
        objects = list(_objects(reply, shown))
    except UnreadableReply:
        return False
    return any(_is_quoted(found, reply[span], shown) for found, span in objects[-1:])


def _objects(reply: str, shown: str) -> Iterator[tuple[dict[str, Any], slice]]:
    position = 0
    while start := _OBJECT_START.search(reply, position):
        try:
            found, position = DECODER.raw_decode(reply, start.start())
        except JSONDecodeError as error:
            # Reasoning may quote broken JSON from the answer. Any other could enclose the object that looks final.
            position = max(error.pos, start.end())
            fragment = _alphanumerics(reply[start.start() : position])
            if not fragment or fragment not in shown:
                raise UnreadableReply(f"its JSON is broken ({error.msg.removesuffix(' at')})") from error
        except (ValueError, RecursionError) as error:
            raise UnreadableReply(f"its JSON is broken ({error})") from error
        else:
            yield found, slice(start.start(), position)


def _is_quoted(found: dict[str, Any], written: str, shown: str) -> bool:
    """Whether the judged text holds the object, in whatever layout, quoting or order of keys."""
    fields = [_alphanumerics(field) for field in _text_fields(found)]
    return bool(fields) and (_alphanumerics(written) in shown or all(field in shown for field in fields))


def _text_fields(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, str):
        yield f"{name} {value}"
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _text_fields(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _text_fields(item)


def _values_in_prose(prose: str, key: str, shown: str) -> list[str]:
    """What the prose itself gives for `key`, as in "Verdict: fail".

    The same words in the judged text excuse it only within a line, where it may be a quotation.
    """
    stated = re.finditer(rf"(?im)(^[#* ]*)?\b{re.escape(key)}[*'\" ]{{0,3}}(?:[:=]|is\b)[*'\"\s]{{0,4}}(\w+)", prose)
    words = {(found[2].lower(), found[1] is not None) for found in stated}
    return [word for word, own_line in words if own_line or _alphanumerics(key + word) not in shown]


def _fits(value: object, shape: type) -> bool:
    try:
        msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return False
    return True


def _normalize(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _alphanumerics(text: str) -> str:
    return re.sub(r"\\[nrt]|[\W_]", "", text).casefold()
