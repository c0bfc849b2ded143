"""Working memory for vector code, and fetching rows ahead of their use."""

from ctypes import addressof, c_char
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from edgecount.kernels.jit import inlined
from edgecount.kernels.simd import prefetch

_CACHE_LINE = 64


def aligned(kind: DTypeLike, **sizes: int) -> dict[str, NDArray[Any]]:
    """Flat arrays of whole vectors, cut from one block that begins on a cache line.

    A vector that straddles two lines costs twice as much.
    """
    item = np.dtype(kind).itemsize
    memory = np.empty(sum(sizes.values()) + _CACHE_LINE // item, kind)
    offset, arrays = -addressof(c_char.from_buffer(memory.data)) % _CACHE_LINE // item, {}
    for name, size in sizes.items():
        arrays[name] = memory[offset : offset + size]
        offset += size
    return arrays


@inlined
def prefetch_row(matrix: NDArray[Any], row: int) -> None:
    width, step = matrix.shape[1], _CACHE_LINE // matrix.itemsize
    for column in range(0, width, step):
        prefetch(matrix, row * width + column)
