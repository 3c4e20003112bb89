"""Policies as users write them: a TOML or JSON file, and flags."""

import os
import tomllib
from collections.abc import Mapping
from typing import Any

import msgspec

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.files import Location, is_url, read_bytes
from inspect_verdict.base.strict_json import DECODER
from inspect_verdict.decide.policy import AcceptancePolicy, parse_policy


def load_policy(path: Location | None, flags: Mapping[str, Any] | None = None) -> AcceptancePolicy:
    """The policy in a file, with settings that were given beside it. Those may add to the file but not overrule it."""
    settings = {} if path is None else _read(path)
    if "schema" in settings:
        from inspect_verdict.decide.multivon_policy import translated

        settings = translated(settings, str(path), (flags or {}).get("source_key", "source_id"))
    policy = parse_policy(settings, str(path))
    if path is not None and policy.manifest and not is_url(policy.manifest):
        settings["manifest"] = os.path.join(os.path.dirname(path), policy.manifest)
    for index, check in enumerate(policy.checks):
        if path is not None and check.calibration and not is_url(check.calibration):
            settings["checks"][index]["calibration"] = os.path.join(os.path.dirname(path), check.calibration)
    tables = [settings, *(msgspec.to_builtins(check) for check in policy.checks)]
    for key, value in (flags or {}).items():
        if any(key in table and not _same(key, table[key], value) for table in tables):
            raise VerdictError(f"{path} sets {key}, and so does a flag. Set it in one place.")
    return parse_policy({**settings, **(flags or {})}, "The flags")


def _same(key: str, first: Any, second: Any) -> bool:
    if key == "manifest":
        return bool(os.path.realpath(first) == os.path.realpath(second))
    return bool(first == second)


def _read(path: Location) -> dict[str, Any]:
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
    return settings
