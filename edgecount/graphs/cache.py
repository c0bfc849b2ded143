"""Graphs as bytes for a cache: a checksum, then each field in numpy's own format."""

import io
import json
from dataclasses import asdict, fields
from typing import Any, Protocol, TypeVar

import numpy as np
import xxhash

from edgecount.graphs.graph import Search

Record = TypeVar("Record")

_CHECKSUM = 8


class Cache(Protocol):
    """Somewhere to keep graphs between calls. It may forget any entry."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> None: ...


def to_bytes(record: Any) -> bytes:
    stream = io.BytesIO()
    for field in fields(record):
        value = getattr(record, field.name)
        np.save(stream, json.dumps(asdict(value)) if isinstance(value, Search) else value)
    stream.write(xxhash.xxh3_64_digest(stream.getbuffer()))
    return stream.getvalue()


def from_bytes(kind: type[Record], stored: bytes) -> Record | None:
    """The record, or None if the bytes are damaged."""
    if xxhash.xxh3_64_digest(memoryview(stored)[:-_CHECKSUM]) != stored[-_CHECKSUM:]:
        return None
    stream = io.BytesIO(stored)
    values = {field.name: np.load(stream) for field in fields(kind)}  # type: ignore[arg-type]
    values = {name: value if value.ndim else value.item() for name, value in values.items()}
    return kind(**values | {"search": Search(**json.loads(values["search"]))})
