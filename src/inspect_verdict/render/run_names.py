"""The names by which views call runs, and tell them apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from inspect_verdict.base import clip, listing
from inspect_verdict.evidence import RunInfo


def run_time(info: RunInfo) -> str:
    """When a run started, to the minute."""
    return f"{info.created[:16].replace('T', ' ')} UTC" if info.created else "undated"


def run_title(info: RunInfo, variant: str = "") -> str:
    """A run's task and model, such as `quiz on openai/gpt-4o (temperature 0.7)`."""
    return f"{info.task} on {info.model}" + (f" ({variant})" if variant else "")


def run_heading(info: RunInfo, variant: str = "") -> str:
    """A run's title, with its time and its epochs."""
    return f"{run_title(info, variant)}, {run_time(info)}" + (f", {info.epochs} epochs" if info.epochs > 1 else "")


def short_names(infos: Sequence[RunInfo]) -> dict[str, str]:
    """The shortest name of each run, by its id: only those of its task, model, variant and time that tell it apart."""
    variant, tasks, models = variants(infos), len({i.task for i in infos}) > 1, len({i.model for i in infos}) > 1
    names = {i.id: ", ".join(filter(None, (i.task * tasks, i.model * models, variant[i.id]))) for i in infos}
    uses = Counter(names.values())
    return {i.id: ", ".join(filter(None, (names[i.id], run_time(i) * (uses[names[i.id]] > 1)))) for i in infos}


def variants(infos: Sequence[RunInfo]) -> dict[str, str]:
    """The settings in which each run differs from others of its task and model, such as `temperature 0.7`, by its id.

    Runs with the same settings need nothing but their time. If they share its minute too, their ids serve.
    """
    groups = defaultdict(list)
    for info in infos:
        groups[info.task, info.model].append(info)
    found = {}
    for group in groups.values():
        keys = dict.fromkeys(key for info in group for key in info.settings)
        differing = [key for key in keys if len({info.settings.get(key) for info in group}) > 1]
        names = {info.id: listing([_setting(info, key) for key in differing], 3) for info in group}
        uses = Counter((names[info.id], info.created[:16]) for info in group)
        for info in group:
            alike = uses[names[info.id], info.created[:16]] > 1
            found[info.id] = ", ".join(filter(None, (names[info.id], f"run {info.id[:6]}" * alike)))
    return found


def _setting(info: RunInfo, key: str) -> str:
    value = info.settings.get(key, "unset").removeprefix("sha256:")
    return f"{key.rpartition('.')[2]} {clip(' '.join(value.split()), 32)}"
