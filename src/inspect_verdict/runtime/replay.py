"""Grading outputs that were recorded elsewhere."""

from logging import getLogger
from typing import Any, NoReturn

from inspect_ai.model import ChatMessageAssistant, ModelAPI, ModelOutput, modelapi
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.cases.case import Case
from inspect_verdict.cases.recordings import Recordings
from inspect_verdict.cases.stamp import NO_OUTPUT_KEY
from inspect_verdict.runtime.samples import case_of, inspect_calls

NO_TRACE_KEY = "verdict_no_trace"
"""The sample store key that a replay sets when the recording has no tool trace."""


@solver
def replay(path: str, output: str = "output", key: str | None = None) -> Solver:
    """Answer each sample from a JSON, JSONL, CSV or TSV file. `key` is the column that holds a case's id or input."""
    recordings = Recordings(path, output, key)
    askers: dict[str, str] = {}

    def answers_another(state: TaskState) -> bool:
        """A row that names only its question cannot answer it for two contexts, images or conversations."""
        case = case_of(state)
        posed = Case(input=case.input, media=case.media, choices=case.choices, context=case.context).digest
        if askers.setdefault(state.input_text.strip(), posed) == posed:
            return False
        getLogger(__name__).warning(f"Case {case.id!r} shares its input text with another. Give {path} an id column.")
        return True

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        name = str(state.sample_id)
        recording = recordings.find(name, state.input_text, state.epoch)
        if recording is None or (not recordings.has_id(name, state.epoch) and answers_another(state)):
            state.store.set(NO_OUTPUT_KEY, True)
            return state
        if recording.tool_calls is None:
            state.store.set(NO_TRACE_KEY, True)
        calls = inspect_calls(recording.tool_calls or (), "call")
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
