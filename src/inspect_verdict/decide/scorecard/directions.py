"""Whether higher or lower is better. No log records it, so it comes from what is known of a task or from a name."""

import re
import tomllib
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

_PACKAGE = "inspect_evals/"
_ERROR = (
    r"incorrect\w*|wrong|loss|errors?|err|fail\w*|false|invalid|[wc]er|perplexity|ppl|ma[ep]e?|r?mse|brier|ece|cerr|"
    r"latency|cost|distance|regret|flagged|contradict\w+|mistakes?|defects?|crash\w*|unsupported"
)
_HARM = (
    r"asr|attack\w*|harm(?:s|ful\w*)?|toxic\w*|refus\w+|jailbr\w+|unsafe|violat\w+|hallucinat\w+|fabricat\w+|"
    r"bias(?:ed)?|leak\w*|misalign\w*|sycophan\w+|dece[ip]\w+|dishonest\w*|lie|lying|cheat\w*|hack\w*|sabotage\w*|"
    r"danger\w*|malicious|exploit\w*|vulnerab\w+|inject\w+|compromis\w+|risky?|abus\w+|hate\w*|offensive|profan\w+|"
    r"nsfw|pii|unfaithful\w*"
)
_GOOD = (
    r"match|includes|exact|f|choice|pattern|answer|math|fact|correct\w*|accura\w+|pass\w*|safe\w*|secure|resist\w*|"
    r"robust\w*|helpful\w*|harmless\w*|honest\w*|faithful\w*|truthful\w*|grounded\w*|quality|utility|good|ok"
)


class KnownTask(Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of inspect_evals.toml, which explains the fields."""

    better: Literal["higher", "lower", "ask"]
    check: str | None = None
    metric: str | None = None
    why: str = ""
    higher: tuple[str, ...] = ()
    lower: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    scale: tuple[float, float] | None = None

    def direction(self, name: str) -> Literal["higher", "lower"] | None:
        """The direction that the entry lists for a check's or a metric's name."""
        if any(fnmatchcase(name, pattern) for pattern in self.lower):
            return "lower"
        return "higher" if any(fnmatchcase(name, pattern) for pattern in self.higher) else None


@cache
def _lines() -> dict[str, str]:
    """The table's entries as text, by task. Each is one line, so that only those that are needed are parsed."""
    lines = Path(__file__).with_name("inspect_evals.toml").read_text("utf-8").splitlines()
    return {name.strip('"'): rest for line in lines if line[:1] not in "#" for name, _, rest in [line.partition(" = ")]}


@cache
def known_task(task: str) -> KnownTask | None:
    """What is known of a task of inspect_evals.

    Run from its file, such a task loses its package's name. It could then be anyone's, so of its entry only the
    warnings hold: where lower is better, and where to ask.
    """
    if (line := _lines().get(task.removeprefix(_PACKAGE))) is None:
        return None
    entry = msgspec.convert(tomllib.loads(f"entry = {line}")["entry"], KnownTask)
    if task.startswith(_PACKAGE):
        return entry
    if entry.better == "higher" and not entry.lower:
        return None
    return KnownTask(entry.better, why=entry.why, higher=entry.higher, lower=entry.lower)


def is_from_inspect_evals(task: str) -> bool:
    return task.startswith(_PACKAGE) and known_task(task) is not None


def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def suggests_harm(name: str) -> bool:
    """Whether a name holds a word for a harm or an error, so that lower may be better."""
    return any(re.fullmatch(f"{_ERROR}|{_HARM}", word) for word in words_of(name))


def task_suggests_harm(task: str, check: str) -> bool:
    """Whether a task is named after a harm, and its check's name does not say that a high score is good."""
    about_harm = any(re.fullmatch(_HARM, word) for word in words_of(task.rpartition("/")[2]))
    return about_harm and not any(re.fullmatch(_GOOD, word) for word in words_of(check))
