"""Files of a dataset repository on the Hub, always at one commit, so that the cache can never give another."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast
from urllib.parse import unquote

import msgspec

from inspect_verdict.base import VerdictError, redact, write_atomically

_URL = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)(?:@(refs/(?:pr/\d+|convert/\w+)|[^/]+))?(?:/(.*))?")


class HubPath(NamedTuple):
    """A file or folder of a dataset repository on the Hub."""

    repo: str
    revision: str | None
    path: str

    @classmethod
    def parse(cls, url: str) -> "HubPath":
        if not (found := _URL.fullmatch(url)):
            raise VerdictError(f"{redact(url)} is not of the form hf://datasets/OWNER/NAME[@REVISION][/PATH].")
        return cls(found[1], found[2] and unquote(found[2]), (found[3] or "").strip("/"))


def is_hub_url(location: object) -> bool:
    return isinstance(location, str) and location.startswith("hf://")


@contextmanager
def _explain_errors(repo: str, revision: str | None = None, path: str = "") -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except VerdictError:
        raise
    except Exception as error:
        cause = error.__cause__ if isinstance(error.__cause__, errors.RepositoryNotFoundError) else error
        if isinstance(cause, errors.GatedRepoError):
            problem = "is gated. Ask for access on its page, then log in with `hf auth login` or set HF_TOKEN"
        elif isinstance(cause, errors.RepositoryNotFoundError):
            problem = "is no file or folder here, nor a dataset on the Hub. If it is private, log in or set HF_TOKEN"
        elif isinstance(cause, errors.RevisionNotFoundError):
            problem = f"has no revision {revision!r} on the Hub"
        elif isinstance(cause, errors.RemoteEntryNotFoundError):
            problem = f"has no file {path!r} on the Hub"
        elif isinstance(cause, errors.LocalEntryNotFoundError | errors.OfflineModeIsEnabled):
            problem = (
                f"is no file or folder here, the Hub cannot be reached, and the cache lacks {path or 'it'} "
                f"at {revision or 'main'}. Go online once, or use a local copy"
            )
        else:
            problem = f"cannot be used on the Hub: {redact(' '.join(str(error).split())).rstrip('.')}"
        raise VerdictError(f"{repo} {problem}.") from error


def is_online() -> bool:
    from huggingface_hub import constants

    return not constants.HF_HUB_OFFLINE


def resolve(repo: str, revision: str | None) -> str:
    """The commit that a branch or tag points to now. A cache's answer could be stale, so only the Hub's will do."""
    from huggingface_hub import HfApi

    if revision and re.fullmatch(r"[0-9a-f]{40}", revision):
        return revision
    with _explain_errors(repo, revision):
        return str(HfApi().dataset_info(repo, revision=revision).sha)


def list_files(repo: str, commit: str) -> list[str]:
    """The repository's files. A commit never changes, so the list is kept for use offline."""
    from huggingface_hub import HfApi, cached_assets_path

    kept = cached_assets_path("inspect-verdict", repo, "files") / f"{commit}.json"
    if not kept.exists():
        with _explain_errors(repo, commit):
            names = HfApi().list_repo_files(repo, repo_type="dataset", revision=commit)
        write_atomically(kept, msgspec.json.encode(names))
    return msgspec.json.decode(kept.read_bytes(), type=list[str])


def download(repo: str, revision: str | None, path: str) -> Path:
    """Fetch a file into huggingface-hub's cache, and give its local path."""
    from huggingface_hub import hf_hub_download

    path = posixpath.normpath(path)
    if path.startswith(("/", "../")):
        raise VerdictError(f"{path} is outside the dataset {repo}.")
    with _explain_errors(repo, revision, path):
        return Path(hf_hub_download(repo, path, repo_type="dataset", revision=revision))


def locate(repo: str, commit: str, path: str, stream: bool) -> str:
    """A file's local path or, if it may be streamed and is not in the cache, its URL."""
    from huggingface_hub import try_to_load_from_cache

    cached = isinstance(try_to_load_from_cache(repo, path, revision=commit, repo_type="dataset"), str)
    if cached or not stream or not is_online():
        return str(download(repo, commit, path))
    return f"hf://datasets/{repo}@{commit}/{path}"


def open_file(repo: str, commit: str, path: str, stream: bool) -> BinaryIO:
    """Open a file of a repository. With `stream`, one that is not in the cache is fetched only as far as it is read."""
    from huggingface_hub import HfFileSystem

    place = locate(repo, commit, path, stream)
    with _explain_errors(repo, commit, path):
        return cast(BinaryIO, HfFileSystem().open(place, "rb") if is_hub_url(place) else open(place, "rb"))


def existing_file(repo: str, revision: str | None, path: str) -> Path | None:
    """Fetch a file of a repository, or give None if there is none."""
    from huggingface_hub import HfApi

    with _explain_errors(repo, revision, path):
        exists = HfApi().file_exists(repo, path, repo_type="dataset", revision=revision)
    return download(repo, revision, path) if exists else None


def upload(repo: str, branch: str | None, files: Mapping[str, bytes | str], message: str, public: bool) -> str:
    """Commit contents or local files, and give the commit. A repository that does not exist is created."""
    from huggingface_hub import CommitOperationAdd, HfApi

    with _explain_errors(repo, branch):
        api = HfApi()
        if not api.repo_exists(repo, repo_type="dataset"):
            api.create_repo(repo, repo_type="dataset", private=not public)
        additions = [CommitOperationAdd(path, content) for path, content in files.items()]
        return api.create_commit(repo, additions, commit_message=message, repo_type="dataset", revision=branch).oid
