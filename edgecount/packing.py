"""Dataclasses of arrays as bytes, for the cache: a checksum, a JSON header and the raw arrays."""

import json
from dataclasses import asdict, fields, is_dataclass
from typing import Any, TypeVar, get_type_hints

import numpy as np
import xxhash

Record = TypeVar("Record")

_CHECKSUM, _PREFIX = 8, 16


def to_bytes(record: Any) -> bytes:
    plain: dict[str, Any] = {}
    arrays = {}
    for field in fields(record):
        value = getattr(record, field.name)
        if isinstance(value, np.ndarray):
            arrays[field.name] = np.ascontiguousarray(value)
        else:
            nested = is_dataclass(value) and not isinstance(value, type)
            plain[field.name] = asdict(value) if nested else value
    layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    header = json.dumps([plain, layout]).encode()
    pieces: list[Any] = [
        len(header).to_bytes(_PREFIX - _CHECKSUM),
        header,
        *(a.data for a in arrays.values()),
    ]
    checksum = xxhash.xxh3_64()
    for piece in pieces:
        checksum.update(piece)
    return b"".join([checksum.digest(), *pieces])


def from_bytes(kind: type[Record], stored: bytes) -> Record | None:
    """The record, or None if the bytes are damaged."""
    if xxhash.xxh3_64_digest(memoryview(stored)[_CHECKSUM:]) != stored[:_CHECKSUM]:
        return None
    offset = _PREFIX + int.from_bytes(stored[_CHECKSUM:_PREFIX])
    values, layout = json.loads(stored[_PREFIX:offset])
    hints = get_type_hints(kind)
    for name, value in values.items():
        if isinstance(value, dict):
            values[name] = hints[name](**value)
    for name, dtype, shape in layout:
        # The copy is aligned and writable, as the compiled kernels expect.
        array = np.frombuffer(stored, dtype, int(np.prod(shape)), offset).reshape(shape).copy()
        values[name] = array
        offset += array.nbytes
    return kind(**values)
