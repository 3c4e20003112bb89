"""Evaluate, then import."""

import os
from typing import Any

import inspect_ai

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.files import Location
from inspect_verdict.evidence.report import Report
from inspect_verdict.evidence.store import check_replaceable, import_logs


def run(task: Any, *, report: Location | None = None, **options: Any) -> Report:
    """Run `task` with the options of `inspect_ai.eval`, and import the logs of this run alone.

    The report goes to the folder `report`: by default beside the log, with `.report` for its extension.
    """
    if report is not None:
        check_replaceable(report)
    logs = [log.location for log in inspect_ai.eval(task, **options)]
    if not logs:
        raise VerdictError(f"Inspect ran no task for {task!r}. Give a task file, or a name such as inspect_verdict/qa.")
    return import_logs(logs, report or os.path.splitext(logs[0])[0] + ".report")
