"""Array types, and small operations on them, that all folders share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Points = NDArray[Any]
"""Floats, or singles for large float32 data whose graph is approximate anyway."""
Indices = NDArray[np.int32]
Longs = NDArray[np.int64]
Words = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Numbers = Floats | float


def ratio(top: Numbers | Longs, bottom: Numbers | Longs) -> Floats:
    """top / bottom, and 0 where bottom is 0: a direction with no variance holds no evidence."""
    if isinstance(bottom, float):
        return np.asarray(top / (bottom if bottom > 0 else np.inf))
    return np.asarray(top / np.where(np.asarray(bottom) > 0, bottom, np.inf))


def offsets(sizes: Indices | Longs) -> Longs:
    """Where each of some consecutive runs begins, and where the last one ends."""
    start = np.zeros(len(sizes) + 1, np.int64)
    start[1:] = sizes
    return start.cumsum(out=start)


def read_only(points: Points) -> Floats:
    """One array type for the caller's data, writable or not, so that kernels compile once."""
    return frozen(np.asarray(points, np.float64))


def frozen(points: Points) -> Points:
    """The same, but float32 stays as it is."""
    kind = np.float32 if points.dtype == np.float32 else np.float64
    view = np.ascontiguousarray(points, kind).view()
    view.flags.writeable = False
    return view
