"""Reading local paths and fsspec URLs alike, and writing without loss."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from inspect_verdict.base.canonical import digest_of
from inspect_verdict.base.errors import VerdictError

Location = str | os.PathLike[str]


def is_url(location: Location) -> bool:
    return "://" in os.fspath(location)


def open_binary(location: Location) -> BinaryIO:
    if not is_url(location):
        return open(location, "rb")
    system, path = remote(os.fspath(location))
    return cast(BinaryIO, system.open(path, "rb"))


def read_bytes(location: Location) -> bytes:
    with explaining_errors(location), open_binary(location) as file:
        return file.read()


def read_blocks(location: Location) -> Iterator[bytes]:
    with explaining_errors(location), open_binary(location) as file:
        while block := file.read(2**20):
            yield block


@contextmanager
def explaining_errors(location: Location) -> Iterator[None]:
    """Turn a failure to reach `location` into one line. Each remote store has its own errors for a lost connection."""
    try:
        yield
    except VerdictError:
        raise
    except Exception as error:
        if isinstance(error, OSError) or is_url(location):
            raise read_error(location, error) from error
        raise


def read_error(location: Location, error: Exception) -> VerdictError:
    cause = "no such file or folder" if isinstance(error, FileNotFoundError) else getattr(error, "strerror", None)
    return VerdictError(f"{location}: {cause or str(error).rstrip('.') or type(error).__name__}.")


def exists(location: str) -> bool:
    if not is_url(location):
        return os.path.exists(location)
    # fsspec's own `exists` answers no when the connection fails.
    with explaining_errors(location), suppress(FileNotFoundError):
        system, path = remote(location)
        return bool(system.info(path))
    return False


def remote(url: str) -> tuple[Any, str]:
    """A URL's file system and path. Listings are not cached, since another machine may write between two reads."""
    import fsspec

    system, path = fsspec.url_to_fs(url, use_listings_cache=False)
    return system, path


def file_size(location: str) -> int:
    return _stat(location)[0]


def fingerprint(location: str) -> str:
    """A value that changes whenever the file does, even if its size and modification time are put back."""
    return digest_of([location if is_url(location) else os.path.realpath(location), *_stat(location)])


def _stat(location: str) -> tuple[int, str]:
    with explaining_errors(location):
        if not is_url(location):
            found = os.stat(location)
            return found.st_size, f"{found.st_ino} {found.st_mtime_ns} {found.st_ctime_ns}"
        system, path = remote(location)
        info = system.info(path)
    tags = (str(tag) for key, tag in info.items() if key.lower() == "etag")
    # A store that gives no tag for the content cannot show that a file is unchanged.
    return info["size"] or 0, next(tags, None) or os.urandom(16).hex()


def files_under(location: str) -> list[str] | None:
    """The relative paths of every file below a folder, or None when `location` is not a folder."""
    if is_url(location):
        with explaining_errors(location):
            system, root = remote(location)
            if not exists(location) or system.info(root)["type"] != "directory":
                return None
            # A store's console makes a folder as an empty object whose name ends in a slash.
            keys = (path.removeprefix(root).lstrip("/") for path in system.find(root))
            return sorted(name for name in keys if name and not name.endswith("/"))
    if not os.path.isdir(location):
        return None

    def refuse(error: OSError) -> None:
        raise read_error(error.filename, error)

    found: list[str] = []
    visited: set[str] = set()
    for folder, folders, names in os.walk(location, onerror=refuse, followlinks=True):
        folders.sort()
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        inside = Path(folder).relative_to(location)
        found += ((inside / name).as_posix() for name in names)
    return sorted(found)


def check_output(path: Location, is_ours: Callable[[bytes], bool], inputs: Iterable[Location] = ()) -> None:
    """Refuse to write over an input, or over a file whose first kilobyte `is_ours` does not recognise."""
    target = Path(path)
    if not target.is_file():
        if target.is_dir():
            raise VerdictError(f"{path} is a folder. Name a file to write.")
        return
    if any(os.path.exists(source) and target.samefile(source) for source in inputs):
        raise VerdictError(f"{path} is an input. Choose another output path.")
    with target.open("rb") as file:
        head = file.read(1024)
    if head and not is_ours(head):
        raise VerdictError(f"{path} exists and holds something else. Choose another path, or delete it first.")


def write_atomically(path: Location, data: bytes) -> None:
    """Write a file so that it is either whole or as it was."""
    target = Path(path)
    if target.exists() and not target.is_file():
        # A pipe or a device such as /dev/stdout must be written to, not replaced.
        target.write_bytes(data)
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        staged.write_bytes(data)
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)
