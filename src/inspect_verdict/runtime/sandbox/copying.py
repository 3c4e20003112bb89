"""Copying a folder into a local sandbox, so that no write in the copy reaches an original."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

import anyio.to_thread
from inspect_ai.util import sandbox

from inspect_verdict.base import VerdictError

_MOST_LINKED_BYTES = 10**9


async def fill_sandbox(folder: Path, link_store: Path, excluded: Sequence[str] = ()) -> None:
    """Copy a folder into the sample's local sandbox. Pipes and sockets are left out.

    Args:
        folder: The folder, by its resolved path.
        link_store: A temporary folder for copies of what its links lead to elsewhere. These stay outside the workspace,
            where a grader cannot read them.
        excluded: Glob patterns of resolved paths that are not copied.
    """
    workspace = Path((await sandbox().exec(["pwd", "-P"])).stdout.removesuffix("\n"))
    await anyio.to_thread.run_sync(_Copier(folder, workspace, link_store.resolve(), excluded).copy, folder)


@dataclass
class _Copier:
    folder: Path
    workspace: Path
    link_store: Path
    excluded: Sequence[str]
    seen: set[Path] = field(default_factory=set)
    linked_bytes: int = 0

    def copy(self, path: Path, link: Path | None = None) -> None:
        """Copy a file, link or folder. `link` is the one that led out of the folder to it."""
        if path in self.seen or path in (self.workspace, self.link_store):
            return
        if any(fnmatchcase(str(path), pattern) for pattern in self.excluded):
            return
        self.seen.add(path)
        place = self._place(path)
        place.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink():
            place.symlink_to(self._new_target(path))
        elif path.is_dir():
            place.mkdir(exist_ok=True)
            for child in path.iterdir():
                self.copy(child, link)
            shutil.copystat(path, place)
        elif path.is_file():
            self.linked_bytes += path.stat().st_size if link else 0
            if self.linked_bytes > _MOST_LINKED_BYTES:
                raise VerdictError(f"Links lead to over 1 GB outside the work, too much to copy. Remove {link}.")
            shutil.copy2(path, place)

    def _place(self, path: Path) -> Path:
        if path.is_relative_to(self.folder):
            return self.workspace / path.relative_to(self.folder)
        return self.link_store / path.relative_to(path.anchor)

    def _new_target(self, link: Path) -> Path:
        target = Path(os.path.realpath(link))
        if not target.is_relative_to(self.folder):
            # A virtual environment's interpreter finds its library by its own place, so a copy would not start.
            interpreter = link.name.startswith(("python", "pypy")) and (link.parent.parent / "pyvenv.cfg").is_file()
            if interpreter or target.is_char_device():
                return target
            if self.folder.is_relative_to(target):
                raise VerdictError(f"A link to a folder above the work cannot be copied. Remove {link}.")
            self.copy(target, link)
        return self._place(target)
