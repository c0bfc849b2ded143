"""What a body may grow into, measured before anything is built from it."""

import gzip
import io
import zlib

import numpy as np

from edgecount.base.errors import InvalidInput
from edgecount_worker.errors import TooLarge
from edgecount_worker.kinds.base import AnyKind

GZIP_MARK = b"\x1f\x8b"
PIECE_BYTES = 1 << 20
LIGHT_VALUES = 500_000
LIGHT_CELLS = 2_000_000


def is_light(kind: AnyKind, body: bytes) -> bool:
    """Whether the server may read it itself: all that it can grow into is small.

    A kind that is never quick has models and grids to build. Records can have as many cells as
    their number times that of all their keys.
    """
    if kind.estimate_seconds is None or body.startswith(GZIP_MARK):
        return False
    if len(body) > LIGHT_VALUES and _count(body, b",") + _count(body, b"[") > LIGHT_VALUES:
        return False
    return body.find(b"{", 1) < 0 or _count(body, b"{") * _count(body, b":") <= LIGHT_CELLS


def _count(body: bytes, mark: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord(mark)))


def inflate(body: bytes, max_bytes: int) -> bytes:
    """A gzip body is read twice: first a piece at a time, only for its size."""
    if not body.startswith(GZIP_MARK):
        return body
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            while file.read(PIECE_BYTES):
                if file.tell() > max_bytes:
                    raise TooLarge(max_bytes)
            size = file.tell()
            file.seek(0)
            return file.read(size)
    except (OSError, EOFError, zlib.error):
        raise InvalidInput("the gzip body is damaged or cut short; send it again") from None
