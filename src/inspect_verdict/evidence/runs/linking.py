"""Which logs are one run, and in what order they were written."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath

from inspect_verdict.base import VerdictError
from inspect_verdict.evidence.logs.log import Log
from inspect_verdict.evidence.runs.names import SHARD


def group_logs(logs: Sequence[Log]) -> list[list[Log]]:
    """The logs of each run: shards first, then oldest first. Neither file times nor the order given matter."""
    parents = list(range(len(logs)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = index = parents[parents[index]]
        return index

    owners: dict[Hashable, int] = {}
    for index, log in enumerate(logs if len(logs) > 1 else ()):
        for other in {owners.setdefault(link, index) for link in _links(log)}:
            parents[root(other)] = root(index)
    groups = defaultdict(list)
    for index, log in enumerate(logs):
        groups[root(index)].append(log)
    return [_in_order(group) for group in groups.values()]


def shards_of(group: Sequence[Log]) -> set[str]:
    """The names of the logs in a run that each hold only a part of it."""
    merged = {name for log in group for name in _ledger(log)}
    return {log.file.name for log in group if SHARD.match(log.file.name) or _file_name(log) in merged}


def created_at(log: Log) -> datetime:
    try:
        return _in_utc(log.header.eval.created)
    except ValueError:
        raise VerdictError(f"{log.file.shown}: {log.header.eval.created!r} is not a time of creation.") from None


def first_attempt_at(group: Sequence[Log]) -> str:
    """When a run's earliest attempt began, as text that sorts by time. It is empty if the logs do not say."""
    firsts = (min((record.started_at for record in log.records if record.started_at), default="") for log in group)
    try:
        return min(map(_in_utc, filter(None, firsts))).isoformat(timespec="microseconds")
    except (ValueError, OverflowError):
        return ""


def _in_utc(time: str) -> datetime:
    moment = datetime.fromisoformat(time)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def execution_id(log: Log) -> str:
    """The id that a log shares with its recovered, edited and re-scored copies, but not with its retries."""
    spec = log.header.eval
    return spec.eval_id or f"{spec.run_id}/{spec.task_id}/{spec.created}"


def _links(log: Log) -> Iterator[Hashable]:
    yield from header_links(log)
    scope = (log.header.eval.task, log.header.eval.model)
    yield from ((scope, record.key) for record in log.records)


def header_links(log: Log) -> Iterator[Hashable]:
    """The ids in a header that tie a log to others. Two logs are of one run if they share one, or an attempt."""
    spec = log.header.eval
    scope = (spec.task, spec.model)
    yield scope, "execution", execution_id(log)
    # A merge's task id derives from its file name, so unrelated merges can share one.
    if spec.shards is None and spec.task_id:
        yield scope, "task", spec.task_id
    if shard := SHARD.match(log.file.name):
        yield scope, "shards", shard[1]
    for name in _ledger(log):
        yield scope, "file", name
    if spec.task_id and spec.shards is None and spec.task_id in _file_name(log):
        yield scope, "file", _file_name(log)


def _ledger(log: Log) -> list[str]:
    shards = log.header.eval.shards
    return [PurePosixPath(entry.log).name for entry in shards.ledger if entry.log] if shards else []


def _file_name(log: Log) -> str:
    return PurePosixPath(log.file.name).name


def _in_order(group: list[Log]) -> list[Log]:
    shards = shards_of(group)
    # `created` counts whole seconds, so a quick retry is told from its original by its attempts.
    return sorted(
        group,
        key=lambda log: (
            log.file.name not in shards,
            created_at(log),
            max((record.started_at for record in log.records), default=""),
            len(log.records),
            log.header.status != "started",
            log.header.status != "success",
            log.file.name,
        ),
    )
