"""Grading outputs that were recorded elsewhere."""

from functools import partial
from logging import getLogger
from typing import Any, NoReturn

from inspect_ai.model import ChatMessageAssistant, ModelAPI, ModelOutput, modelapi
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_verdict.base import VerdictError
from inspect_verdict.cases import (
    CASE_KEY,
    CONTEXT_KEY,
    NO_OUTPUT_KEY,
    NO_TRACE_KEY,
    Case,
    Recording,
    Recordings,
    SystemReply,
    prompt_digest,
)
from inspect_verdict.runtime.samples import SHARED_KEY, case_of, inspect_calls, is_multi_turn


@solver
def replay(path: str, output: str = "output", key: str | None = None) -> Solver:
    """Answer each sample from a table of recorded outputs, or from an earlier run's log or report.

    Args:
        path: The table, the log or the report.
        output: In a table, the column that holds the answer.
        key: In a table, the column that holds a case's id or input.
    """
    from inspect_verdict.runtime.targets.logged import LoggedAnswers, is_evidence

    find = LoggedAnswers(path).find if is_evidence(path) else partial(_from_table, path, Recordings(path, output, key))

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        recording = find(state)
        asked = [index for index, message in enumerate(state.messages) if message.role == "user"]
        earlier_turns = asked[:-1] if is_multi_turn(state.metadata) else []
        if recording is None or len(recording.earlier) != len(earlier_turns):
            state.store.set(NO_OUTPUT_KEY, True)
            return state
        if any(reply.tool_calls is None for reply in (*recording.earlier, recording)):
            state.store.set(NO_TRACE_KEY, True)
        if recording.context is not None:
            state.store.set(CONTEXT_KEY, list(recording.context))
        for index, reply in reversed(list(zip(earlier_turns, recording.earlier, strict=True))):
            state.messages.insert(index + 1, _message(reply, state, f"call_{index}"))
        state.messages.append(message := _message(recording, state, "call"))
        state.output = ModelOutput.from_message(message)
        return state

    return solve


def _message(reply: SystemReply, state: TaskState, prefix: str) -> ChatMessageAssistant:
    calls = inspect_calls(reply.tool_calls or (), prefix) or None
    return ChatMessageAssistant(content=reply.output, tool_calls=calls, model=state.model.name, source="generate")


def _from_table(path: str, recordings: Recordings, state: TaskState) -> Recording | None:
    name = str(state.sample_id)
    recording = recordings.find(name, _question(state), state.epoch)
    if doubt := _mismatch_reason(recordings, recording, state):
        getLogger(__name__).warning(f"{path} does not answer the case {name!r}: {doubt}.")
    return None if doubt else recording


def _question(state: TaskState) -> str:
    """The last thing that the user said, which may be nothing beside an image."""
    if isinstance(state.input, str):
        return state.input
    return next((message.text for message in reversed(state.input) if message.role == "user"), "")


def _mismatch_reason(recordings: Recordings, recording: Recording | None, state: TaskState) -> str | None:
    """Why the row may have been recorded for another case. It rests on this sample alone, never on which ran first."""
    name = str(state.sample_id)
    if recording is None:
        other_id = state.epoch == 1 and not recordings.has_id(name, 1) and _question(state) in recordings.questions
        return "its input is there under another id. To go by the input, set -T replay_key=input" if other_id else None
    if recordings.has_id(name, state.epoch):
        return None if recording.fits(_question(state)) else "the row with its id has another input"
    if CASE_KEY in state.metadata:
        named = SHARED_KEY not in state.metadata
    else:
        named = prompt_digest(case_of(state)) == prompt_digest(Case(input=_question(state)))
    return None if named else "its input text may also be that of a different case, so the row needs an id"


@modelapi("replay")
class ReplayModel(ModelAPI):
    """Names the recorded system in the log, as `replay/NAME`. It cannot be called."""

    async def generate(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise VerdictError(f"replay/{self.model_name} only names a recording. Use the replay solver, or a real model.")
