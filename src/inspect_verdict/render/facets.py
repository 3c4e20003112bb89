"""The ways in which cases that did not pass can be grouped. The page and `verdict show` use the same ones."""

from functools import lru_cache
from zlib import crc32

import msgspec

from inspect_verdict.base import redact_settings
from inspect_verdict.render.casebook import Casebook, Sheet
from inspect_verdict.render.marks import FAILED, REGRESSED, STILL_FAILING, UNMEASURED
from inspect_verdict.render.plain import one_line

NOT_PASSED = frozenset({FAILED, UNMEASURED, REGRESSED, STILL_FAILING})
FACETS = ("cause", "tag", "stop_reason", "answer")
METADATA = "metadata."
_NOT_LABELS = ("context", "tools", "expected_tool_calls", "verdict_")

Facets = dict[str, tuple[str, ...]]


def facets_of(sheet: Sheet, cases: Casebook) -> Facets:
    """A case's values under each way of grouping: those of `FACETS`, and `metadata.KEY` for its own metadata."""
    entry = sheet.entry
    troubled = [check for check in entry.group.checks if check.mark in NOT_PASSED]
    causes = dict.fromkeys(check.cause or f"{check.mark.word.lower()}: {check.name}" for check in troubled)
    found: Facets = {"cause": tuple(causes), "tag": entry.group.tags}
    attempts = cases.lanes[entry.group.run].candidate.card.attempts.get(entry.id)
    if attempts and entry.candidate is not None:
        telling = sheet.sides[0].telling
        found["stop_reason"] = (telling.stop_reason,) if telling.stop_reason else ()
        found["answer"] = () if telling.answer is None else (_repeatable(telling.answer),)
        found |= _metadata(attempts[-1].labels)
    return {name: values for name, values in found.items() if values}


def _repeatable(answer: str) -> str:
    """An answer apart from its spacing and letter case. A long one ends in a checksum, so that only equals meet."""
    text = " ".join(answer.split()).lower()
    return (text or "(empty)") if len(text) <= 200 else f"{one_line(answer, 190).lower()} #{crc32(text.encode()):08x}"


@lru_cache(maxsize=1024)
def _metadata(labels: str) -> Facets:
    """The short values of a sample's metadata, apart from ours and from those under a credential's name."""
    return {
        METADATA + key: tuple(dict.fromkeys(values))
        for key, values in msgspec.json.decode(labels, type=dict[str, list[str]]).items()
        if not (key in _NOT_LABELS or key.startswith(_NOT_LABELS[-1]))
        and not any(value.startswith("sha256:") for value in values)
        and all(redact_settings({part: " ".join(values)}) for part in key.split("."))
    }
