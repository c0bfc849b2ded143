"""How many labellings there are, by the units that each stratum has of each sample."""

import math
from collections import Counter

import numpy as np

from edgecount.base.arrays import Longs


def count_labellings(sizes: Longs) -> float:
    """Infinite if far too many to list."""
    possible = 1
    for stratum in sizes[np.count_nonzero(sizes, axis=1) > 1]:
        free = int(stratum.sum())
        for size in map(int, stratum):
            if min(size, free - size) > 40 or possible > 1e12:
                return math.inf
            possible *= math.comb(free, size)
            free -= size
    return possible


def least_p(sizes: Longs) -> float:
    """Samples of one size can swap names, and each such labelling ties with the observed one."""
    mixed = sizes[np.count_nonzero(sizes, axis=1) > 1]
    alike = Counter(sample.tobytes() for sample in mixed.T if sample.any())
    return min(math.prod(map(math.factorial, alike.values())) / count_labellings(sizes), 1.0)
