"""Asking a judge about the same answers again."""

import os
from collections.abc import Sequence
from inspect import signature
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import inspect_ai
from inspect_ai import Task
from inspect_ai.log import EvalLog, read_eval_log, read_eval_log_sample, write_eval_log
from inspect_ai.scorer import Scorer
from inspect_ai.util import registry_info

from inspect_verdict.base import Location, VerdictError
from inspect_verdict.decide import (
    AcceptancePolicy,
    Reliability,
    answered_trials,
    as_policy,
    draw_cases,
    only_run,
    reliability_of,
    repeat_outcomes,
    scorecard_for_check,
)
from inspect_verdict.evidence import Attempt, Check, Report
from inspect_verdict.runtime.launch.loading import load_tasks
from inspect_verdict.stats import fresh_seed


def repeat_judge(
    report: Report,
    task: Any,
    *,
    check: str | None = None,
    policy: AcceptancePolicy | Location | None = None,
    repeats: int = 2,
    size: int = 50,
    seed: int | None = None,
    task_args: dict[str, Any] | None = None,
    model_roles: dict[str, Any] | None = None,
) -> Reliability:
    """Score a random sample of a run's answers again, and measure how often the judge changes its mind.

    Args:
        report: The run.
        task: The task that holds the scorer. The caller names it, since code that a log names is never run.
        check: The check whose judge is repeated.
        policy: Says how to read the scores.
        repeats: How many more times each answer is scored.
        size: How many cases to draw.
        seed: The seed of the draw. By default, a new one.
        task_args: Task arguments in place of the log's.
        model_roles: Model roles in place of the log's.
    """
    run, policy = only_run(report), as_policy(policy)
    counted, judge = scorecard_for_check(run, policy, check)
    cases, trials = draw_cases(run, fresh_seed() if seed is None else seed, size), answered_trials(run)
    log = _excerpt(report, run.info.logs[-1], [attempt for case in cases for attempt in trials[case]])
    tasks = load_tasks(task, {**log.eval.task_args_passed, **(task_args or {})})
    scorers = _scorers(tasks, log, judge)
    # Building the model under test can need a key or gigabytes, and only a run that graded itself calls it.
    if not any(called.name == run.info.model for called in judge.models):
        log.eval.model, log.eval.model_args = "none/none", {}
    roles: dict[str, Any] = {"model_roles": model_roles} if model_roles else {}
    if roles.keys() - signature(inspect_ai.score).parameters.keys():
        raise VerdictError("This Inspect can score again only with the log's own roles. Upgrade it, or give no role.")
    outcomes, calls = [], 0
    for _ in range(repeats):
        # An empty cache makes every call fresh, even one from a scorer that insists on `cache=True`.
        with TemporaryDirectory() as folder, patch.dict(os.environ, INSPECT_CACHE_DIR=folder):
            scored = inspect_ai.score(log, scorers, action="overwrite", **roles)
            write_eval_log(scored, path := os.path.join(folder, "repeat.eval"))
            outcomes.append(repeat_outcomes(only_run(Report.load(path)), policy, counted.columns[0], judge))
        calls += len(_model_calls(scored) - _model_calls(log))
    return reliability_of(counted, judge, cases, outcomes, calls)


def _excerpt(report: Report, name: str, attempts: Sequence[Attempt]) -> EvalLog:
    log = read_eval_log(report.logs[name].location, header_only=True)
    log.samples = [read_eval_log_sample(report.logs[item.log].location, item.case_id, item.epoch) for item in attempts]
    return log


def _scorers(tasks: Sequence[Task], log: EvalLog, judge: Check) -> list[Scorer] | dict[str, Scorer]:
    """The check's scorer and any of the same name, which keep their numbered score names only together."""
    declared = [(spec.name, getattr(spec, "score_name", None)) for spec in log.eval.scorers or []]
    name = next((own for own, scored_as in declared if judge.scorer == (scored_as or own)), None)
    name = name or judge.scorer.rstrip("0123456789")
    own = [task for task in tasks if task.name == log.eval.task] or tasks
    found = [item for task in own for item in task.scorer or () if registry_info(item).name.split("/")[-1] == name]
    if not found:
        raise VerdictError(f"The task has no scorer {name!r}. Give the task and -T arguments that made the log.")
    names = [scored_as for own, scored_as in declared if own == name and scored_as]
    return dict(zip(names, found, strict=False)) if names else found


def _model_calls(log: EvalLog) -> set[str | None]:
    events = (event for sample in log.samples or () for event in sample.events)
    return {event.uuid for event in events if event.event == "model" and event.cache != "read"}
