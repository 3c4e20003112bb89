"""The part of a logged sample that people read."""

from collections.abc import Mapping
from typing import Any

from msgspec import Raw, Struct

from inspect_verdict.base import canonical_json, redact
from inspect_verdict.evidence.logs.attempts import ending_of
from inspect_verdict.evidence.logs.identity import target_texts
from inspect_verdict.evidence.logs.layout import Edit, Given, LoggedMessage, LoggedScore, Sample, decode
from inspect_verdict.evidence.logs.transcript import events_of, read_transcript, resolved, text_in
from inspect_verdict.evidence.records import Amendment, Detail, ScoreDetail, TokenUsage


def detail_of(
    member: str, sample: Sample, given: Given, scores: Mapping[str, LoggedScore], retry: int | None
) -> Detail:
    """The detail of the sample's own attempt, or of one of its `error_retries`."""
    case: dict[str, Any] = {
        "member": member,
        "input": _prompt(given.input, given.choices),
        "target": tuple(text for text in target_texts(given) if text),
        "question": None if isinstance(given.input, str) else _question(given.input),
    }
    if retry is not None:
        message = redact((sample.error_retries or [])[retry].message)
        return Detail(**case, context=_passages((given.metadata or {}).get("context")), error=message)
    retrieved = decode(sample.store.context, Any) if sample.store and sample.store.context else None
    error, limits = ending_of(sample, read_transcript(events_of(sample)).solver)
    reached = sample.limit and (sample.limit.reason or f"{sample.limit.type} limit of {sample.limit.limit or 0:g}")
    return Detail(
        **case,
        context=_passages(_case_context(sample, given) if retrieved is None else retrieved),
        retrieved=retrieved is not None,
        uuid=sample.uuid,
        answer=_answer(sample),
        error=error and redact(error),
        limit=redact(reached or f"{' and '.join(limits)} limit") if limits else None,
        invalidation=sample.invalidation,
        scores=tuple(_score(scorer, logged) for scorer, logged in scores.items()),
        model_usage=_usages(sample.model_usage),
        role_usage=_usages(sample.role_usage),
        started_at=sample.started_at,
        total_time=sample.total_time,
        working_time=sample.working_time,
    )


class _Metadata(Struct):
    context: Any = None


def _case_context(sample: Sample, given: Given) -> Any:
    """The context as the solvers left it, which is where a judge reads it."""
    final = decode(sample.metadata, _Metadata | None) if sample.metadata else None
    return final.context if final else (given.metadata or {}).get("context")


def _passages(context: Any) -> tuple[str, ...]:
    return tuple(map(_value, context if isinstance(context, list | tuple) else [context])) if context else ()


def _question(messages: list[dict[str, Any]]) -> str | None:
    return next((text_in(one.get("content")) for one in reversed(messages) if one.get("role") == "user"), None)


def _usages(logged: Raw) -> dict[str, TokenUsage]:
    return decode(logged, dict[str, TokenUsage]) if logged else {}


def _prompt(given: Any, choices: list[str] | None) -> str:
    lines = (
        [given] if isinstance(given, str) else [f"{part.get('role')}: {text_in(part.get('content'))}" for part in given]
    )
    return "\n".join([*lines, *(f"{chr(ord('A') + index)}) {choice}" for index, choice in enumerate(choices or ()))])


def _answer(sample: Sample) -> str | None:
    if sample.output is None:
        return None
    if sample.output.completion and (completion := decode(sample.output.completion, Any)):
        return str(completion)
    if not (sample.output.choices and sample.output.choices[0].message):
        return None
    message = decode(sample.output.choices[0].message, LoggedMessage)
    calls = [f"{call.get('function')}({_value(call.get('arguments'))})" for call in message.tool_calls or ()]
    return text_in(resolved(message.content, sample)) or "\n".join(calls)


def _value(value: Any) -> str:
    return value if isinstance(value, str) else "NaN" if value is None else canonical_json(value).decode()


def _score(scorer: str, logged: LoggedScore) -> ScoreDetail:
    reason = logged.explanation or logged.reason
    verdict = bytes(logged.metadata.verdict).decode() if logged.metadata else ""
    history = tuple(map(_change, logged.history))
    return ScoreDetail(scorer, _value(logged.value), reason and redact(reason), history, verdict or None)


def _change(edit: Edit) -> Amendment:
    who = edit.provenance or Amendment()
    return Amendment(None if edit.value == "UNCHANGED" else _value(edit.value), who.author, who.reason, who.timestamp)
