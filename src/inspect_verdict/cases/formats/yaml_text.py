"""YAML with every value as it was typed: `no`, `02134`, `1.10` and `12:30` stay text."""

from collections import Counter
from contextlib import suppress
from typing import Any

import msgspec
import yaml

from inspect_verdict.base import VerdictError


def yaml_document(text: str, name: str) -> Any:
    """The content of a YAML file. A bare word is a number, a boolean or null only if JSON would write it so."""
    try:
        root = yaml.compose(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise VerdictError(f"{name} is not YAML: {' '.join(str(error).split())}.") from error
    return [] if root is None else _value(root, name, {})


def _value(node: Any, name: str, built: dict[int, Any]) -> Any:
    """Convert a YAML node. `built` holds each value so far, so that an alias is built once however often it is used."""
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else _scalar(node.value)
    if id(node) not in built:
        is_list = isinstance(node, yaml.SequenceNode)
        built[id(node)] = [_value(item, name, built) for item in node.value] if is_list else _mapping(node, name, built)
    return built[id(node)]


def _mapping(node: Any, name: str, built: dict[int, Any]) -> dict[str, Any]:
    for key, times in Counter(str(key.value) for key, _ in node.value).items():
        if times > 1:
            raise VerdictError(
                f"{name}, line {node.start_mark.line + 1}: {key!r} is given twice. Keep one, or list both."
            )
    fields = {str(key.value): _value(item, name, built) for key, item in node.value}
    merged = fields.pop("<<", [])
    for defaults in merged if isinstance(merged, list) else [merged]:
        fields = {**defaults, **fields} if isinstance(defaults, dict) else fields
    return fields


def _scalar(text: str) -> Any:
    if text in ("", "~"):
        return None
    with suppress(msgspec.DecodeError):
        if msgspec.json.encode(value := msgspec.json.decode(text)).decode() == text:
            return value
    return text
