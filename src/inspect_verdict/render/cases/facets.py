"""Facets: the ways in which cases that did not pass can be grouped, on the page and in `verdict show`."""

from functools import lru_cache
from zlib import crc32

import msgspec

from inspect_verdict.base import redact_settings
from inspect_verdict.render.badges import NOT_PASSED
from inspect_verdict.render.cases.listing import CaseList, CaseView
from inspect_verdict.render.escaping import one_line

FACETS = ("cause", "tag", "stop_reason", "answer")
METADATA = "metadata."
_OUR_KEYS = ("context", "tools", "expected_tool_calls", "verdict_")

Facets = dict[str, tuple[str, ...]]


def facets_of(view: CaseView, cases: CaseList) -> Facets:
    """A case's values under each way of grouping: those of `FACETS`, and `metadata.KEY` for its own metadata."""
    case = view.case
    not_passed = [check for check in case.status.checks if check.badge in NOT_PASSED]
    causes = dict.fromkeys(check.cause or f"{check.badge.word.lower()}: {check.name}" for check in not_passed)
    found: Facets = {"cause": tuple(causes), "tag": case.status.tags}
    attempts = cases.runs[case.status.run].candidate.card.attempts.get(case.id)
    if attempts and case.candidate is not None:
        shown_attempt = view.sides[0].shown_attempt
        found["stop_reason"] = (shown_attempt.stop_reason,) if shown_attempt.stop_reason else ()
        found["answer"] = () if shown_attempt.answer is None else (_normalised(shown_attempt.answer),)
        found |= _metadata(attempts[-1].labels)
    return {name: values for name, values in found.items() if values}


def _normalised(answer: str) -> str:
    """An answer apart from its spacing and letter case. A long one ends in a checksum, so that only equals meet."""
    text = " ".join(answer.split()).lower()
    return (text or "(empty)") if len(text) <= 200 else f"{one_line(answer, 190).lower()} #{crc32(text.encode()):08x}"


@lru_cache(maxsize=1024)
def _metadata(labels: str) -> Facets:
    """The short values of a sample's metadata, apart from ours and from those under a credential's name."""
    return {
        METADATA + key: tuple(dict.fromkeys(values))
        for key, values in msgspec.json.decode(labels, type=dict[str, list[str]]).items()
        if not (key in _OUR_KEYS or key.startswith(_OUR_KEYS[-1]))
        and not any(value.startswith("sha256:") for value in values)
        and all(redact_settings({part: " ".join(values)}) for part in key.split("."))
    }
