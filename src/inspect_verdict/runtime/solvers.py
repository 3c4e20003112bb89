"""How the provided tasks put a case to the model under test."""

from typing import Any

from inspect_ai.model import get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo, ToolParams

from inspect_verdict.cases import format_choices, offered_names
from inspect_verdict.runtime.samples import case_of

_CHOOSE = 'End your reply with the line "ANSWER: " and the letter of your choice.'
_PYTHON_TYPES = {"dict": "object", "float": "number", "int": "integer", "str": "string", "bool": "boolean"}
_PYTHON_TYPES |= {"list": "array", "tuple": "array"}


@solver
def pose_question(instruction: str | None = None) -> Solver:
    """Put the case's context before its question, and its choices and the instruction after it."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        case = case_of(state)
        closing = instruction or (_CHOOSE if case.choices else None)
        if case.context or closing:
            question = f"Question: {state.user_prompt.text}" if case.context else state.user_prompt.text
            parts = [*(f"Context: {text}" for text in case.context), question, format_choices(case.choices), closing]
            state.user_prompt.text = "\n\n".join(part for part in parts if part)
        return state

    return solve


@solver
def offer_tools() -> Solver:
    """Let the model answer once with the case's tools on offer. Its calls are recorded, and none is run."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        defined = {tool.name: tool for tool in case_of(state).tools}
        offered = {safe: defined[name] for safe, name in offered_names(defined).items()}
        tools = [
            ToolInfo(
                name=name,
                description=tool.description or tool.name,
                parameters=ToolParams.model_validate(_json_types(tool.parameters)),
            )
            for name, tool in offered.items()
        ]
        state.output = await get_model().generate(state.messages, tools)
        # A copy, so that the model event keeps the names that the provider saw.
        message = state.output.message.model_copy(deep=True)
        for call in message.tool_calls or ():
            call.function = offered[call.function].name if call.function in offered else call.function
        state.messages.append(message)
        return state

    return solve


def _json_types(schema: Any) -> Any:
    """A schema with JSON's names for types where a dataset wrote Python's."""
    if not isinstance(schema, dict):
        return schema
    fixed = dict(schema)
    if isinstance(kind := fixed.get("type"), str):
        fixed["type"] = None if kind == "any" else _PYTHON_TYPES.get(kind, kind)
    if isinstance(properties := fixed.get("properties"), dict):
        fixed["properties"] = {name: _json_types(field) for name, field in properties.items()}
    if "items" in fixed:
        fixed["items"] = _json_types(fixed["items"])
    return fixed
