"""The members of an `.eval` zip, which Python's `zipfile` can list but, before 3.14, not unpack."""

import os
import struct
import zlib
from operator import attrgetter
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import zstandard

from inspect_verdict.base.errors import VerdictError

LIMIT_VARIABLE = "VERDICT_MAX_MEMBER_BYTES"
_DEFAULT_LIMIT = 16 * 2**30
_ZIP_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<4s4xH4xIIIHH")
_SIZES_ARE_ELSEWHERE = (0, 2**32 - 1)


def size_limit() -> int:
    setting = os.environ.get(LIMIT_VARIABLE, str(_DEFAULT_LIMIT))
    if not setting.isdecimal():
        raise VerdictError(f"{LIMIT_VARIABLE} must be a number of bytes, not {setting!r}.")
    return int(setting)


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise VerdictError(f"{what} is {size:,} bytes, over the limit of {limit:,}. Set {LIMIT_VARIABLE} to raise it.")


class Archive:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._zstd = zstandard.ZstdDecompressor()
        self._limit = size_limit()

    def members(self) -> list[ZipInfo]:
        """In the order of writing, with every member of a repeated name."""
        members = ZipFile(self._file).infolist()
        if largest := max(members, key=attrgetter("file_size"), default=None):
            check_size(f"the member {largest.filename!r}", largest.file_size, self._limit)
        return members

    def member_at(self, offset: int) -> ZipInfo | None:
        """One member without the directory, which takes seconds to list when it is long. None if that is needed."""
        method, checksum, packed, size, name_length, _ = self._header(offset)
        if packed in _SIZES_ARE_ELSEWHERE or size in _SIZES_ARE_ELSEWHERE:
            return None
        member = ZipInfo(self._file.read(name_length).decode(errors="replace"))
        member.header_offset, member.compress_type, member.CRC = offset, method, checksum
        member.compress_size, member.file_size = packed, size
        return member

    def read(self, member: ZipInfo) -> bytes:
        """Never unpacks more than the size that the member declares."""
        *_, name_length, extra_length = self._header(member.header_offset)
        self._file.seek(name_length + extra_length, os.SEEK_CUR)
        data = self._file.read(member.compress_size)
        if member.compress_type == _ZIP_ZSTANDARD:
            data = self._zstd.stream_reader(data, read_across_frames=True).read(member.file_size + 1)
        elif member.compress_type == ZIP_DEFLATED:
            data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, member.file_size + 1)
        elif member.compress_type != ZIP_STORED:
            raise ValueError(f"the member {member.filename!r} uses the unknown zip method {member.compress_type}")
        if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
            raise ValueError(f"the member {member.filename!r} fails its checksum")
        return data

    def _header(self, offset: int) -> tuple[int, ...]:
        self._file.seek(offset)
        fields = _LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))
        if fields[0] != b"PK\x03\x04":
            raise ValueError(f"no member begins at byte {offset:,}")
        return fields[1:]
