"""Building the tasks that a file or a name stands for, so that they can be changed before they run."""

import os
import sys
from contextlib import chdir
from inspect import signature
from logging import getLogger
from pathlib import Path
from typing import Any

from inspect_ai import Task, TaskInfo, list_tasks
from inspect_ai.util import registry_create

from inspect_verdict.base import VerdictError, suggest
from inspect_verdict.cases import is_cases_file
from inspect_verdict.runtime.modules import import_file
from inspect_verdict.runtime.tasks import assertions


def load_tasks(task: Any, arguments: dict[str, Any]) -> list[Task]:
    """Build the tasks that `task` stands for.

    Args:
        task: A `Task`, a task function, a registered name, `FILE[@NAME]`, a folder, a glob, a table of tests, a
            manifest, or a list of these.
        arguments: The task arguments.
    """
    if isinstance(task, Task):
        return [task]
    if isinstance(task, list | tuple):
        return [loaded for item in task for loaded in load_tasks(item, arguments)]
    if callable(task):
        return [task(**arguments)]
    if is_cases_file(task):
        return [assertions(**_accepted_arguments(assertions, {**arguments, "cases": os.fspath(task)}))]
    found = tasks_in(str(task or ""))
    if not found:
        try:
            return [registry_create("task", str(task), **arguments)]
        except LookupError as error:
            raise VerdictError(f"Cannot load the task {str(task)!r}: {error}. Give a task file or name.") from error
    return [_from_file(Path(info.file), info.name, arguments) for info in found]


def tasks_in(spec: str) -> list[TaskInfo]:
    """The tasks of `FILE[@NAME]`, a folder or a glob, or by default of this folder. No code is run."""
    path, _, name = spec.rpartition("@") if "@" in Path(spec).name else (spec, "", "")
    found = list_tasks(path or [], absolute=True, root_dir=Path.cwd())
    chosen = [info for info in found if name in ("", info.name)]
    if found and not chosen:
        raise VerdictError(f"{path} has no task {name!r}. {suggest(name, [info.name for info in found])}")
    return chosen


def _from_file(file: Path, name: str, arguments: dict[str, Any]) -> Task:
    """Build a file's task. As in Inspect, its folder is meanwhile the working directory and on the import path."""
    sys.path.insert(0, str(file.parent))
    try:
        with chdir(file.parent):
            return registry_create(
                "task", name, **_accepted_arguments(getattr(import_file(file), name, None), arguments)
            )
    finally:
        sys.path.remove(str(file.parent))


def _accepted_arguments(factory: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that a task takes. Another may be meant for another task, so, as in Inspect, it only warns."""
    parameters = signature(factory).parameters if callable(factory) else None
    if parameters is None or any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return arguments
    for unused in arguments.keys() - parameters.keys():
        getLogger(__name__).warning(f"The task {factory.__name__} takes no argument {unused!r}.")
    return {name: value for name, value in arguments.items() if name in parameters}
