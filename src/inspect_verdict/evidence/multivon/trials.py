"""Whether a row's trials are all there, and are the ones that were saved."""

import json
from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256

import msgspec
from msgspec import Raw

from inspect_verdict.base import VerdictError
from inspect_verdict.evidence.multivon.layout import SavedRow, SavedTrial

_SCHEMA = "multivon.trial/v1"


def trials_of(row: SavedRow) -> list[SavedTrial]:
    return [msgspec.json.decode(saved, type=SavedTrial) for saved in row.trials or ()]


def check_unchanged(saved: Raw, trial: SavedTrial) -> None:
    if trial.schema != _SCHEMA:
        raise VerdictError(f"a trial has the format {trial.schema!r}; this release reads {_SCHEMA!r}.")
    # The digest is over the standard library's JSON, which spells some floats differently from ours.
    content = json.loads(bytes(saved))
    del content["digest"]
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    if sha256(text.encode()).hexdigest() != trial.digest:
        raise VerdictError(
            f"a trial of the case {trial.case_id!r} changed after it was saved. Use the original report."
        )


def why_unreliable(row: SavedRow, trials: Sequence[SavedTrial]) -> str | None:
    """Why nothing in a row from 0.18 or later can be relied on."""
    if row.evidence_error:
        return f"multivon-eval could not record this case: {row.evidence_error}"
    if not trials:
        return "the report has no trials for this case"
    case = (row.case_id, row.case_digest, row.input, row.tags)
    if any((trial.case_id, trial.case_digest, trial.case.input, trial.case.tags) != case for trial in trials):
        return "the case does not match its trials"
    if not is_regraded(trials) and not _all_present(row, trials):
        return "some of this case's trials are missing or repeated"
    return None


def is_regraded(trials: Sequence[SavedTrial]) -> bool:
    """Whether a row is of a regraded report, which has one for each trial."""
    return bool(trials) and all(trial.origin == "regrade" for trial in trials)


def _all_present(row: SavedRow, trials: Sequence[SavedTrial]) -> bool:
    """Whether no trial is missing.

    Inspect retries each run by itself, where multivon-eval's own runner repeats all of a case's runs.
    """
    by_run, by_attempt = defaultdict(list), defaultdict(list)
    for trial in trials:
        by_run[trial.run_index].append(trial.attempt)
        by_attempt[trial.attempt].append(trial.run_index)
    from_inspect = all(trial.origin == "inspect" for trial in trials)
    groups = by_run if from_inspect else by_attempt
    unbroken = all(sorted(found) == list(range(1, len(found) + 1)) for found in (list(groups), *groups.values()))
    runs = len(by_run if from_inspect else by_attempt[max(by_attempt)])
    return unbroken and runs == row.runs and max(by_attempt) == row.retry_attempts + 1
