"""The tasks that come with the package."""

from collections.abc import Iterator
from logging import getLogger
from pathlib import PurePath
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Dataset
from inspect_ai.scorer import Scorer
from inspect_ai.solver import Solver

from inspect_verdict.base import VerdictError, listing, suggest
from inspect_verdict.runtime.roles import check_while_loading, require_roles, roles_of
from inspect_verdict.runtime.samples import ASSERTIONS_KEY, dataset_of, manifest_dataset
from inspect_verdict.runtime.scorers.registration import SCORERS
from inspect_verdict.runtime.solvers import offer_tools, pose_question
from inspect_verdict.runtime.targets import replay as replays
from inspect_verdict.runtime.targets.turns import ask, converse

Named = str | dict[str, dict[str, Any] | None]
Judges = Named | list[Named]
"""A judge's name, names with their options, or a list of either."""


@task
def qa(
    manifest: str,
    split: str | None = None,
    judge: Judges = "exact_match",
    instruction: str | None = None,
    replay: str | None = None,
    replay_output: str = "output",
    replay_key: str | None = None,
    source: str | None = None,
) -> Task:
    """Ask each case's question, with its context, and judge the answer.

    Args:
        manifest: The manifest's path or URL.
        split: The split to run.
        judge: A judge's name, names with commas between them, or names with their options.
        instruction: Text to put after the question.
        replay: Recorded answers to judge, in a table, a log or a report. No model is called.
        replay_output: The column of `replay` that holds the answer.
        replay_key: The column of `replay` that holds a case's id or input.
        source: A copy of the data to read in place of the manifest's source.
    """
    answer = replays.replay(replay, replay_output, replay_key) if replay else ask()
    return _manifest_task(manifest, split, source, judge, instruction, answer, replay)


@task
def rag(
    manifest: str,
    split: str | None = None,
    judge: Judges = "faithfulness,context_relevance",
    instruction: str | None = "Answer from the context alone. If it does not hold the answer, say so.",
    replay: str | None = None,
    replay_output: str = "output",
    replay_key: str | None = None,
    source: str | None = None,
) -> Task:
    """Ask each case's question about its retrieved context, and have a grader judge both answer and context.

    Its arguments are those of `qa`.
    """
    answer = replays.replay(replay, replay_output, replay_key) if replay else ask()
    return _manifest_task(manifest, split, source, judge, instruction, answer, replay, needs=("context",))


@task
def tool_use(
    manifest: str,
    split: str | None = None,
    judge: Judges = "tool_call_accuracy",
    instruction: str | None = None,
    replay: str | None = None,
    replay_output: str = "output",
    replay_key: str | None = None,
    source: str | None = None,
) -> Task:
    """Offer each case's tools for one turn, and judge the calls that the model makes. No tool is run.

    Its arguments are those of `qa`.
    """
    answer = replays.replay(replay, replay_output, replay_key) if replay else offer_tools()
    return _manifest_task(
        manifest, split, source, judge, instruction, answer, replay, needs=() if replay else ("tools",)
    )


