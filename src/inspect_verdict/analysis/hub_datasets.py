"""Which dataset on the Hub a run's cases came from."""

import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from inspect_verdict.base import VerdictError
from inspect_verdict.cases import CaseManifest
from inspect_verdict.decide import LoadedPolicy, Scorecard
from inspect_verdict.evidence import Report, SavedReport, open_log

_REPO = r"\w[\w.-]*/\w[\w.-]*"
_FILE = r".*\.(?:jsonl?|csv|tsv|txt|parquet|arrow|xlsx?|ya?ml|gz|zst|zip)"


class HubDataset(Struct, frozen=True):
    """A dataset on the Hub. `task_id` names the task in the dataset's `eval.yaml`."""

    id: str
    revision: str | None
    task_id: str | None


def named_datasets(texts: Sequence[str]) -> dict[str | None, HubDataset]:
    """Read each `[TASK=]OWNER/NAME[@REVISION][:TASK_ID]`."""
    named = {}
    for text in texts:
        if not (found := re.fullmatch(rf"(?:(.+)=)?({_REPO})(?:@([\w./-]+))?(?::([\w.-]+))?", text.strip())):
            raise VerdictError(f"The dataset {text!r} is not of the form [TASK=]OWNER/NAME[@REVISION][:TASK_ID].")
        named[found[1]] = HubDataset(found[2], found[3], found[4])
    return named


def manifest_of(card: Scorecard, loaded: LoadedPolicy) -> CaseManifest | None:
    """The manifest that the policy pins or, if it is still there and unchanged, the one that the run names."""
    if pinned := loaded.manifest_for(card.run.info.task):
        return pinned
    if (stamp := card.run.info.manifest) and stamp.path:
        with suppress(VerdictError):
            manifest = CaseManifest.load(stamp.path)
            return manifest if manifest.digest == stamp.digest else None
    return None


def dataset_of(card: Scorecard, manifest: CaseManifest | None, report: Report) -> HubDataset | None:
    """A run's dataset: its manifest's source, or else the repository that `hf_dataset` logged, without a revision."""
    if manifest:
        source = manifest.source
        return HubDataset(source.hub, source.commit, source.config) if source.hub else None
    with open_log(report.logs[card.run.info.logs[-1]].location) as log:
        location = (None if isinstance(log, SavedReport) else log.header.eval.dataset.location) or ""
    is_repo = re.fullmatch(_REPO, location) and not re.fullmatch(_FILE, location.lower())
    return HubDataset(location, None, None) if is_repo else None
