"""How many labellings there are, by the units that each stratum has of each sample."""

import math
from collections import Counter

import numpy as np

from edgecount.base.arrays import Longs


def count_labellings(sizes: Longs) -> float:
    """Infinite if far too many to list."""
    possible = 1
    for stratum in _mixed(sizes):
        free = sum(counts := stratum.tolist())
        for size in counts:
            if min(size, free - size) > 40 or possible > 1e12:
                return math.inf
            possible *= math.comb(free, size)
            free -= size
    return possible


def least_p(sizes: Longs) -> float:
    """Samples of one size can swap names, and each such labelling ties with the observed one."""
    if math.isinf(possible := count_labellings(sizes)):
        return 0.0
    alike = Counter(sample for sample in zip(*_mixed(sizes).tolist(), strict=True) if any(sample))
    return min(math.prod(map(math.factorial, alike.values())) / possible, 1.0)


def _mixed(sizes: Longs) -> Longs:
    return np.asarray(sizes[(sizes > 0).sum(axis=1) > 1])
