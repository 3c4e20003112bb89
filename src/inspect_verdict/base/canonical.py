"""Canonical JSON and its digest, as docs/formats.md defines them."""

from hashlib import sha256

import msgspec

canonical_json = msgspec.json.Encoder(order="sorted").encode


def digest_of(value: object) -> str:
    """The SHA-256 of a value's canonical JSON."""
    return sha256(canonical_json(value)).hexdigest()


def short_label(text: str) -> str:
    """A source id or metadata value as it is stored: itself, or its hash when it is a whole document."""
    return text if len(text) <= 128 else "sha256:" + sha256(text.encode()).hexdigest()
