"""Running tasks with Inspect, and importing their logs into a report."""

import gc
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from inspect import signature
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, Unpack
from uuid import uuid4

import inspect_ai
from inspect_ai.log import EvalLog, list_eval_logs, read_eval_log
from inspect_ai.model import GenerateConfig

from inspect_verdict.base import Location, VerdictError, suggest
from inspect_verdict.cases import is_cases_file
from inspect_verdict.evidence import Report, check_replaceable, import_logs
from inspect_verdict.runtime.launch.loading import load_tasks, tasks_in
from inspect_verdict.runtime.launch.options import RunOptions

if TYPE_CHECKING:
    from inspect_verdict.runtime.stopping import StopEarly

_LAUNCH_KEY = "inspect_verdict_launch"
"""The metadata key by which one call's logs are told from others that are written to the same folder."""


class _LazyTasks(inspect_ai.TaskSource):
    """Tasks that are built once Inspect has bound the models and roles, which building one may rely on."""

    def __init__(self, task: Any, arguments: dict[str, Any], stop: "StopEarly | None", limit: Any) -> None:
        self._task, self._arguments, self._stop, self._limit = task, arguments, stop, limit

    def initial_tasks(self) -> list[inspect_ai.Task]:
        tasks = load_tasks(self._task, self._arguments)
        return [self._stop.attach(task, self._limit) for task in tasks] if self._stop else tasks


def run(
    task: Any, *, report: Location | None = None, stop: "StopEarly | None" = None, **options: Unpack[RunOptions]
) -> Report:
    """Run a task with Inspect, and import the logs of this run alone.

    After Ctrl-C the report holds the interrupted run and names the tasks that never started, so no gate accepts it.

    Args:
        task: Whatever `inspect_ai.eval` takes as its tasks, or the path of a table of tests or of a manifest.
        report: The folder for the report. The default is under `reports/`, named after the log.
        stop: With a `StopEarly`, each task runs in its seeded order and ends once the decision is known.
        **options: The options of `inspect_ai.eval`, such as `model="app/bot.py:answer"` or `epochs=3`.
    """
    known = {*signature(inspect_ai.eval).parameters, *GenerateConfig.model_fields} - {"tasks", "kwargs"}
    for name in options.keys() - known:
        raise VerdictError(f"run has no option {name!r}. {suggest(name, sorted({*known, 'report', 'stop'}))}")
    if report is not None:
        check_replaceable(report)
    return _run(task, report, stop, dict(options))


def _run(task: Any, report: Location | None, stop: "StopEarly | None", options: dict[str, Any]) -> Report:
    planned = _planned_tasks(task)
    models = options.get("model")
    if any(str(name).startswith("app/") for name in (models if isinstance(models, list) else [models])):
        _add_app_defaults(options)
    if stop is not None or any(map(is_cases_file, task if isinstance(task, list | tuple) else [task])):
        task = _LazyTasks(task, options.pop("task_args", None) or {}, stop, options.get("limit"))
    folder = os.fspath(options.get("log_dir") or os.environ.get("INSPECT_LOG_DIR") or "logs")
    earlier, launch = set(_logs_in(folder)), uuid4().hex
    options["metadata"] = {**(options.get("metadata") or {}), _LAUNCH_KEY: launch}
    logs: list[EvalLog] = []
    # After Ctrl-C, Inspect may raise, or return as if all were well without the log of the task that it interrupted.
    with suppress(KeyboardInterrupt), _less_garbage_collection():
        logs += inspect_ai.eval(task, **options)
    returned = {PurePath(log.location).name for log in logs}
    others = (path for path in _logs_in(folder) if path not in earlier and PurePath(path).name not in returned)
    logs += (log for path in others if (log := _header(path)) and (log.eval.metadata or {}).get(_LAUNCH_KEY) == launch)
    if not logs:
        raise VerdictError("Inspect ran no task. Give a task file, or a name such as inspect_verdict/qa.")
    logs.sort(key=lambda log: log.eval.created)
    paths = [log.location.removeprefix("file://") for log in logs]
    # Not among the logs, where Inspect's viewer and eval sets would find the report's copies too.
    destination = report or Path("reports", Path(paths[0]).stem)
    return import_logs(paths, destination, planned=_planned_runs(planned, models, logs))


def _add_app_defaults(options: dict[str, Any]) -> None:
    if options.get("fail_on_error") is None:
        options["fail_on_error"] = False
    if not isinstance(options.get("model_args"), str):
        # Inspect would hand back the model of an earlier run, with the app's file as it was then.
        options["model_args"] = {**options.get("model_args", {}), "memoize": False}
    # The app stays busy while other cases are judged and logged. A time limit would count a case's wait for its turn.
    if (options.get("max_connections") or 0) > 1 and not (options.get("max_samples") or options.get("time_limit")):
        options["max_samples"] = 2 * options["max_connections"]


@contextmanager
def _less_garbage_collection() -> Iterator[None]:
    """Run Python's cycle collector less often. At its usual pace it takes a quarter of a run's processor time."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _logs_in(folder: str) -> list[str]:
    return [info.name for info in list_eval_logs(folder, recursive=False)]


def _header(path: str) -> EvalLog | None:
    """A log's header, or None while another process is in the middle of writing it."""
    try:
        return read_eval_log(path, header_only=True)
    except (OSError, ValueError, KeyError):
        return None


def _planned_tasks(task: Any) -> list[str]:
    """A name for each task that `task` stands for, found without building any."""
    if isinstance(task, list | tuple):
        return [name for item in task for name in _planned_tasks(item)]
    if is_cases_file(task):
        return [PurePath(task).name.partition(".")[0]]
    if task is None or isinstance(task, str | os.PathLike):
        return [info.name for info in tasks_in(os.fspath(task or ""))] or ([str(task)] if task else [])
    return [] if isinstance(task, inspect_ai.TaskSource) else [getattr(task, "name", None) or task.__name__]


def _planned_runs(tasks: list[str], models: Any, logs: list[EvalLog]) -> list[tuple[str, str]]:
    """The runs that were made, and one more for each that is missing. A task may name itself as it likes."""
    made = [(log.eval.task, log.eval.model) for log in logs]
    models = models or os.environ.get("INSPECT_EVAL_MODEL")
    listed = models.split(",") if isinstance(models, str) else models if isinstance(models, list) else [models]
    missing = len(tasks) * len(listed) - len(made)
    left = Counter((task, str(model).strip() if listed[1:] else made[0][1]) for task in tasks for model in listed)
    left -= Counter(made)
    return [*made, *(list(left.elements())[-missing:] if missing > 0 else ())]
