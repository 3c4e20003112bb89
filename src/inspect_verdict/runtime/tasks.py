"""The tasks that come with the package."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from inspect_ai import Task, task
from inspect_ai.scorer import Scorer
from inspect_ai.solver import Solver, generate

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import suggest
from inspect_verdict.runtime import replay as replays
from inspect_verdict.runtime.registration import SCORERS
from inspect_verdict.runtime.roles import check_while_loading, require_roles, roles_of
from inspect_verdict.runtime.samples import manifest_dataset
from inspect_verdict.runtime.solvers import offer_tools, pose_question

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
    """Ask each case's question, with its context, and judge the answer. With `replay`, judge recorded answers."""
    answer = replays.replay(replay, replay_output, replay_key) if replay else generate()
    return _task(manifest, split, source, judge, instruction, answer, replay)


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
    """Ask each case's question about its retrieved context, and have a grader judge both answer and context."""
    answer = replays.replay(replay, replay_output, replay_key) if replay else generate()
    return _task(manifest, split, source, judge, instruction, answer, replay, needs=("context",))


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
    """Offer each case's tools for one turn, and judge the calls that the model makes. No tool is run."""
    answer = replays.replay(replay, replay_output, replay_key) if replay else offer_tools()
    return _task(manifest, split, source, judge, instruction, answer, replay, needs=() if replay else ("tools",))


def _task(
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
    check_while_loading(*scorers)
    # Inspect's command line splits a value at its commas.
    pose = pose_question(",".join(instruction) if isinstance(instruction, list) else instruction)
    # Each step costs every sample a span and a comparison of its state, so one with nothing to do is left out.
    posed = instruction or any(sample.choices or "context" in (sample.metadata or {}) for sample in dataset)
    return Task(
        dataset=dataset,
        setup=require_roles(*scorers) if roles_of(scorers) else None,
        solver=[pose, answer] if posed else answer,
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
