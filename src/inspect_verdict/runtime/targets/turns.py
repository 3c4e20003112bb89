"""Putting a case to a model or an app: one question, or a conversation turn by turn."""

from inspect_ai.model import ChatMessageAssistant
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_verdict.cases import NO_TRACE_KEY, calls_of
from inspect_verdict.evidence import limit_of
from inspect_verdict.runtime.samples import inspect_calls, is_multi_turn
from inspect_verdict.runtime.solvers import pose_question

TRACE_KEY = "verdict_tool_calls"
"""The message metadata key under which an app reports the calls that it made. Its value is None without a trace."""


@solver
def converse(instruction: str | None = None) -> Solver:
    """Send each turn of the case after the reply to the one before, and keep the tool calls that an app reports.

    Args:
        instruction: Text to put after the first question.
    """
    pose = pose_question(instruction)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        later = []
        if is_multi_turn(state.metadata):
            first = next(index for index, message in enumerate(state.messages) if message.role == "user")
            state.messages, later = state.messages[: first + 1], list(state.messages[first + 1 :])
        state = await generate(await pose(state, generate))
        for message in later:
            # Evidence looks at the last reply alone, so one that was cut off or failed must stay the last.
            if state.completed or state.output.error or limit_of(state.output.stop_reason):
                break
            state.messages.append(message)
            state = await generate(state)
        return keep_trace(state)

    return solve


@solver
def ask() -> Solver:
    """Inspect's `generate`, which also keeps the tool calls that an app reports."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return keep_trace(await generate(state))

    return solve


def keep_trace(state: TaskState) -> TaskState:
    """Move an app's reported calls into its messages, where judges and Inspect's viewer look for them."""
    traces = {
        index: calls_of(message.metadata[TRACE_KEY])
        for index, message in enumerate(state.messages)
        if isinstance(message, ChatMessageAssistant) and message.metadata and TRACE_KEY in message.metadata
    }
    for index, calls in traces.items():
        if calls:
            made = inspect_calls(calls, f"call_{index}")
            state.messages[index] = state.messages[index].model_copy(update={"tool_calls": made})
    if traces and None not in traces.values():
        state.store.delete(NO_TRACE_KEY)
    return state
