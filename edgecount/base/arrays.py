"""Array types, and two small operations on them, that all folders share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.int32]
Longs = NDArray[np.int64]
Words = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Numbers = Floats | float


def ratio(top: Numbers | Longs, bottom: Numbers | Longs) -> Floats:
    """top / bottom, and 0 where bottom is 0: a direction with no variance holds no evidence."""
    return np.asarray(top / np.where(np.asarray(bottom) > 0, bottom, np.inf))


def read_only(points: Floats) -> Floats:
    """One array type for the caller's data, writable or not, so that kernels compile once."""
    view = np.ascontiguousarray(points, dtype=np.float64).view()
    view.flags.writeable = False
    return view
