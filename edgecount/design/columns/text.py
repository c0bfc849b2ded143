"""Free text as numbers: its length, and its character n-grams hashed to a few coordinates."""

import numpy as np
from numpy.typing import NDArray

from edgecount.base.arrays import Floats, Longs
from edgecount.kernels.hashing import scramble
from edgecount.kernels.jit import kernel, signed

COORDINATES = 12
_LONGEST_GRAM = 3
_READ_CHARACTERS = 1000
"""Of each text. The mix of n-grams has settled long before."""


def text_features(labels: tuple[str, ...]) -> Floats:
    """For each label: its length, then the mean random sign of its n-grams on each coordinate."""
    lengths = np.fromiter(map(len, labels), np.int64, len(labels))
    joined = "".join(label[:_READ_CHARACTERS] for label in labels)
    characters = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32)
    ends = np.cumsum(np.minimum(lengths, _READ_CHARACTERS))
    return np.column_stack([lengths, _mean_signs(characters, ends)])


@kernel
def _mean_signs(characters: NDArray[np.uint32], ends: Longs) -> Floats:
    means, begin = np.zeros((len(ends), COORDINATES)), 0
    for label, end in enumerate(ends):
        grams = 0
        for first in range(begin, end):
            gram = 0
            for place in range(first, min(first + _LONGEST_GRAM, end)):
                gram = gram << 21 | signed(characters[place])
                signs, grams = scramble(gram), grams + 1
                for coordinate in range(COORDINATES):
                    means[label, coordinate] += 2 * (signs >> coordinate & 1) - 1
        means[label] /= max(grams, 1)
        begin = end
    return means
