"""Grading outputs that were recorded elsewhere."""

from typing import Any, NoReturn

from inspect_ai.model import ChatMessageAssistant, ModelAPI, ModelOutput, modelapi
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolCall

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.cases.recordings import Recordings
from inspect_verdict.cases.stamp import NO_OUTPUT_KEY

NO_TRACE_KEY = "verdict_no_trace"
"""The sample store key that a replay sets when the recording has no tool trace."""


@solver
def replay(path: str, output: str = "output", key: str | None = None) -> Solver:
    """Answer each sample from a JSONL or CSV file. `key` is the column that holds a case's id or input."""
    recordings = Recordings(path, output, key)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        recording = recordings.find(str(state.sample_id), state.input_text, state.epoch)
        if recording is None:
            state.store.set(NO_OUTPUT_KEY, True)
            return state
        if recording.tool_calls is None:
            state.store.set(NO_TRACE_KEY, True)
        calls = [
            ToolCall(f"call_{number}", call.name, call.arguments)
            for number, call in enumerate(recording.tool_calls or (), 1)
        ]
        message = ChatMessageAssistant(
            content=recording.output, tool_calls=calls or None, model=state.model.name, source="generate"
        )
        state.messages.append(message)
        state.output = ModelOutput.from_message(message)
        return state

    return solve


@modelapi("replay")
class ReplayModel(ModelAPI):
    """Names the recorded system in the log, as `replay/NAME`. It cannot be called."""

    async def generate(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise VerdictError(f"replay/{self.model_name} only names a recording. Use the replay solver, or a real model.")
