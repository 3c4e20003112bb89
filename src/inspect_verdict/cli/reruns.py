"""`verdict run --only-failed`: choosing the cases to run again, and keeping that subset from being accepted."""

import dataclasses
from typing import Any

import click

from inspect_verdict.base import VerdictError, count
from inspect_verdict.cases import is_cases_file, open_cases
from inspect_verdict.decide import Decision, Outcome, Subject


def cases_to_rerun(earlier: Decision, settings: dict[str, Any]) -> list[str]:
    """The ids of the cases that did not pass in `earlier`; of a table or a manifest, the new and edited ones too.

    Args:
        earlier: The decision on the earlier evidence.
        settings: The keywords for `inspect_ai.eval`, with `tasks`.
    """
    tasks = settings["tasks"] or ()
    if settings.get("sample_id") or settings.get("limit"):
        raise click.UsageError("--only-failed chooses the cases, so leave out --sample-id and --limit.")
    if len(tasks) > 1 or len({card.run.info.task for card in earlier.scorecards}) != 1:
        raise VerdictError("--only-failed takes one task, and evidence of one task. Name a single log or report.")
    passed, others = set(), dict[str, None]()
    for card in earlier.scorecards:
        for index, case in enumerate(card.cases):
            outcomes = {column.results[index].outcome for column in card.columns}
            if outcomes and outcomes <= {Outcome.PASSED, Outcome.NOT_APPLICABLE}:
                passed.add((case.id, case.digest))
            else:
                others[case.id] = None
    ids = list(others)
    if tasks and is_cases_file(tasks[0]):
        given = settings["task_args"]
        how = [given.get(name) for name in ("sheet", "encoding", "split")]
        manifest, _ = open_cases(tasks[0], given.get("columns") or {}, *how)
        entries = manifest.splits[manifest.split_name(given.get("split"))]
        ids = [entry.id for entry in entries if entry.id in others or (entry.id, entry.digest) not in passed]
    if not ids:
        raise VerdictError(
            "No case failed or was unmeasured there, so none was run. Leave out --only-failed to run all."
        )
    return ids


def as_subset(decision: Decision, cases: int) -> Decision:
    """The decision on a run of chosen cases: a reject stands, and nothing else is an accept."""
    problem = f"--only-failed ran {count(cases, 'case')}, and a subset cannot accept a release"
    finding = Subject().shortfall("only_failed", problem, "When these pass, run every case again.")
    return dataclasses.replace(
        decision, assessments=(Subject().assessed("run_complete", [finding]), *decision.assessments)
    )
