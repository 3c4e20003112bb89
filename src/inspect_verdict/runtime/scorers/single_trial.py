"""Judging one trial outside any task. Only a run can bind Inspect's model roles, so this makes one of one sample."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_verdict.base import VerdictError
from inspect_verdict.judging import Jury, Trial, Verdict
from inspect_verdict.runtime.backends import inspect_services
from inspect_verdict.runtime.sandbox.copying import fill_sandbox


def judge_in_inspect(jury: Jury, trial: Trial, roles: dict[str, Any], workspace: Path | None = None) -> Verdict:
    """Judge a trial with these models in their roles, and with a copy of `workspace` as its sandbox."""
    if missing := [role for role in jury.plan.roles if role not in roles]:
        raise VerdictError(f"No model has the role {missing[0]!r}. Give grader={{{missing[0]!r}: 'PROVIDER/MODEL'}}.")
    verdicts: list[Verdict] = []

    @solver
    def single_trial() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            if workspace:
                await fill_sandbox(workspace, Path(link_store))
            state.output = ModelOutput.from_content("given", trial.output)
            verdicts.append(await jury(replace(trial, services=inspect_services((state, state.target)))))
            return state

        return solve

    case = trial.case
    sample = Sample(case.input if isinstance(case.input, str) else "", list(case.choices) or None, list(case.target))
    with TemporaryDirectory() as folder, TemporaryDirectory() as link_store:
        task = inspect_ai.Task([sample], solver=single_trial(), sandbox="local" if workspace else None)
        [log] = inspect_ai.eval(task, model=None, model_roles=roles, log_dir=folder, display="none")
    if not verdicts:
        raise VerdictError(f"Inspect could not run the judge: {log.error.message if log.error else log.status}")
    return verdicts[0]
