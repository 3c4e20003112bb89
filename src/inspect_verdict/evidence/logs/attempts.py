"""How an attempt ended and what it used. The log reader and the early stopper both read an attempt here."""

from typing import Any, NamedTuple

from inspect_verdict.evidence.logs.layout import Event, Output, Sample, decode
from inspect_verdict.evidence.logs.scores import ScoreReader
from inspect_verdict.evidence.logs.signals import limit_of
from inspect_verdict.evidence.logs.transcript import Activity, Transcript, exchange, output_of, resolved
from inspect_verdict.evidence.records import Result, TokenUsage
from inspect_verdict.judging import GRADER_ROLE


class Ending(NamedTuple):
    """Why an attempt's answer may be no answer: an error, and the kinds of limit that it reached."""

    error: str | None
    limits: tuple[str, ...]


def is_cancellation(message: str) -> bool:
    return message.startswith("CancelledError")


def _last_call(solver: Activity) -> Event | None:
    """The last call to the model under test, as opposed to a role that plays a user, or an agent's housekeeping.

    A solver that calls nothing but roles has the model under test among them.
    """
    for call in reversed(solver.calls):
        if not (call.role or call.utility):
            return call
    return next((call for call in reversed(solver.calls) if not call.utility), None)


def _copied_reply(sample: Sample, solver: Activity) -> Output | None:
    """Where some call was cut off, the latest reply with which the answer ends, whichever model gave it."""
    if not (
        sample.output and sample.output.completion and any(limit_of(output_of(c).stop_reason) for c in solver.calls)
    ):
        return None
    answer = str(resolved(decode(sample.output.completion, Any), sample)).rstrip()
    for call in reversed(solver.calls):
        reply = exchange(call, sample)[1].strip()
        # A one-word classifier is cut off by design, and its "y" is not the end of "Italy".
        if reply and (answer.lstrip() == reply or (" " in reply and answer.endswith(reply))):
            return output_of(call)
    return None


def ending_of(sample: Sample, solver: Activity) -> Ending:
    """How an attempt ended. A solver may copy a reply into an output of its own, so its last call counts too."""
    call = _last_call(solver)
    limits, failure = list(solver.limits), call and call.error
    for output in (sample.output, call and output_of(call), len(solver.calls) > 1 and _copied_reply(sample, solver)):
        if output:
            failure = failure or output.error
            if limit := limit_of(output.stop_reason):
                limits.append(limit)
    if sample.limit:
        limits.append(sample.limit.type)
    # A limit interrupts the call in flight, and a provider reports an overflow or a filter as an error too.
    error = sample.error.message if sample.error else solver.broken_tool or (None if limits else failure)
    return Ending(None if error is None else str(error), tuple(sorted(set(limits))) if limits else ())


def result_of(sample: Sample, transcript: Transcript, scores: ScoreReader) -> Result:
    """An attempt's scores, and the signs that it measured nothing."""
    error, limits = ending_of(sample, transcript.solver)
    cancelled = error is not None and is_cancellation(error)
    call = _last_call(transcript.solver)
    answer = sample.output or (output_of(call) if call else Output())
    fallback = answer.fallback
    for own in transcript.solver.calls:
        fallback = fallback or (output_of(own).fallback if call and own.role == call.role and not own.utility else None)
    return Result(
        scores.read(sample, transcript.scorers),
        error is not None and not cancelled,
        cancelled,
        sample.invalidation is not None,
        sample.store is not None and sample.store.no_output,
        limits,
        answer.stop_reason,
        fallback.fallback_model if fallback else str(answer.model or "") or None,
        fallback is not None,
        call is not None and call.cache == "read",
    )


def spent_by(sample: Sample, transcript: Transcript) -> tuple[int | None, float | None, float | None]:
    """The tokens, dollars and seconds of the system under test. A cached reply counts as what it first took."""
    usages = [output_of(call).usage for call in transcript.solver.calls if not call.error]
    if not (usages or transcript.scorers):
        usages = _totals(sample)
    tokens: int | None = 0 if usages else None
    cost: float | None = 0.0 if usages else None
    for usage in usages:
        tokens = None if tokens is None or not (usage and usage.total_tokens) else tokens + usage.total_tokens
        cost = None if cost is None or usage is None or usage.total_cost is None else cost + usage.total_cost
    seconds = transcript.seconds
    return tokens, cost, sample.working_time or sample.total_time if seconds is None else seconds


def _totals(sample: Sample) -> list[TokenUsage | None]:
    """For a log without model events: the sample's totals, and the grader's share of them as a negative usage."""
    by_model, by_role = (
        decode(raw, dict[str, TokenUsage] | None) if raw else None for raw in (sample.model_usage, sample.role_usage)
    )
    if not by_model:
        return [sample.output.usage if sample.output else None]
    grader = (by_role or {}).get(GRADER_ROLE)
    refund = grader and TokenUsage(total_tokens=-(grader.total_tokens or 0), total_cost=-(grader.total_cost or 0))
    return [*by_model.values(), *([refund] if refund else [])]
