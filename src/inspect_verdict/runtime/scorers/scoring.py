"""Scoring one sample with a jury: from Inspect's state to a trial, and from the verdict to a score."""

import math
from itertools import pairwise
from typing import Any

import msgspec
from inspect_ai.log import transcript
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target
from inspect_ai.solver import TaskState

from inspect_verdict import judges
from inspect_verdict.cases import CONTEXT_KEY, NO_OUTPUT_KEY, NO_TRACE_KEY, ToolCall, texts_of
from inspect_verdict.evidence import limit_of
from inspect_verdict.judging import (
    VERDICT_KEY,
    Evaluation,
    Judgment,
    Jury,
    ReliancePolicy,
    Seat,
    Trial,
    Verdict,
    evaluate,
    to_json,
)
from inspect_verdict.runtime.backends import inspect_services
from inspect_verdict.runtime.roles import check_roles
from inspect_verdict.runtime.samples import calls_made, case_of, message_of


def ready_made(name: str, /, min_confidence: float | None = None, **options: Any) -> Scorer:
    """Build the scorer of a ready-made judge from its name and options."""
    reliance = None if min_confidence is None else ReliancePolicy.confidence(min_confidence)
    return scorer_of(Seat(getattr(judges, name)(**options), name), reliance)


def scorer_of(jury: Jury, reliance: ReliancePolicy | None) -> Scorer:
    """The function that Inspect calls to score each sample with `jury`."""
    roles = jury.plan.roles

    async def score(state: TaskState, target: Target) -> Score:
        check_roles(roles)
        if state.store.get(NO_OUTPUT_KEY):
            verdict = Verdict(jury.plan, Judgment.abstain("No output was recorded for this trial."))
        elif limit := _earlier_limit(state):
            reasoning = f"The reply to an earlier turn was cut off ({limit}), so the conversation was not judged."
            verdict = Verdict(jury.plan, Judgment.abstain(reasoning))
        else:
            verdict = await jury(trial_of(state, target))
        return _score(evaluate(verdict, reliance))

    score.roles = roles  # type: ignore[attr-defined]
    return score


def _earlier_limit(state: TaskState) -> str | None:
    """The limit that cut off a reply after which the user spoke again. The gate sees only how the last reply ended."""
    replies = [
        message
        for message, following in pairwise(state.messages)
        if (message.role, following.role) == ("assistant", "user") and message.source != "input"
    ]
    for event in transcript().history.resident_events if replies else ():
        if event.event == "model" and not event.output.empty and (limit := limit_of(event.output.stop_reason)):
            cut_off = event.output.message
            # A solver may keep the model's own message, or copy its text into another.
            if any(reply.id == cut_off.id or reply.text == cut_off.text for reply in replies):
                return limit
    return None


def trial_of(state: TaskState, target: Target) -> Trial:
    """The trial that a finished sample gives its judges."""
    retrieved = state.store.get(CONTEXT_KEY)
    return Trial(
        case_of(state),
        state.output.completion,
        _tool_calls(state),
        inspect_services((state, target)),
        conversation=tuple(map(message_of, state.messages)),
        retrieved=None if retrieved is None else texts_of(retrieved),
    )


def _score(evaluation: Evaluation) -> Score:
    metadata = {VERDICT_KEY: msgspec.json.decode(to_json(evaluation))}
    judgment = evaluation.verdict.judgment
    if evaluation.reliance and evaluation.withheld:
        explanation = f"Withheld: {evaluation.reliance_reason} The judgment was {judgment.status}. {judgment.reasoning}"
        return Score(value=math.nan, reason="withheld", explanation=explanation.strip(), metadata=metadata)
    if not judgment.measured:
        reason = "error" if evaluation.verdict.errored else judgment.status.value
        return Score(value=math.nan, reason=reason, explanation=judgment.reasoning, metadata=metadata)
    return Score(value=CORRECT if judgment.passed else INCORRECT, explanation=judgment.reasoning, metadata=metadata)


def _tool_calls(state: TaskState) -> tuple[ToolCall, ...] | None:
    if state.store.get(NO_TRACE_KEY):
        return None
    return tuple(call for message in state.messages for call in calls_made(message))
