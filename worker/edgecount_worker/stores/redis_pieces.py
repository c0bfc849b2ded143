"""A large blob as Redis holds it: in pieces, of which those that shrink well are compressed.

Two bytes of JSON can be eight in an array. Every caller waits while Redis takes in, logs and
sends out those bytes, whereas compressing them costs only the process that has them.
"""

import sys
from collections.abc import Iterator, Sequence

from edgecount_worker.stores.base import Buffer

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PIECE_BYTES = 1 << 20
"""Redis serves one command at a time, so a short piece keeps other callers' waits short."""
SAMPLE_BYTES, LEAST_RATIO = 1 << 14, 3
COMPRESSED = b"\0edgecount zstd\0"


def cut(parts: Sequence[Buffer]) -> Iterator[memoryview]:
    for part in parts:
        for begin in range(0, len(part), PIECE_BYTES):
            yield memoryview(part)[begin : begin + PIECE_BYTES]


def packed(piece: Buffer, *, large: bool) -> Buffer:
    """A piece that happens to begin with the mark is compressed too, so that it reads back."""
    sample = piece[:SAMPLE_BYTES]
    shrinks = large and LEAST_RATIO * len(zstd.compress(sample, 1)) <= len(sample)
    if shrinks or piece[: len(COMPRESSED)] == COMPRESSED:
        return COMPRESSED + zstd.compress(piece, 1)
    return piece


def unpacked(piece: bytes | None) -> bytes | None:
    """None if it is missing or damaged."""
    if piece is None or not piece.startswith(COMPRESSED):
        return piece
    try:
        return zstd.decompress(memoryview(piece)[len(COMPRESSED) :])
    except zstd.ZstdError:
        return None
