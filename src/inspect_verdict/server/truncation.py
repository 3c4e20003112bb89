"""Fitting a result into an agent's context, and saying what was left out."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import msgspec

from inspect_verdict.base import clip
from inspect_verdict.render import visible

MOST_BYTES = 40_000
# Each step keeps this many items of a list and characters of a text.
_STEPS = ((100, 8000), (50, 4000), (20, 2000), (20, 500), (10, 500), (5, 300), (3, 200), (2, 100), (1, 100))
_RECORD_FIELDS = 40
_MOST_NOTES = 30


def truncated(document: Mapping[str, object]) -> dict[str, Any]:
    """Cut `document` down to at most MOST_BYTES of JSON. `omitted` counts the items or characters cut, by place."""
    whole = msgspec.to_builtins(document, str_keys=True)
    for items, characters in _STEPS:
        omitted: dict[str, int] = {}
        result: dict[str, Any] = _cut(whole, "", items, characters, omitted)
        shallowest = sorted(omitted.items(), key=lambda note: note[0].count("."))[:_MOST_NOTES]
        result |= {"truncated": bool(omitted), "omitted": dict(shallowest)}
        if len(msgspec.json.encode(result)) <= MOST_BYTES:
            break
    return result


def _cut(value: Any, place: str, items: int, characters: int, omitted: dict[str, int]) -> Any:
    if not isinstance(value, str | list | tuple | dict):
        return value
    # A record keeps all its fields; only a mapping with a key for each check or model grows past that.
    most = characters if isinstance(value, str) else max(items, _RECORD_FIELDS) if isinstance(value, dict) else items
    if isinstance(value, str):
        # The margin lets a credential that straddles the cut be recognised whole.
        shown = visible(value[: most + 400])
        if (extra := len(shown) + max(len(value) - most - 400, 0) - most) > 0:
            omitted[place] = extra
        return clip(shown, most)
    if len(value) > most:
        omitted[place] = len(value) - most
    if isinstance(value, dict):
        pairs = ((clip(visible(key), 100), item) for key, item in islice(value.items(), most))
        return {key: _cut(item, f"{place}.{key}".lstrip("."), items, characters, omitted) for key, item in pairs}
    return [_cut(item, f"{place}[{index}]", items, characters, omitted) for index, item in enumerate(value[:most])]
