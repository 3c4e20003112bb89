"""Images and audio: their bytes, and the data URLs that carry them to a model."""

import base64
import binascii
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inspect_verdict.base import VerdictError, clip, is_url
from inspect_verdict.cases.case import Media
from inspect_verdict.cases.values import parse_list

Fetch = Callable[[str], bytes]
"""Reads a file that a row names."""

# What Inspect can deliver. The bytes decide, since a file's name is not part of a case's digest.
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF....WEBP",
    "audio/wav": rb"RIFF....WAVE",
    "audio/mpeg": rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
}


def media_of(value: Any, fetch: Fetch | None = None) -> tuple[Media, ...]:
    """A cell's media: bytes, a data URL, Datasets' `{bytes, path}`, or a path; or a list of those."""
    if isinstance(value := parse_list(value), list | tuple):
        return tuple(media for item in value for media in media_of(item, fetch))
    if isinstance(value, dict) and value.keys() & {"bytes", "path"}:
        value = value.get("bytes") or value.get("path")
    if value is None or value == "":
        return ()
    data = _bytes(value, fetch)
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return (Media(kind, data),)
    named = clip(value, 60) if isinstance(value, str) else "the media"
    raise VerdictError(f"{named} is not PNG, JPEG, GIF, WebP, WAV or MP3, which are what a model can be sent.")


def _bytes(value: Any, fetch: Fetch | None) -> bytes:
    if isinstance(value, Media):
        return value.data
    if isinstance(value, bytes):
        return value
    if hasattr(value, "save"):
        # A Pillow image, as a function over a Dataset's rows may make.
        buffer = io.BytesIO()
        value.save(buffer, "PNG")
        return buffer.getvalue()
    if isinstance(value, str) and value.startswith("data:"):
        return from_data_url(value).data
    if not isinstance(value, str | Path):
        raise VerdictError(f"a value of type {type(value).__name__} is not an image or a sound.")
    if fetch is None or is_url(value):
        # Otherwise remote data could have any file of this machine, or any address, read and sent to a model.
        raise VerdictError(f"{clip(str(value), 60)} is outside the data. Put the media's bytes in the dataset.")
    return fetch(str(value).strip().replace("\\", "/"))


def data_url(media: Media) -> str:
    """An image or a sound as a `data:` URL."""
    return f"data:{media.type};base64,{base64.b64encode(media.data).decode()}"


def from_data_url(url: str) -> Media:
    """The image or sound in a `data:` URL."""
    head, _, payload = url.removeprefix("data:").partition(",")
    try:
        return Media(head.partition(";")[0], base64.b64decode(payload))
    except binascii.Error as error:
        raise VerdictError(f"{clip(url, 40)} is not a base64 data URL.") from error
