"""The tasks that an eval set planned. One that never started leaves no log, so only `eval-set.json` shows it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

import msgspec
from msgspec import Struct

from inspect_verdict.base import VerdictError, files_under, read_bytes
from inspect_verdict.evidence.logs.layout import decode
from inspect_verdict.evidence.records import Run, Unstarted
from inspect_verdict.evidence.runs.assembly import run_id
from inspect_verdict.evidence.store.index import is_report, read_index


class _Task(Struct):
    task_id: str
    model: str
    name: str | None = None


class _Plan(Struct):
    tasks: list[_Task]


def unstarted_tasks(locations: Sequence[str], runs: Sequence[Run]) -> tuple[Unstarted, ...]:
    """The tasks that an eval set in these folders planned, and that have no run."""
    found = []
    for location in locations:
        if is_report(location):
            present = {(run.info.task, run.info.model) for run in runs}
            found += [t for t in read_index(location).document.unstarted if (t.task, t.model) not in present]
            continue
        for name in files_under(location) or ():
            if PurePosixPath(name).name == "eval-set.json":
                found += _of_eval_set(_planned(f"{location.rstrip('/')}/{name}"), runs)
    return tuple(sorted(set(found)))


def _planned(path: str) -> list[_Task]:
    try:
        return decode(read_bytes(path), _Plan).tasks
    except msgspec.ValidationError:
        return []
    except (ValueError, RecursionError) as error:
        raise VerdictError(f"{path} is damaged ({error}). Run the eval set again, or name its logs.") from error


def _of_eval_set(tasks: Sequence[_Task], runs: Sequence[Run]) -> Iterator[Unstarted]:
    """An eval set's missing tasks.

    One that was run afresh will do, and a plan with none of its own runs left is stale.
    """
    own = {run_id(task.name or "", task.model, task.task_id) for task in tasks}
    if beside := tuple(sorted(own.intersection(run.info.id for run in runs))):
        yield from missing_runs([(task.name, task.model) for task in tasks if task.name], runs, beside)


def missing_runs(planned: Sequence[tuple[str, str]], runs: Sequence[Run], beside: tuple[str, ...]) -> list[Unstarted]:
    """Each of the `planned` tasks and models that has fewer runs than were planned."""
    missing = Counter(planned) - Counter((run.info.task, run.info.model) for run in runs)
    return [Unstarted(task, model, beside) for task, model in missing]
