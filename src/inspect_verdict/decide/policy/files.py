"""A policy's settings as users write them: a TOML or JSON file, and flags."""

import os
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

from inspect_verdict.base import DECODER, Location, VerdictError, is_url, read_bytes

_FILE_KEYS = ("manifest", "calibration", "overrides")
_OPPOSITE_BOUNDS = {"min": "max", "max": "min", "min_mean": "max_mean", "max_mean": "min_mean"}


def read_settings(path: Location, source_key: str) -> dict[str, Any]:
    """Decode a policy file. One of multivon-eval's is translated, with `source_key` for its cases' sources."""
    if str(path).endswith(".eval"):
        raise VerdictError(f"{path} is a log, not a policy. An earlier run is named as the baseline.")
    data = read_bytes(path)
    try:
        text = data.decode("utf-8-sig")
        is_json = str(path).lower().endswith(".json")
        settings = DECODER.decode(text) if is_json else tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise VerdictError(f"{path} is not UTF-8. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise VerdictError(f"{path} is not a valid policy: {error}.") from error
    if not isinstance(settings, dict) or not settings:
        raise VerdictError(f"{path} holds no policy. It needs at least one setting, such as a check's name.")
    if "schema" in settings:
        from inspect_verdict.decide.policy.multivon import translated

        return translated(settings, str(path), source_key)
    return settings


def with_paths(settings: Mapping[str, Any], change: Callable[[str], object]) -> dict[str, Any]:
    """Copy valid settings, with `change` applied to the path of each file that they name."""

    def changed(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [with_paths(item, change) if isinstance(item, dict) else item for item in value]
        return change(value) if key in _FILE_KEYS and value else value

    return {key: changed(key, value) for key, value in settings.items()}


def with_resolved_paths(policy: Location, settings: Mapping[str, Any]) -> dict[str, Any]:
    return with_paths(settings, lambda path: path if is_url(path) else os.path.join(os.path.dirname(policy), path))


def add_flags(settings: Mapping[str, Any], flags: Mapping[str, Any], origin: str) -> dict[str, Any]:
    """Add flags to a file's settings. A flag that the file would overrule, or that would overrule it, is an error."""
    runs = [settings, *settings.get("tasks", ())]
    tables = [*runs, *(check for table in runs for check in table.get("checks", ()))]
    for key, value in flags.items():
        if any(key in table and not _same(key, table[key], value) for table in tables):
            raise VerdictError(f"{origin} sets {key}, and so does a flag. Set it in one place.")
        # A task's own bound replaces both of those above it, and a check's may.
        other = _OPPOSITE_BOUNDS.get(key)
        if any(other in table and key not in table for table in (tables if key.endswith("_mean") else runs)[1:]):
            raise VerdictError(f"{origin} sets {other}, which could replace the flag's {key}. Set both in one place.")
    return {**settings, **flags}


def _same(key: str, first: Any, second: Any) -> bool:
    return bool(os.path.realpath(first) == os.path.realpath(second) if key in _FILE_KEYS else first == second)
