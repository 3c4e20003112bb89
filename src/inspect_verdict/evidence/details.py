"""The part of a logged sample that people read."""

from collections.abc import Mapping
from typing import Any

from inspect_verdict.base.canonical import canonical_json
from inspect_verdict.base.text import redact
from inspect_verdict.evidence.identity import resolved, target_texts
from inspect_verdict.evidence.layout import Edit, FullSample, Given, LoggedScore
from inspect_verdict.evidence.records import Change, Detail, ScoreDetail


def detail_of(
    member: str, sample: FullSample, given: Given, scores: Mapping[str, LoggedScore], retry: int | None
) -> Detail:
    """The detail of the sample's own attempt, or of one of its `error_retries`."""
    context = (given.metadata or {}).get("context") or ()
    case: dict[str, Any] = {
        "member": member,
        "input": _prompt(given.input, given.choices),
        "target": tuple(text for text in target_texts(given) if text),
        "context": tuple(map(_value, context if isinstance(context, list | tuple) else [context])),
    }
    if retry is not None:
        return Detail(**case, error=redact((sample.error_retries or [])[retry].message))
    limit = sample.limit
    return Detail(
        **case,
        uuid=sample.uuid,
        answer=_answer(sample),
        error=redact(sample.error.message) if sample.error else None,
        limit=(limit.reason or f"{limit.type} limit of {limit.limit or 0:g}") if limit else None,
        invalidation=sample.invalidation,
        scores=tuple(_score(scorer, logged) for scorer, logged in scores.items()),
        model_usage=sample.model_usage,
        role_usage=sample.role_usage,
        started_at=sample.started_at,
        total_time=sample.total_time,
        working_time=sample.working_time,
    )


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    parts = (part for part in content if part.get("type") != "reasoning")
    return "\n".join(_value(part["text"]) if "text" in part else f"[{part.get('type')}]" for part in parts)


def _prompt(given: Any, choices: list[str] | None) -> str:
    lines = [given] if isinstance(given, str) else [f"{part.get('role')}: {_text(part['content'])}" for part in given]
    return "\n".join([*lines, *(f"{chr(ord('A') + index)}) {choice}" for index, choice in enumerate(choices or ()))])


def _answer(sample: FullSample) -> str | None:
    if sample.output is None or not (sample.output.completion or sample.output.choices):
        return None
    if sample.output.completion:
        return sample.output.completion
    message = sample.output.choices[0].message
    calls = [f"{call.get('function')}({_value(call.get('arguments'))})" for call in message.tool_calls or ()]
    return _text(resolved(message.content, sample)) or "\n".join(calls)


def _value(value: Any) -> str:
    return value if isinstance(value, str) else "NaN" if value is None else canonical_json(value).decode()


def _score(scorer: str, logged: LoggedScore) -> ScoreDetail:
    reason = logged.explanation or logged.reason
    verdict = bytes(logged.metadata.verdict).decode() if logged.metadata else ""
    history = tuple(map(_change, logged.history))
    return ScoreDetail(scorer, _value(logged.value), reason, history, verdict or None)


def _change(edit: Edit) -> Change:
    who = edit.provenance or Change()
    return Change(None if edit.value == "UNCHANGED" else _value(edit.value), who.author, who.reason, who.timestamp)
