"""Whether two runs measured a check with the same instrument."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from inspect_verdict.base import clip, listing
from inspect_verdict.decide.scorecard.meaning import Meaning
from inspect_verdict.evidence import Check, RunInfo

_STOCK_ENGINE = "inspect_ai "


def why_incomparable(
    was: Meaning, now: Meaning, before: RunInfo, after: RunInfo, allow_engine_change: bool
) -> Iterator[tuple[str, str]]:
    """Each change that makes the check incomparable, with what resolves it."""
    old, new = was.check, now.check
    if old is None or new is None:
        lacking = "neither run has it" if old is new else f"the {'baseline' if old is None else 'candidate'} lacks it"
        yield lacking, "Score both runs with it, or name the checks to compare (--check)."
        return
    if before.task == after.task and before.task_version != after.task_version:
        change = f"from {before.task_version} to {after.task_version}"
        yield f"the task's version changed {change}", "Run the baseline again on this version."
    if before.epochs != after.epochs:
        yield f"the number of epochs changed from {before.epochs} to {after.epochs}", "Run both with the same number."
    if old.configurations != new.configurations:
        change = _difference(old.configurations, new.configurations)
        yield f"its grader's configuration changed ({change})", "Score both runs with the same grader."
    if old.models != new.models:
        yield _model_change(old, new, before, after)
    if changed := set(old.engines) ^ set(new.engines):
        stock = all(engine.startswith(_STOCK_ENGINE) for engine in changed)
        if not (stock and allow_engine_change):
            waiver = ", or set allow_engine_change (--allow-engine-change) if the scorer is unchanged" if stock else ""
            change = f"from {listing(old.engines)} to {listing(new.engines)}"
            yield f"its engine changed {change}", f"Score both runs with one release{waiver}."


def _model_change(old: Check, new: Check, before: RunInfo, after: RunInfo) -> tuple[str, str]:
    was, now = (sorted({model.name for model in check.models}) for check in (old, new))
    if was == now:
        change = _difference([model.settings for model in old.models], [model.settings for model in new.models])
        return f"its grader model's settings changed ({change})", "Score both runs with the same settings."
    itself = " (a run graded itself)" if before.model in was or after.model in now else ""
    return (
        f"its grader model changed from {listing(was) or 'none'} to {listing(now) or 'none'}{itself}",
        "Score both runs with one grader model.",
    )


def _difference(old: Sequence[str], new: Sequence[str]) -> str:
    """The settings that differ between two JSON documents."""
    if len(old) != 1 or len(new) != 1:
        return f"the baseline used {len(old)} and the candidate {len(new)}, not all the same"
    was, now = (dict(_settings("", msgspec.json.decode(text))) for text in (old[0], new[0]))
    changes = [
        f"{key.removeprefix('options.')}: {clip(was.get(key, 'unset'), 40)} to {clip(now.get(key, 'unset'), 40)}"
        for key in {**was, **now}
        if was.get(key) != now.get(key)
    ]
    return "; ".join(changes[:3]) + (f"; and {len(changes) - 3:,} more" if len(changes) > 3 else "")


def _settings(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _settings(f"{path}.{key}" if path else str(key), item)
    else:
        yield path, msgspec.json.encode(value).decode()
