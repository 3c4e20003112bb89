"""Opening a file of evidence: an Inspect log of either format, or a report of multivon-eval."""

import os
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import msgspec
from zstandard import ZstdError

from inspect_verdict.base import VerdictError, explaining_errors, open_binary
from inspect_verdict.evidence.logs.archive import Archive, check_size, size_limit
from inspect_verdict.evidence.logs.container import Container, JsonLog, ZippedLog, json_member
from inspect_verdict.evidence.logs.spans import read_span, value_at
from inspect_verdict.evidence.multivon.layout import SavedReport, saved_report


@contextmanager
def open_log(location: str, name: str | None = None) -> Iterator[Container | SavedReport]:
    """Open a file of evidence. Whatever goes wrong while it is open becomes one line that begins with `name`."""
    with explaining_errors(name or location), _explaining_damage(name or location), open_binary(location) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        head = file.read(64).lstrip()
        file.seek(0)
        if not size:
            raise VerdictError("the file is empty.")
        if not head.startswith((b"PK", b"{")):
            raise VerdictError("not an Inspect log, which is a zip (.eval) or a JSON object.")
        yield ZippedLog(file) if head.startswith(b"PK") else _json_log(file, size)


@contextmanager
def samples_at(location: str, name: str) -> Iterator[Callable[[int, int], tuple[str, bytes] | None]]:
    """Give a function that reads a sample by its position and offset, without listing the log's other samples."""
    with explaining_errors(name), _explaining_damage(name), open_binary(location) as file:
        archive = Archive(file) if file.read(2) == b"PK" else None

        def read(position: int, offset: int) -> tuple[str, bytes] | None:
            if archive is None:
                return json_member(position), value_at(file, offset)
            member = archive.member_at(offset)
            return (member.name, archive.read(member)) if member else None

        yield read


@contextmanager
def _explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except VerdictError as error:
        raise VerdictError(f"{name}: {error}") from error
    except RecursionError:
        raise VerdictError(f"{name}: its JSON is nested too deeply to read.") from None
    except (msgspec.ValidationError, TypeError, AttributeError) as error:
        raise VerdictError(f"{name}: not an Inspect log of a layout that this release knows ({error}).") from error
    except (ValueError, ZstdError, struct.error, zlib.error) as error:
        raise VerdictError(f"{name}: the log is truncated or damaged ({error}).") from error


def _json_log(file: BinaryIO, size: int) -> Container | SavedReport:
    check_size("the file", size, size_limit())
    try:
        return JsonLog(file)
    except msgspec.ValidationError:
        if report := saved_report(read_span(file, (0, size))):
            return report
        raise
