"""Putting a manifest on the Hub."""

import os
from collections.abc import Callable

from msgspec.structs import replace

from inspect_verdict.base import VerdictError, is_url
from inspect_verdict.cases.changes import Changes
from inspect_verdict.cases.document import ManifestDocument, encode_document, with_path
from inspect_verdict.cases.formats.tables import suffix_of
from inspect_verdict.cases.sources import hub
from inspect_verdict.cases.sources.opening import MANIFEST_MARK, reopen
from inspect_verdict.cases.sources.source import DataSource


def push(
    manifest: ManifestDocument, verify: Callable[[], Changes], destination: str, with_data: bool, public: bool
) -> str:
    """Upload a manifest, and perhaps its data, to a dataset repository. Gives its URL at the new commit."""
    repo, branch, path = hub.HubPath.parse(destination if is_url(destination) else f"hf://datasets/{destination}")
    if not path.endswith(".json"):
        path = f"{path or 'manifests'}/{manifest.name}.json"
    if existing := hub.existing_file(repo, branch, path):
        with existing.open("rb") as file:
            if MANIFEST_MARK not in file.read(128):
                raise VerdictError(f"{repo} has a {path} that is not a manifest. Choose another path.")
    source = manifest.source
    message = f"Freeze {manifest.name} at {manifest.digest[:12]}"
    if with_data:
        files = _data_files(manifest, verify)
        uploads = {remote: local for split in files.values() for remote, local in split.items()}
        commit = hub.upload(repo, branch, uploads, f"Add the data of {manifest.name}", public)
        layout = {split: tuple(paths) for split, paths in files.items()}
        source = DataSource(
            hub=repo, commit=commit, files=layout, within=".", loader=source.loader, **source.read_options
        )
        manifest = replace(manifest, source=source)
    elif source.path and not is_url(source.path):
        manifest = with_path(manifest, None)
    commit = hub.upload(repo, branch, {path: encode_document(manifest)}, message, public)
    return f"hf://datasets/{repo}@{commit}/{path}"


def _data_files(manifest: ManifestDocument, verify: Callable[[], Changes]) -> dict[str, dict[str, str]]:
    """For each split, its local files by their paths in the repository. Those paths hold nobody else's files."""
    source, columns = manifest.source, manifest.columns
    data = reopen(source, list(manifest.splits)) if source.path and not is_url(source.path) else None
    if data is None or not data.files or columns is None:
        raise VerdictError(f"Only local data files with a column mapping can be pushed, and the source is {source}.")
    if not (changes := verify()).same:
        raise VerdictError(f"{source} is not what the manifest froze ({changes}), so nothing was pushed.")
    files = {split: data.files[split] for split in manifest.splits}
    if columns.media and any(suffix_of(file) != ".parquet" for found in files.values() for file in found):
        raise VerdictError("Media files beside a table are not pushed. Upload the folder, and build from the Hub.")
    folder = f"frozen/{manifest.digest[:16]}"
    return {
        split: {f"{folder}/{split}/{number}-{os.path.basename(file)}": file for number, file in enumerate(found)}
        for split, found in files.items()
    }
