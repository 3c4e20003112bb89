"""The members of an `.eval` zip, read directly.

Python's `zipfile` cannot unpack them before 3.14, lists them slowly, and overlooks a directory that lost entries.
"""

import os
import struct
import zlib
from operator import attrgetter
from typing import BinaryIO

import zstandard
from msgspec import Struct

from inspect_verdict.base import VerdictError

LIMIT_VARIABLE = "VERDICT_MAX_MEMBER_BYTES"
_DEFAULT_LIMIT = 16 * 2**30
_ZIP_STORED, _ZIP_DEFLATED, _ZIP_ZSTANDARD = 0, 8, 93
_ENTRY = struct.Struct("<4s6xH4xIIIHHH8xI")
_LOCAL_HEADER = struct.Struct("<4s4xH4xIIIHH")
_LONGEST_TAIL = 2**16 + 128
"""The records that end a zip, with the longest comment that it may have."""
_SIZES_ARE_ELSEWHERE = (0, 2**32 - 1)


def size_limit() -> int:
    setting = os.environ.get(LIMIT_VARIABLE, str(_DEFAULT_LIMIT))
    if not setting.isdecimal():
        raise VerdictError(f"{LIMIT_VARIABLE} must be a number of bytes, not {setting!r}.")
    return int(setting)


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise VerdictError(f"{what} is {size:,} bytes, over the limit of {limit:,}. Set {LIMIT_VARIABLE} to raise it.")


class Member(Struct, gc=False):
    """One file in the zip. `offset` is the byte at which its header begins."""

    name: str
    method: int
    checksum: int
    packed: int
    size: int
    offset: int


def _widened(numbers: tuple[int, ...], extra: bytes) -> tuple[int, ...]:
    """`numbers`, with each that overflowed 32 bits taken from the entry's Zip64 field."""
    while len(extra) >= 4:
        kind, length = struct.unpack_from("<HH", extra)
        if kind == 1:
            wide = list(struct.unpack_from(f"<{numbers.count(2**32 - 1)}Q", extra, 4))
            return tuple(wide.pop(0) if number == 2**32 - 1 else number for number in numbers)
        extra = extra[4 + length :]
    return numbers


class Archive:
    """A zip file, whose members are listed and read with their checksums checked."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._zstd = zstandard.ZstdDecompressor()
        self._limit = size_limit()

    def members(self) -> list[Member]:
        """List the members in the order of writing, with every member of a repeated name."""
        declared, directory = self._directory()
        members, at = [], 0
        while at < len(directory):
            mark, method, checksum, packed, size, named, extra, comment, offset = _ENTRY.unpack_from(directory, at)
            if mark != b"PK\x01\x02":
                raise ValueError("its directory is malformed")
            name_end = at + _ENTRY.size + named
            name = directory[at + _ENTRY.size : name_end].decode(errors="replace")
            if extra:
                size, packed, offset = _widened((size, packed, offset), directory[name_end : name_end + extra])
            members.append(Member(name, method, checksum, packed, size, offset))
            at = name_end + extra + comment
        # A damaged length swallows the entries after it, and what is left would pass for a shorter log.
        if (len(members), at) != (declared, len(directory)):
            raise ValueError(f"its directory lists {len(members):,} of {declared:,} members")
        if largest := max(members, key=attrgetter("size"), default=None):
            check_size(f"the member {largest.name!r}", largest.size, self._limit)
        return members

    def _directory(self) -> tuple[int, bytes]:
        """The number of members that the zip declares, and their entries."""
        length = self._file.seek(0, os.SEEK_END)
        self._file.seek(max(length - _LONGEST_TAIL, 0))
        tail = self._file.read()
        if (end := tail.rfind(b"PK\x05\x06")) < 0:
            raise ValueError("it has no zip directory")
        if tail[max(end - 20, 0) :].startswith(b"PK\x06\x07"):
            declared, size, offset = struct.unpack_from("<32xQQQ", tail, end - 76)
        else:
            declared, size, offset = struct.unpack_from("<10xHII", tail, end)
        if offset + size > length:
            raise ValueError("its directory lies outside the file")
        self._file.seek(offset)
        return declared, self._file.read(size)

    def member_at(self, offset: int) -> Member | None:
        """One member without the directory, which takes a while to list when it is long. None if that is needed."""
        method, checksum, packed, size, name_length, _ = self._header(offset)
        if packed in _SIZES_ARE_ELSEWHERE or size in _SIZES_ARE_ELSEWHERE:
            return None
        return Member(self._file.read(name_length).decode(errors="replace"), method, checksum, packed, size, offset)

    def read(self, member: Member) -> bytes:
        """A member's bytes. No more is unpacked than the size that it declares."""
        skipped = sum(self._header(member.offset)[-2:])  # Its name and its extra field.
        data = self._file.read(skipped + member.packed)[skipped:]
        if member.method == _ZIP_ZSTANDARD:
            data = self._zstd.stream_reader(data, read_across_frames=True).read(member.size + 1)
        elif member.method == _ZIP_DEFLATED:
            data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, member.size + 1)
        elif member.method != _ZIP_STORED:
            raise ValueError(f"the member {member.name!r} uses the unknown zip method {member.method}")
        if len(data) != member.size or zlib.crc32(data) != member.checksum:
            raise ValueError(f"the member {member.name!r} fails its checksum")
        return data

    def _header(self, offset: int) -> tuple[int, ...]:
        self._file.seek(offset)
        fields = _LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))
        if fields[0] != b"PK\x03\x04":
            raise ValueError(f"no member begins at byte {offset:,}")
        return fields[1:]