@task
def assertions(
    cases: str,
    split: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    columns: dict[str, Any] | None = None,
    judge: Judges = "",
    instruction: str | None = None,
    replay: str | None = None,
    replay_output: str = "output",
    replay_key: str | None = None,
    source: str | None = None,
) -> Task:
    """Put each row of a table of tests to a model or an app, and check the reply against that row's assertions.

    Args:
        cases: A table, which is frozen on the way, or a manifest.
        split: The manifest's split.
        sheet: The sheet to read, in a workbook that has several.
        encoding: The encoding of a text table.
        columns: The table's column for each field that has no usual name, such as `{"input": "Customer says"}`.
        judge: Further judges, each a check beside `assertions`.
        instruction: Text to put after the question.
        replay: Recorded answers to judge, in a table, a log or a report. No model or app is called.
        replay_output: The column of `replay` that holds the answer.
        replay_key: The column of `replay` that holds a case's id or input.
        source: A copy of the data to read in place of the manifest's source.
    """
    from inspect_verdict.cases import open_cases
    from inspect_verdict.judges import check_assertions
    from inspect_verdict.judging import GRADER_ROLE

    frozen, unused = open_cases(cases, columns or {}, sheet, encoding, split)
    if unused:
        getLogger(__name__).warning(f"Columns of {cases} that are not used: {listing(unused, 12)}.")
    split = frozen.split_name(split)
    entries = frozen.cases(split, source)
    scorers = list(_scorers(["assertions", *(judge if isinstance(judge, list) else [judge])]))
    for _, case in entries:
        check_assertions(case)
    if any(assertion.kind == "rubric" for _, case in entries for assertion in case.assertions):
        # The judge is the same for every table, so only the rows tell whether it needs a grader.
        scorers[0].roles = (GRADER_ROLE,)  # type: ignore[attr-defined]
    answer = replays.replay(replay, replay_output, replay_key) if replay else converse(_rejoin_commas(instruction))
    return _task(dataset_of(frozen, split, entries, cases), answer, scorers, replay, frozen.name)


def _rejoin_commas(instruction: str | list[str] | None) -> str | None:
    """An instruction as it was typed. Inspect's command line splits a value at its commas."""
    return ",".join(instruction) if isinstance(instruction, list) else instruction


def _manifest_task(
    manifest: str,
    split: str | None,
    source: str | None,
    judge: Judges,
    instruction: str | list[str] | None,
    answer: Solver,
    replay: str | None,
    needs: tuple[str, ...] = (),
) -> Task:
    scorers = list(_scorers(judge))
    if not scorers:
        raise VerdictError(f"Name at least one judge. {suggest('', SCORERS)}")
    dataset = manifest_dataset(manifest, split, source)
    for field in needs:
        if not any(field in (sample.metadata or {}) for sample in dataset):
            raise VerdictError(f"No case of {manifest} has {field}. Build the manifest with --{field} COL.")
    if "assertions" not in str(judge) and any(ASSERTIONS_KEY in (sample.metadata or {}) for sample in dataset):
        getLogger(__name__).warning(
            f"This task does not check the assertions of {manifest}. `verdict run {manifest}` does."
        )
    pose = pose_question(_rejoin_commas(instruction))
    # Each step costs every sample a span and a comparison of its state, so one with nothing to do is left out.
    posed = instruction or any(sample.choices or "context" in (sample.metadata or {}) for sample in dataset)
    return _task(dataset, [pose, answer] if posed else answer, scorers, replay)


def _task(
    dataset: Dataset, solver: Solver | list[Solver], scorers: list[Scorer], replay: str | None, name: str | None = None
) -> Task:
    check_while_loading(*scorers)
    return Task(
        name=name,
        dataset=dataset,
        setup=require_roles(*scorers) if roles_of(scorers) else None,
        solver=solver,
        scorer=scorers,
        model=f"replay/{PurePath(replay).stem}" if replay else None,
        # One failed call should cost one case, which the gate then counts, and not the rest of the run.
        fail_on_error=False,
    )


def _scorers(judges: Judges) -> Iterator[Scorer]:
    for entry in judges if isinstance(judges, list | tuple) else [judges]:
        named = dict.fromkeys(filter(None, map(str.strip, entry.split(",")))) if isinstance(entry, str) else entry
        if not isinstance(named, dict) or not all(isinstance(item, dict | None) for item in named.values()):
            raise VerdictError(f"{entry!r} names no judge. Write a name, or {{NAME: {{OPTION: VALUE}}}}.")
        for name, options in named.items():
            if name not in SCORERS:
                raise VerdictError(f"There is no judge {name!r}. {suggest(str(name), SCORERS)}")
            yield SCORERS[name](**(options or {}))
