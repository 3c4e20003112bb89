"""An Inspect log of either format, as a header and a sequence of sample documents."""

import re
from collections import defaultdict
from typing import BinaryIO, Protocol

import msgspec
from msgspec import Raw

from inspect_verdict.base import VerdictError
from inspect_verdict.evidence.logs.archive import Archive, Member
from inspect_verdict.evidence.logs.layout import Header, decode
from inspect_verdict.evidence.logs.spans import outline, read_span

_WHOLE = re.compile(r"samples/.*_epoch_\d+\.json", re.DOTALL)
_CHUNK = re.compile(r"(samples/.*_epoch_\d+)/((?:\w+/)?\w+)\.json", re.DOTALL)


class Container(Protocol):
    """A log's header, and its samples as JSON by position."""

    header: Header

    def __len__(self) -> int: ...

    def sample(self, position: int) -> bytes: ...

    def member(self, position: int) -> str: ...

    def offset(self, position: int) -> int | None:
        """Where `samples_at` finds the sample, unless it is spread over several places."""


def json_member(position: int) -> str:
    return f"samples[{position}]"


class JsonLog:
    """A `.json` log."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        header, self._samples = outline(file)
        self.header = decode(header, Header)

    def __len__(self) -> int:
        return len(self._samples)

    def sample(self, position: int) -> bytes:
        return read_span(self._file, self._samples[position])

    def member(self, position: int) -> str:
        return json_member(position)

    def offset(self, position: int) -> int | None:
        return self._samples[position][0] if self.header.version > 1 else None


class ZippedLog:
    """An `.eval` log."""

    def __init__(self, file: BinaryIO) -> None:
        self._archive = Archive(file)
        self._samples: list[Member] = []
        self._chunks: dict[str, dict[str, Member]] = defaultdict(dict)
        others: dict[str, Member] = {}
        for member in self._archive.members():
            name = member.name
            if _WHOLE.fullmatch(name):
                self._samples.append(member)
            elif chunk := _CHUNK.fullmatch(name):
                self._chunks[chunk[1]][chunk[2]] = member
                if chunk[2] == "sample":
                    self._samples.append(member)
            elif name.startswith("samples/") and (member.size or not name.endswith("/")):
                # A zip ends a name at a NUL, which a sample's id may hold.
                if b"\\u0000" not in self._archive.read(member):
                    raise VerdictError(f"the member {name!r} belongs to a layout that this release does not know.")
                self._samples.append(member)
            else:
                others[name] = member
        # A run that was killed never wrote its header.
        header = others.get("header.json") or others.get("_journal/start.json")
        if header is None:
            raise VerdictError("not an Inspect log: the zip has neither header.json nor _journal/start.json.")
        self.header = decode(self._archive.read(header), Header)

    def __len__(self) -> int:
        return len(self._samples)

    def member(self, position: int) -> str:
        return self._samples[position].name

    def case_ids(self) -> list[str]:
        """Each sample's id, as its member's name gives it."""
        return [member.name[len("samples/") :].rpartition("_epoch_")[0] for member in self._samples]

    def offset(self, position: int) -> int | None:
        member = self._samples[position]
        return None if member.name.endswith("/sample.json") else member.offset

    def sample(self, position: int) -> bytes:
        member = self._samples[position]
        data = self._archive.read(member)
        chunks = self._chunks.get(member.name.removesuffix("/sample.json"))
        return data if chunks is None else self._join(data, chunks)

    def _join(self, data: bytes, chunks: dict[str, Member]) -> bytes:
        """A chunked sample in the ordinary shape. Each chunk is named after the index of its first item."""

        def sequence(kind: str) -> list[Raw]:
            starts = sorted(int(name.partition("/")[2]) for name in chunks if re.fullmatch(rf"{kind}/\d+", name))
            return [
                item for start in starts for item in decode(self._archive.read(chunks[f"{kind}/{start}"]), list[Raw])
            ]

        sample: dict[str, object] = {**decode(data, dict[str, Raw]), "events": sequence("events")}
        sample["attachments"] = dict(enumerate(sequence("attachments")))
        if "metadata" in chunks:
            sample["metadata"] = Raw(self._archive.read(chunks["metadata"]))
        return msgspec.json.encode(sample)
