"""Ranks, with ties averaged."""

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.kernels.jit import kernel


def centred_ranks(values: Floats) -> Floats:
    """Ranks minus their mean. Tied values share the average of their ranks."""
    return midranks(values, np.argsort(values))


@kernel
def midranks(values: Floats, order: Longs) -> Floats:
    size = len(values)
    ranks = np.empty(size)
    begin = 0
    for end in range(1, size + 1):
        if end == size or values[order[end]] != values[order[begin]]:
            for position in range(begin, end):
                ranks[order[position]] = (begin + end - size) / 2
            begin = end
    return ranks
