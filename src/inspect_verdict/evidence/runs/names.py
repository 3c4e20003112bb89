"""The names that logs have inside one report."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from inspect_verdict.base import is_url
from inspect_verdict.evidence.logs.log import LogFile

SHARD = re.compile(r"(.*\.shards)(/[^/]+/[^/]+)$")
"""A shard's path: the folder that all shards of a run share, and the rest."""


def name_of(location: str, name: str) -> str:
    """`name`, except that a shard keeps the folders that say which run it is part of."""
    shard = SHARD.search(location if is_url(location) else os.path.abspath(location).replace(os.sep, "/"))
    with_folders = shard[1].rpartition("/")[2] + shard[2] if shard else ""
    return with_folders if len(with_folders) > len(name) else PurePosixPath(name.replace(os.sep, "/")).as_posix()


def with_unique_names(files: Iterable[LogFile]) -> list[LogFile]:
    """Each file once. A file, or a whole folder of shards, whose name is taken moves into a numbered folder."""
    unique = {file.location if is_url(file.location) else os.path.realpath(file.location): file for file in files}
    origins: dict[str, str] = {}
    named = []
    for path, file in sorted(unique.items()):
        shard = SHARD.match(file.name)
        unit, rest = shard.groups() if shard else (file.name, "")
        origin = path.replace(os.sep, "/").removesuffix(rest)
        free, repeat = unit, 1
        while origins.setdefault(free, origin) != origin:
            repeat += 1
            free = f"{repeat}/{unit}"
        named.append(LogFile(free + rest, file.location, file.shown))
    return named
