"""Finding the logs that a path holds."""

import re
from pathlib import PurePosixPath

import msgspec
from msgspec import Raw

from inspect_verdict.base import STAGING_SUFFIX, VerdictError, explaining_errors, files_under, open_binary, read_bytes
from inspect_verdict.evidence.logs.layout import decode
from inspect_verdict.evidence.logs.log import LogFile
from inspect_verdict.evidence.multivon import layout as multivon
from inspect_verdict.evidence.runs.names import name_of
from inspect_verdict.evidence.store.index import TRIALS, is_report, read_index

_INSPECT_NAME = re.compile(r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d.*_.*_")
_INSPECT_START = re.compile(rb'\{(?:"version":\d+,)?"status":"\w+","eval":\{')
_HEADER_KEYS = (b'"version"', b'"status"', b'"eval"', b'"plan"', b'"error"')


def find_logs(location: str) -> list[LogFile]:
    """The log at `location`, or every log below it. A file that is named must be a log; in a folder it need not."""
    names = files_under(location)
    if names is None:
        return [LogFile(name_of(location, location.partition("?")[0].rpartition("/")[2]), location, location)]
    names = [name for name in names if f"{STAGING_SUFFIX}/" not in name]
    # A report inside the folder adds only the logs whose originals are gone: an original may have been edited since.
    reports = tuple(
        name.removesuffix(TRIALS)
        for name in names
        if name.endswith(f"/{TRIALS}") and is_report(f"{location}/{name.removesuffix(TRIALS)}")
    )
    beside = [name for name in names if not name.startswith(reports)]
    paths = {name: f"{location.rstrip('/')}/{name}" for name in beside}
    logs = [LogFile(name_of(path, name), path, path) for name, path in paths.items() if is_log(path)]
    kept = {PurePosixPath(log.name).name for log in logs}
    for folder in reports:
        index = read_index(f"{location.rstrip('/')}/{folder}")
        if only_here := [log for log in index.log_files() if PurePosixPath(log.name).name not in kept]:
            index.check_digests()
            logs += only_here
    if not logs:
        raise VerdictError(f"{location} holds no Inspect log (.eval or .json).")
    return logs


def is_log(path: str) -> bool:
    """Whether a file in a folder is a log, or may be what is left of one: a damaged log must not be passed over."""
    name = PurePosixPath(path).name
    if name.startswith("._"):
        # macOS leaves these resource forks beside files that it copies.
        return False
    if not name.lower().endswith(".json"):
        return name.lower().endswith(".eval")
    with explaining_errors(path), open_binary(path) as file:
        head = re.sub(rb"[\s\0]", b"", file.read(4096)).removeprefix(b"\xef\xbb\xbf")
    if _INSPECT_START.match(head) or multivon.START.match(head):
        return True
    data = read_bytes(path)
    try:
        keys = decode(data, dict[str, Raw])
    except msgspec.ValidationError:
        return False
    except (ValueError, RecursionError):
        starts = (b"{" + key for key in _HEADER_KEYS)
        return bool(_INSPECT_NAME.match(name)) or any(start.startswith(head[: len(start)]) for start in starts)
    return multivon.has_report_keys(keys) or ("eval" in keys and b'"task' in bytes(keys["eval"]))
