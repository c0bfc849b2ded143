"""Content hashes for cache keys."""

from functools import cache
from pathlib import Path

import numpy as np
import xxhash

from edgecount.base.arrays import Floats, Indices


@cache
def code_version() -> str:
    """A hash of the library's source, so that no cached answer outlives the code that gave it."""
    digest = xxhash.xxh3_64()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def fingerprint(points: Floats | Indices) -> str:
    digest = xxhash.xxh3_128(repr(points.shape).encode())
    digest.update(np.ascontiguousarray(points).data)
    return digest.hexdigest()
