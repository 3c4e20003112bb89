"""Going back to a log for the part of an attempt that people read."""

from collections.abc import Iterable, Iterator
from typing import Any

from inspect_verdict.base.canonical import canonical_json
from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import redact
from inspect_verdict.evidence.container import Container, open_log
from inspect_verdict.evidence.identity import given_sample, resolved, target_texts
from inspect_verdict.evidence.layout import Edit, FullSample, LoggedScore, decode
from inspect_verdict.evidence.multivon.layout import SavedReport
from inspect_verdict.evidence.reader import LogFile
from inspect_verdict.evidence.records import Attempt, Change, Detail, ScoreDetail
from inspect_verdict.evidence.scores import ScoreReader


def read_details(file: LogFile, attempts: Iterable[Attempt]) -> Iterator[Detail]:
    """The detail of each attempt, all of which must be from `file`."""
    with open_log(file.location, file.shown) as log:
        if isinstance(log, SavedReport):
            from inspect_verdict.evidence.multivon.reader import report_details

            yield from report_details(log, attempts)
            return
        scores = ScoreReader(log.header)
        for attempt in attempts:
            yield _detail(log, scores, attempt)


def _detail(log: Container, scores: ScoreReader, attempt: Attempt) -> Detail:
    document = log.sample(attempt.position) if attempt.position < len(log) else b""
    sample = decode(document, FullSample) if document else None
    if sample is None or (str(sample.id), sample.epoch) != (attempt.case_id, attempt.epoch):
        raise VerdictError("the log changed after it was read. Try again when the run has ended.")
    given = given_sample(sample, document)
    context = (given.metadata or {}).get("context") or ()
    case: dict[str, Any] = {
        "member": log.member(attempt.position),
        "input": _prompt(given.input, given.choices),
        "target": tuple(text for text in target_texts(given) if text),
        "context": tuple(map(_value, context if isinstance(context, list | tuple) else [context])),
    }
    if attempt.retry is not None:
        return Detail(**case, error=redact((sample.error_retries or [])[attempt.retry].message))
    limit = sample.limit
    return Detail(
        **case,
        uuid=sample.uuid,
        answer=_answer(sample),
        error=redact(sample.error.message) if sample.error else None,
        limit=(limit.reason or f"{limit.type} limit of {limit.limit or 0:g}") if limit else None,
        invalidation=sample.invalidation,
        scores=tuple(_score(scorer, logged) for scorer, logged in scores.logged(sample).items()),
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
    return ScoreDetail(scorer, _value(logged.value), reason and redact(reason), history, verdict or None)


def _change(edit: Edit) -> Change:
    who = edit.provenance or Change()
    return Change(None if edit.value == "UNCHANGED" else _value(edit.value), who.author, who.reason, who.timestamp)
