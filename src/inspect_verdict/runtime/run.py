"""Evaluate, then import."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import inspect_ai

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.files import Location
from inspect_verdict.evidence.report import Report
from inspect_verdict.evidence.store import check_replaceable, import_logs
from inspect_verdict.runtime.loading import load_tasks

if TYPE_CHECKING:
    from inspect_verdict.runtime.stopping import StopEarly


class _Stopping(inspect_ai.TaskSource):
    """Inspect asks a source for its tasks once models and roles are bound, which building a task may rely on."""

    def __init__(self, task: Any, arguments: dict[str, Any], stop: "StopEarly", limit: Any) -> None:
        self._task, self._arguments, self._stop, self._limit = task, arguments, stop, limit

    def initial_tasks(self) -> list[inspect_ai.Task]:
        return [self._stop.attach(task, self._limit) for task in load_tasks(self._task, self._arguments)]


def run(task: Any, *, report: Location | None = None, stop: Any = None, **options: Any) -> Report:
    """Run `task` with the options of `inspect_ai.eval`, and import the logs of this run alone.

    The report goes to the folder `report`: by default one under `reports/`, named after the log.
    With a `StopEarly` as `stop`, each task runs in its seeded order and ends once the decision is known.
    """
    if report is not None:
        check_replaceable(report)
    tasks = task if stop is None else _Stopping(task, options.pop("task_args", {}), stop, options.get("limit"))
    logs = [log.location for log in inspect_ai.eval(tasks, **options)]
    if not logs:
        raise VerdictError(f"Inspect ran no task for {task!r}. Give a task file, or a name such as inspect_verdict/qa.")
    # Not among the logs, where Inspect's viewer and eval sets would find the report's copies too.
    return import_logs(logs, report or Path("reports", Path(logs[0]).stem))
