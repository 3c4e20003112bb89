"""The tasks that come with the package."""

from pathlib import PurePath

from inspect_ai import Task, task
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import suggest
from inspect_verdict.runtime import replay as replays
from inspect_verdict.runtime.samples import case_of, manifest_dataset
from inspect_verdict.runtime.scorers import SCORERS


@task
def qa(
    manifest: str,
    split: str | None = None,
    judge: str | list[str] = "exact_match",
    instruction: str | None = None,
    replay: str | None = None,
    replay_output: str = "output",
    replay_key: str | None = None,
) -> Task:
    """Ask each case's question, with its context, and judge the answer. With `replay`, judge recorded answers."""
    names = [name.strip() for name in judge.split(",")] if isinstance(judge, str) else judge
    for name in names:
        if name not in SCORERS:
            raise VerdictError(f"There is no judge {name!r}. {suggest(name, SCORERS)}")
    return Task(
        dataset=manifest_dataset(manifest, split),
        solver=[
            pose_question(instruction),
            replays.replay(replay, replay_output, replay_key) if replay else generate(),
        ],
        scorer=[SCORERS[name]() for name in names],
        model=f"replay/{PurePath(replay).stem}" if replay else None,
        # One failed call should cost one case, which the gate then counts, and not the rest of the run.
        fail_on_error=False,
    )


@solver
def pose_question(instruction: str | None = None) -> Solver:
    """Put the case's context before its question, and its choices and the instruction after it."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        case = case_of(state)
        choices = "\n".join(f"{chr(ord('A') + index)}) {choice}" for index, choice in enumerate(case.choices))
        if case.context or choices or instruction:
            question = f"Question: {state.user_prompt.text}" if case.context else state.user_prompt.text
            parts = [*(f"Context: {text}" for text in case.context), question, choices, instruction]
            state.user_prompt.text = "\n\n".join(part for part in parts if part)
        return state

    return solve
