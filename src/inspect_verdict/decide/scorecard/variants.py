"""Telling the variants of a task apart by their settings."""

from collections.abc import Sequence

from inspect_verdict.evidence import RunInfo


def variant_of(info: RunInfo, runs: Sequence[RunInfo]) -> str:
    """The settings in which a run differs from the other `runs` of its task and model, such as `lang=fr`."""
    others = [other.settings for other in runs if (other.task, other.model) == (info.task, info.model)]
    own = [key for key, value in info.settings.items() if any(settings.get(key) != value for settings in others)]
    # A task's arguments usually reach its solvers too, and then say it all.
    return _named(info, [key for key in own if key.startswith("args.")] or own)


def is_variant(info: RunInfo, variant: str) -> bool:
    """Whether a run has every setting that `variant` names, as in `lang=fr, shots=5`."""
    return {part.strip() for part in variant.split(",")} <= {
        part.strip() for part in _named(info, [*info.settings]).split(",")
    }


def _named(info: RunInfo, keys: Sequence[str]) -> str:
    return ", ".join(f"{key.removeprefix('args.')}={info.settings[key]}" for key in sorted(keys))
