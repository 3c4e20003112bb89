"""Telling the variants of a task, which have other arguments or another solver, from its reruns."""

from collections.abc import Sequence
from typing import NamedTuple

from inspect_verdict.evidence.container import open_log
from inspect_verdict.evidence.multivon.layout import SavedReport
from inspect_verdict.evidence.reader import LogFile


class Variant(NamedTuple):
    """`launches` are the eval set and the `inspect eval` commands that made the run."""

    settings: object
    launches: frozenset[str]


def read_variant(files: Sequence[LogFile]) -> Variant:
    """From the headers of a run's logs. Few decisions need it, so a report does not repeat it."""
    specs = []
    for file in files:
        with open_log(file.location, file.shown) as log:
            specs += [] if isinstance(log, SavedReport) else [log.header.eval]
    launches = frozenset(filter(None, (launch for spec in specs for launch in (spec.eval_set_id, spec.run_id))))
    return Variant([(spec.task_args, spec.solver, spec.solver_args) for spec in specs[-1:]], launches)
