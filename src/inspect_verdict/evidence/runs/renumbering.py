"""Following a case through a retry that gave it another id.

Inspect numbers samples without ids after it shuffles them, so each log of a retry chain can number them its own way.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from inspect_verdict.evidence.logs.log import Log, LoggedAttempt
from inspect_verdict.evidence.runs.linking import execution_id


def with_latest_ids(group: Sequence[Log], records: list[LoggedAttempt]) -> list[LoggedAttempt]:
    """`records`, each under the id that its case has in the newest log that holds the case."""
    executions = {log.file.name: execution_id(log) for log in group}
    ids = (case for log in group for case in log.header.eval.dataset.sample_ids or ())
    # Inspect's own ids are whole numbers from 1. Any other was given by the task, and stays with its case.
    if len(set(executions.values())) == 1 or any(isinstance(case, str) or case < 1 for case in ids):
        return records
    numberings: dict[str, dict[str, str]] = {name: {} for name in executions.values()}
    for log in group:
        own = numberings[executions[log.file.name]]
        own.update((record.attempt.case_id, record.attempt.digest) for record in log.records)
    if not _renumbered(list(numberings.values()), any(log.header.eval.dataset.shuffled for log in group)):
        return records
    names = _names(numberings)
    return [
        replace(record, attempt=replace(attempt, case_id=names[executions[attempt.log], attempt.case_id]))
        for record in records
        for attempt in [record.attempt]
    ]


def _renumbered(numberings: Sequence[Mapping[str, str]], shuffled: bool) -> bool:
    """Whether a number names two cases, and not because one sample was corrected before the retry."""
    first: dict[str, str] = {}
    clashes = {case for own in numberings for case, digest in own.items() if first.setdefault(case, digest) != digest}
    if not clashes or not all(map(str.isdigit, clashes)):
        return False
    cases = {(case, digest) for own in numberings for case, digest in own.items()}
    contested = {digest for case, digest in cases if case in clashes}
    return shuffled or sum(digest in contested for _, digest in cases) > len(contested)


def _names(numberings: Mapping[str, Mapping[str, str]]) -> dict[tuple[str, str], str]:
    """The name of each execution's cases. One that no later log holds is a case of its own, such as `7 (try 1)`."""
    names: dict[tuple[str, str], str] = {}
    digests: dict[str, str] = {}
    for number, (key, own) in reversed(list(enumerate(numberings.items(), 1))):
        free = defaultdict(list)
        for name, digest in digests.items():
            if own.get(name) != digest:
                free[digest].append(name)
        for case, digest in own.items():
            if digests.get(case) == digest:
                name = case
            elif free[digest]:
                name = free[digest].pop()
            else:
                name = f"{case} (try {number})" if case in digests else case
            names[key, case], digests[name] = name, digest
    return names
