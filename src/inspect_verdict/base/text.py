"""Wording shared by messages, and the removal of credentials from them."""

import re
from collections.abc import Iterable, Sequence

REDACTED = "[redacted]"
_SECRET_NAME = r"(?:api|access|secret|private)[-_]?key|secret|password|authorization|credential|signature|token"
_SECRET_KEY = rf"(?i)(?:^|[-_])(?:{_SECRET_NAME}|credentials|headers|cookie)$"
_SECRET_TEXT = (
    r"\b(?:sk-|hf_|gh[pousr]_|github_pat_|xox[abp]-|xai-|gsk_|AIza)[\w-]{16,}|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|(?<=://)(?:[^/\s@:]*:[^/\s]+|[\w-]{20,})(?=@)"
    r"|(?i:(?P<name>\bbearer\s+"
    rf"|(?<![a-z])(?:{_SECRET_NAME})[\"']?\s*[=:]\s*[\"']?(?:bearer\s+|basic\s+)?|[?&](?:key|sig)=)"
    r"(?=[\w.~+/=%-]*\d)[\w.~+/=%-]{12,})"
)


def redact(text: str) -> str:
    """`text` without anything shaped like a key, a token or a URL's password."""
    return re.sub(_SECRET_TEXT, lambda found: (found["name"] or "") + REDACTED, text)


def redact_settings(value: object) -> object:
    """JSON settings without the entries that hold credentials."""
    if isinstance(value, dict):
        return {key: redact_settings(item) for key, item in value.items() if not re.search(_SECRET_KEY, key)}
    if isinstance(value, list):
        return [redact_settings(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(rate: float) -> str:
    """A rate that never rounds to 0% or 100% unless it is."""
    digits = 1
    while 0 < rate < 1 and round(rate * 100, digits) in (0, 100):
        digits += 1
    return f"{rate * 100:.{digits}f}".removesuffix(".0") + "%"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def listing(names: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(clip(name, 60) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    from difflib import get_close_matches

    folded = {other.casefold(): other for other in known}
    if nearest := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[nearest[0]]!r}?"
    return f"Known: {listing(list(folded.values()), 20)}." if folded else "There are none."
