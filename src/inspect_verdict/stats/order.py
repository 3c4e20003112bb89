"""A random order that anyone can derive again."""

import secrets
from collections.abc import Iterable
from hashlib import sha256


def seeded_order(ids: Iterable[str], seed: int) -> list[str]:
    """`ids` by the SHA-256 of `SEED:ID`, which depends on neither their given order nor a library's generator."""
    return sorted(ids, key=lambda name: sha256(f"{seed}:{name}".encode()).digest())


def fresh_seed() -> int:
    return secrets.randbelow(10**9)
