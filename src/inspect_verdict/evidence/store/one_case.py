"""Reading a single case from raw logs, without reading the others."""

from collections.abc import Sequence

from msgspec.structs import replace

from inspect_verdict.evidence.reader import read_case
from inspect_verdict.evidence.records import Run
from inspect_verdict.evidence.runs.assembly import assemble_runs
from inspect_verdict.evidence.runs.linking import group_logs
from inspect_verdict.evidence.store.index import is_report
from inspect_verdict.evidence.store.report import Report, log_files


def report_with_case(locations: Sequence[str], case_id: str) -> Report:
    """A report that holds every attempt at one case. It may lack the other cases, so it is only for showing.

    Args:
        locations: Logs, folders of logs and stored reports.
        case_id: The case. If no log holds it, the whole evidence is read, so that a message can say why.
    """
    # Only a zip lists its samples, and a stored report is checked whole on every read.
    files = [] if any(map(is_report, locations)) else log_files(locations)
    read = [read_case(file, case_id) for file in files] if all(f.name.endswith(".eval") for f in files) else []
    logs, held = [log for log, _ in read], {log.file.name: ids for log, ids in read}
    # A retry may have given the case another id, which only the rest of its logs can show.
    if not any(log.records for log in logs) or len(group_logs(logs)) < len(logs):
        return Report.load(*locations, meanwhile=lambda: None)
    runs = []
    for run in assemble_runs(logs):
        absent = sorted(set(run.info.absent_ids) - held[run.info.logs[0]])
        runs.append(Run(replace(run.info, absent_ids=tuple(absent)), run.attempts))
    return Report(tuple(runs), {file.name: file for file in files})
