"""Tool definitions and calls, from the shapes in which datasets and providers write them."""

import re
from collections.abc import Iterable
from typing import Any

from inspect_verdict.base import VerdictError, clip
from inspect_verdict.cases.case import ToolCall, ToolDefinition
from inspect_verdict.cases.values import items_of, parse_cell

_ARGUMENTS = ("arguments", "args", "input", "parameters")
_ENVELOPE = {"name", "function", "id", "type", "index", "parse_error", "view"}


def calls_of(value: Any) -> tuple[ToolCall, ...] | None:
    """The tool calls in a cell. None when it says nothing of calls, and empty when it says that none is made."""
    value = parse_cell(value)
    return None if value is None else tuple(map(_call, items_of(value)))


def definitions_of(value: Any) -> tuple[ToolDefinition, ...]:
    """The tool definitions in a cell."""
    return tuple(map(_definition, items_of(parse_cell(value))))


def _unwrapped(item: Any) -> Any:
    """A call or a definition, out of OpenAI's envelope or the JSON text in which Parquet may hold it."""
    if isinstance(item, str) and item.lstrip().startswith("{"):
        item = parse_cell(item)
    inner = item.get("function") if isinstance(item, dict) else None
    return inner if isinstance(inner, dict) and isinstance(inner.get("name"), str) else item


def _call(item: Any) -> ToolCall:
    item = _unwrapped(item)
    if isinstance(item, ToolCall):
        return item
    if isinstance(item, str) and item.strip():
        return ToolCall(item.strip())
    if isinstance(item, dict):
        item = {key: part for key, part in item.items() if part is not None}
        name = item.get("name") or item.get("function")
        # Arguments under a key that we do not know must not pass for a call without any.
        if isinstance(name, str) and (item.keys() & _ARGUMENTS or item.keys() <= _ENVELOPE):
            arguments: Any = next((item[key] for key in _ARGUMENTS if key in item), {})
            return ToolCall(name, _arguments(arguments))
        if len(item) == 1 and isinstance(arguments := next(iter(item.values())), dict):
            return ToolCall(next(iter(item)), arguments)
    raise VerdictError(f'{clip(repr(item), 80)} is not a tool call. Write {{"name": ..., "arguments": {{...}}}}.')


def _arguments(arguments: Any) -> Any:
    try:
        return {} if arguments == "" else parse_cell(arguments)
    except VerdictError:
        # A model can write arguments that are not JSON. That is a wrong call to judge, not a bad file.
        return arguments


def _definition(item: Any) -> ToolDefinition:
    item = _unwrapped(item)
    if isinstance(item, ToolDefinition):
        return item
    if isinstance(item, dict) and isinstance(item.get("name"), str):
        schema = parse_cell(item.get("parameters") or item.get("input_schema") or item.get("inputSchema")) or {}
        if isinstance(schema, dict):
            return ToolDefinition(item["name"], str(item.get("description") or ""), schema)
    raise VerdictError(
        f"{clip(repr(item), 80)} is not a tool definition. "
        'Write {"name": ..., "description": ..., "parameters": {...}}.'
    )


def offered_names(names: Iterable[str]) -> dict[str, str]:
    """Map the name under which each tool is offered to its own. Providers refuse one such as "math.factorial"."""
    own = list(dict.fromkeys(names))
    offered: dict[str, str] = {}
    for name in own:
        safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        while safe != name and (safe in own or safe in offered):
            safe += "_"
        offered[safe] = name
    return offered
