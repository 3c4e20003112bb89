"""Attempts as the rows of `trials.parquet`, in JSON. Arrow parses that much faster than it converts objects."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import asdict

from inspect_verdict.base import clip, redact
from inspect_verdict.evidence.records import Detail, Result, Run

TEXT_LIMIT = 4000
"""Longer texts are cut in the table, and whole in the kept log."""

Descriptions = dict[tuple[str, int, int | None], bytes]
"""The columns that are for people, by an attempt's log, position and retry."""

_encode = msgspec.json.Encoder().encode


def rows(run: Run, descriptions: Descriptions) -> Iterator[bytes]:
    results: dict[Result, str] = {}
    about: dict[str, object] = {"run": run.info.id, "task": run.info.task, "model": run.info.model}
    number = 1
    for attempt in run.attempts:
        result = results.get(attempt.result) or results.setdefault(attempt.result, _encode(attempt.result).decode())
        ended = attempt.result
        about |= {"stop_reason": ended.stop_reason, "answered_by": ended.model, "cached": ended.cached}
        facts = _encode({**asdict(attempt), **about, "result": result, "attempt": number})
        yield b"%b,%b\n" % (facts[:-1], descriptions[attempt.log, attempt.position, attempt.retry][1:])
        number = 1 if attempt.final else number + 1


def description(detail: Detail) -> bytes:
    scores = [
        {"scorer": s.scorer, "value": _cut(s.value), "reason": _cut(s.reason), "history": _json(s.history)}
        for s in detail.scores
    ]
    return _encode(
        {
            "input": _cut(detail.input),
            "target": [_cut(text) for text in detail.target],
            "answer": _cut(detail.answer and redact(detail.answer[: 2 * TEXT_LIMIT])),
            "error": _cut(detail.error),
            "limit": detail.limit,
            "invalidation": _json(detail.invalidation),
            "scores": scores,
            "model_usage": _json(detail.model_usage),
            "role_usage": _json(detail.role_usage),
            "started_at": detail.started_at,
            "total_time": detail.total_time,
            "working_time": detail.working_time,
            "uuid": detail.uuid,
            "member": detail.member,
        }
    )


def _cut(text: str | None) -> str | None:
    return text and clip(text, TEXT_LIMIT)


def _json(value: object) -> str | None:
    return _encode(value).decode() if value else None
