"""Replacing a folder in one step."""

import ctypes
import os
import sys
from pathlib import Path

_AT_FDCWD, _EXCHANGE = -100, 2


def sync(path: Path) -> None:
    """Make a file's bytes reach the disk, where a full one is finally reported."""
    with path.open("r+b") as file:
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


def _exchange(first: bytes, second: bytes) -> bool:
    if sys.platform not in ("linux", "darwin"):
        return False
    libc = ctypes.CDLL(None)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(first, second, _EXCHANGE) == 0
