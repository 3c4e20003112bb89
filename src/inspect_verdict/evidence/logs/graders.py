"""What a scorer's own model calls show: which models graded, and whether one of them failed."""

import re
from functools import lru_cache
from typing import Any

from inspect_verdict.base import canonical_json, redact_settings
from inspect_verdict.evidence.logs.layout import Event, Sample, decode
from inspect_verdict.evidence.logs.signals import GRADER_CUT_OFF, limit_of
from inspect_verdict.evidence.logs.transcript import Activity, exchange, output_of
from inspect_verdict.evidence.records import GraderModel

TRANSPORT = frozenset(
    {"max_connections", "adaptive_connections", "max_retries", "max_transient_retries", "timeout", "attempt_timeout"}
    | {"stream_idle_timeout", "batch", "cache", "cache_prompt"}
)
"""Generation settings that change how a request travels, and not what the model answers."""

GRADER_FAILED = "grader_failed"
_ASKS_FOR_GRADE = re.compile(r"GRADE: (?:\$LETTER|C\b.{0,400}?GRADE: I\b|I\b.{0,400}?GRADE: C\b)", re.DOTALL)
_GRADE = re.compile(r"GRADE\W{0,4}:[\W_]{0,6}(?:[CPI]|correct|incorrect|partial\w*)(?![^\W_])", re.IGNORECASE)


def grader_model(call: Event) -> GraderModel:
    """The model that really answered a call, with its settings."""
    name = str(call.model)
    if fallback := output_of(call).fallback:
        provider = name.removesuffix(name.rpartition("/")[2])
        name = provider + fallback.fallback_model.removeprefix(provider)
    return _with_settings(name, bytes(call.config))


@lru_cache(maxsize=256)
def _with_settings(name: str, config: bytes) -> GraderModel:
    settings = decode(config, dict[str, Any]) if config else {}
    kept = {key: value for key, value in settings.items() if key not in TRANSPORT and value is not None}
    return GraderModel(name, canonical_json(redact_settings(kept)).decode())


def grader_failure(activity: Activity, sample: Sample, reads_own_grade: bool) -> str | None:
    """The reason, if any, to distrust a score that rests on these calls.

    Unless the scorer `reads_own_grade` and says when it finds none, each reply that was asked for one of Inspect's
    grades must hold one: `multi_scorer` and `cascade` drop a member without a word.
    """
    if activity.limits or activity.broken_tool:
        return GRADER_FAILED
    unanswered, cut_off = set(), False
    for call in activity.calls:
        output = output_of(call)
        limit = limit_of(output.stop_reason)
        if limit == "max_tokens":
            cut_off = True
        elif limit or output.error:
            return GRADER_FAILED
        if reads_own_grade and len(activity.calls) == 1 and not call.error:
            continue
        prompt, reply = exchange(call, sample)
        # Inspect logs each try of a call, so an error counts only if that model never answered that prompt afterwards.
        if call.error:
            unanswered.add((call.model, prompt))
            continue
        unanswered.discard((call.model, prompt))
        if _ASKS_FOR_GRADE.search(prompt) and not _GRADE.search(reply) and output.stop_reason != "tool_calls":
            return GRADER_FAILED
    return GRADER_FAILED if unanswered else GRADER_CUT_OFF if cut_off else None
