"""The task that judges a folder of finished work."""

import os
from collections.abc import Sequence
from pathlib import Path

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_verdict.base import VerdictError
from inspect_verdict.judges import command, spec
from inspect_verdict.runtime.sandbox.copying import fill_sandbox
from inspect_verdict.runtime.scorers.adapter import as_scorer

_ANSWER = "The work is in the workspace."


def folder_task(
    folder: Path,
    requirements: str | None,
    commands: Sequence[str],
    *,
    link_store: str,
    excluded: list[str],
    strict: bool,
    turns: int,
    timeout: int,
) -> Task:
    """A task of one case, whose workspace is a copy of `folder`.

    Args:
        folder: The work to judge. It is only read.
        requirements: A Markdown document, for the check `requirements`.
        commands: Shell lines that must succeed, for the checks `command`, `command2` and so on.
        link_store: A temporary folder that outlasts the run, for copies of what links lead to.
        excluded: Glob patterns of resolved paths that are no part of the work.
        strict: Whether SHOULD binds, as MUST does.
        turns: How often the grader may look at the files.
        timeout: The seconds that each command may take.
    """
    if not folder.is_dir():
        raise VerdictError(f"{folder} is not a folder.")
    # The grader comes first, so that it reads the files before any command has changed them.
    judges = {"requirements": spec(os.path.abspath(requirements), strict=strict, turns=turns)} if requirements else {}
    scorers = [as_scorer(judge, name=name) for name, judge in judges.items()]
    for number, line in enumerate(commands, 1):
        scorers.append(as_scorer(command(line, timeout=timeout), name=f"command{number if number > 1 else ''}"))

    # A solver's arguments are logged and tell runs apart, so those that change with each call are not among them.
    @solver
    def copy_folder(folder: str) -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            await fill_sandbox(Path(folder), Path(link_store), excluded)
            state.output = ModelOutput.from_content(str(state.model), _ANSWER)
            return state

        return solve

    return Task(
        dataset=[Sample("Write the software that the requirements describe.", id="workspace")],
        solver=copy_folder(str(folder.resolve())),
        scorer=scorers,
        sandbox="local",
        name="check",
    )
