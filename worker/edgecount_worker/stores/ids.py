"""Names for stored things: random ones that cannot be guessed, and ones drawn from content."""

import hashlib
import secrets
from collections.abc import Iterable

import xxhash

from edgecount_worker.stores.base import Buffer

ID_LENGTH = 32


def new_id() -> str:
    return secrets.token_hex(ID_LENGTH // 2)


def derived_id(owner: str, text: str) -> str:
    """The same each time, so that a retry finds what it made."""
    return hashlib.sha256(f"{owner} {text}".encode()).hexdigest()[:ID_LENGTH]


def content_hash(parts: Iterable[Buffer]) -> str:
    """Fast, and not proof against forgery: it only ever compares one owner's own data."""
    digest = xxhash.xxh3_128()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
