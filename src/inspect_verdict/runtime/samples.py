"""Cases as Inspect samples, and back."""

import os

import msgspec
from inspect_ai.dataset import Dataset, MemoryDataset, Sample
from inspect_ai.solver import TaskState

from inspect_verdict.base.files import Location
from inspect_verdict.cases.case import Case, CaseEntry
from inspect_verdict.cases.manifest import CaseManifest
from inspect_verdict.cases.stamp import CASE_KEY, ManifestStamp


def manifest_dataset(manifest: Location, split: str | None = None) -> Dataset:
    """One split of a manifest, with every digest checked, as the dataset of any task."""
    frozen = CaseManifest.load(manifest)
    split = frozen.split_name(split)
    samples = [_sample(entry, case) for entry, case in frozen.cases(split)]
    stamp = ManifestStamp(os.path.abspath(manifest), frozen.digest, split, len(samples))
    return MemoryDataset(samples, name=f"{frozen.name}/{split}", location=stamp.as_location())


def _sample(entry: CaseEntry, case: Case) -> Sample:
    metadata = {**case.metadata, CASE_KEY: msgspec.to_builtins(entry)}
    if case.context:
        metadata["context"] = list(case.context)
    target = case.target[0] if len(case.target) == 1 else list(case.target)
    return Sample(str(case.input), list(case.choices) or None, target, case.id, metadata)


def case_of(state: TaskState) -> Case:
    """The case behind a sample, whether or not it came from a manifest."""
    context = state.metadata.get("context") or ()
    return Case(
        id=str(state.sample_id),
        input=state.input_text,
        target=tuple(state.target),
        choices=tuple(choice.value for choice in state.choices),
        context=(context,) if isinstance(context, str) else tuple(map(str, context)),
        metadata=state.metadata,
    )
