"""The settings in which runs of one task and model differ."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from inspect_verdict.base import clip, listing
from inspect_verdict.evidence import RunInfo


def variants(infos: Iterable[RunInfo]) -> dict[str, str]:
    """What sets each run apart from others of its task and model, such as `temperature 0.7`, by the run's id.

    Runs with the same settings need nothing but their time. If they share its minute too, their ids serve.
    """
    rivals = defaultdict(list)
    for info in infos:
        rivals[info.task, info.model].append(info)
    found = {}
    for same in rivals.values():
        keys = dict.fromkeys(key for info in same for key in info.settings)
        differing = [key for key in keys if len({info.settings.get(key) for info in same}) > 1]
        names = {info.id: listing([_setting(info, key) for key in differing], 3) for info in same}
        uses = Counter((names[info.id], info.created[:16]) for info in same)
        for info in same:
            alike = uses[names[info.id], info.created[:16]] > 1
            found[info.id] = ", ".join(filter(None, (names[info.id], f"run {info.id[:6]}" * alike)))
    return found


def _setting(info: RunInfo, key: str) -> str:
    value = info.settings.get(key, "unset").removeprefix("sha256:")
    return f"{key.rpartition('.')[2]} {clip(' '.join(value.split()), 32)}"
