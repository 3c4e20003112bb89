"""Replacing a folder so that an interruption never leaves one that passes for whole."""

import ctypes
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from inspect_verdict.base.files import remote

STAGING_SUFFIX = ".verdict-staging"
_AT_FDCWD, _EXCHANGE = -100, 2


def sync(path: Path) -> None:
    """Make a file's bytes reach the disk, where a full one is finally reported."""
    with path.open("r+b" if os.name == "nt" else "rb") as file:
        os.fsync(file.fileno())


def swap_in(staged: Path, target: Path) -> None:
    """Put `staged` at `target`. What was there, if anything, ends up at `staged`."""
    if not target.exists():
        staged.rename(target)
    elif not _exchange(os.fsencode(staged), os.fsencode(target)):
        # Without an atomic exchange, a crash between these renames leaves the earlier folder whole at `aside`.
        aside = staged.with_suffix(".earlier")
        target.rename(aside)
        staged.rename(target)
        aside.rename(staged)


def upload(staged: Path, url: str, names: Sequence[str]) -> None:
    """Make the folder at `url` hold just these files of `staged`. They take their places in the order given.

    An object store cannot swap folders. The slow upload goes to a side folder, so that what was there stays whole
    until the store copies the files into place.
    """
    system, root = remote(url)
    side = f"{root}/{STAGING_SUFFIX}"
    for name in names:
        for folder in (root, side):
            # Making a folder in an object store does nothing, except perhaps create a bucket that was misspelt.
            if not system.async_impl:
                system.makedirs(f"{folder}/{name}".rpartition("/")[0], exist_ok=True)
        system.put_file(str(staged / name), f"{side}/{name}")
    wanted = {f"{root}/{name}" for name in names}
    for path in system.find(root):
        if path not in wanted and not path.startswith(f"{side}/"):
            system.rm_file(path)
    for name in names:
        system.cp_file(f"{side}/{name}", f"{root}/{name}")
    system.rm(side, recursive=True)


def _exchange(first: bytes, second: bytes) -> bool:
    if sys.platform not in ("linux", "darwin"):
        return False
    libc = ctypes.CDLL(None)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(first, second, _EXCHANGE) == 0
