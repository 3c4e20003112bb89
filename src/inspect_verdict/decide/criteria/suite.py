"""The evidence must hold a run of each task that the policy lists, and of no task that it does not."""

import dataclasses
from collections.abc import Iterator, Sequence

from inspect_verdict.base import listing, suggest
from inspect_verdict.decide.policy.models import AcceptancePolicy, TaskRequirement, task_matches
from inspect_verdict.decide.results import Assessment, Subject, as_advice
from inspect_verdict.decide.scorecard.variants import is_variant
from inspect_verdict.evidence import Report, RunInfo


def runs_that_count(report: Report, policy: AcceptancePolicy) -> Report:
    """The report without the runs of other models than the policy's, or the unstarted tasks that are only advisory."""
    runs = tuple(run for run in report.runs if policy.counts_model(run.info.model))
    unstarted = tuple(
        one for one in report.unstarted if policy.counts_model(one.model) and not is_advisory(policy, one.task)
    )
    return dataclasses.replace(report, runs=runs, unstarted=unstarted)


def is_advisory(policy: AcceptancePolicy, task: str) -> bool:
    return bool((entry := policy.task_for(task)) and entry.advisory)


def tasks_match(report: Report, everything: Report, policy: AcceptancePolicy) -> Iterator[Assessment]:
    """Assess whether each listed task ran. `report` holds the runs that count, and `everything` all runs."""
    if others := sorted({run.info.model for run in everything.runs} - {run.info.model for run in report.runs}):
        word = Subject().note if report.runs else Subject().shortfall
        problem = f"Runs of other models than {policy.model} do not count: {listing(others)}"
        yield Subject().assessed("model", [word("other_models", problem, "" if report.runs else "Run that model.")])
    tasks = sorted({run.info.task for run in report.runs})
    if tasks and all(is_advisory(policy, task) for task in tasks):
        problem, remedy = "Every task that ran is advisory, so nothing was required", "Require at least one."
        yield Subject().assessed("task_required", [Subject().shortfall("only_advisory", problem, remedy)])
    for entry in policy.tasks:
        subject = Subject(task=entry.name)
        infos = [r.info for r in report.runs if task_matches(entry.name, r.info.task)]
        if missing := [subject.shortfall("task_not_run", *words) for words in _not_run(entry, infos, tasks)]:
            assessed = [subject.assessed("task_run", missing)]
            yield from as_advice(assessed) if entry.advisory else assessed
        if infos and entry.name != "*" and all(policy.task_for(info.task) is not entry for info in infos):
            problem = f"The entry for {entry.name} never applies, because an earlier one matches first"
            # A listed task is required, and must not become advice unseen.
            lost = not entry.advisory and any(is_advisory(policy, info.task) for info in infos)
            word = subject.shortfall if lost else subject.note
            yield subject.assessed("task_listed", [word("task_shadowed", problem, "Move it up.")])


def _not_run(entry: TaskRequirement, infos: Sequence[RunInfo], tasks: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The problem and the remedy, for the task or for each of its variants that has no run."""
    if not infos and entry.name != "*":
        hint = suggest(entry.name, tasks)
        yield f"The task {entry.name} has no run", f"Run it. {hint}" if hint.endswith("?") else "Run it."
    for model in sorted({info.model for info in infos}):
        for variant in entry.variants:
            if not any(is_variant(info, variant) for info in infos if info.model == model):
                yield f"The task {entry.name} has no run with {variant} on {model}", "Run it."


def task_not_listed(subject: Subject) -> Assessment:
    """The assessment of a run whose task a suite's policy does not list."""
    remedy = f'Add [[tasks]] with name = "{subject.task}", or with name = "*" for all the rest.'
    return subject.assessed(
        "task_listed", [subject.shortfall("task_not_listed", "The policy does not list this task", remedy)]
    )
