"""Reading many logs, or one large one, on as many cores or machines as pays."""

import os
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from inspect_verdict.base import file_size, is_url, local_workers, map_locally, map_on_cluster
from inspect_verdict.evidence.logs.log import Log, LogFile
from inspect_verdict.evidence.reader import LogPart, join_parts, read_part
from inspect_verdict.evidence.records import Attempt, Detail
from inspect_verdict.evidence.rows import Descriptions, description

_WORKER_BYTES = 2**20
"""The least work, as compressed log, for which another process pays."""

_CLUSTER_BYTES = 2**26
"""The size of the shares that a cluster gets."""


class _Job(NamedTuple):
    file: LogFile
    share: int
    shares: int
    described: bool


def read_logs(
    files: Sequence[LogFile],
    *,
    described: bool = False,
    scheduler: str | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> tuple[list[Log], Descriptions]:
    """Read logs. How the work is spread changes nothing.

    Args:
        files: The logs.
        described: Also give what a report's table says of each attempt.
        scheduler: The address of a Dask scheduler, whose workers are to read them.
        meanwhile: Other work, which is done while local workers read or, if there are none, first.
    """
    sizes = [file_size(file.location) for file in files]
    workers = min(local_workers(), sum(sizes) // _WORKER_BYTES) or 1
    share_bytes = _CLUSTER_BYTES if scheduler else sum(sizes) // workers + 1
    jobs = []
    for file, size in zip(files, sizes, strict=True):
        # Each share of a `.json` log would have to scan all of it.
        shares = 1 if file.name.lower().endswith(".json") else size // share_bytes + 1
        if scheduler and not is_url(file.location):
            file = replace(file, location=os.path.abspath(file.location))
        jobs += [_Job(file, share, shares, described) for share in range(shares)]
    if not scheduler and workers > 1 and len(jobs) > 1:
        results = map_locally(_work, jobs, workers, meanwhile)
    else:
        meanwhile()
        results = map_on_cluster(_work, jobs, scheduler) if scheduler else list(map(_work, jobs))
    parts = groupby((part for part, _ in results), lambda part: part.file.name)
    logs = [join_parts(list(same)) for _, same in parts]
    return logs, {place: text for _, descriptions in results for place, text in descriptions.items()}


def _work(job: _Job) -> tuple[LogPart, Descriptions]:
    descriptions: Descriptions = {}

    def note(attempt: Attempt, detail: Detail) -> None:
        descriptions[attempt.log, attempt.position, attempt.retry] = description(detail)

    return read_part(job.file, job.share, job.shares, note if job.described else None), descriptions
