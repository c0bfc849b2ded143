"""The rough laws of the parts, as surprises: -log p. Unlike exact tails, they never underflow."""

import math

import numpy as np

from edgecount.base.arrays import Floats
from edgecount.kernels.jit import inlined, kernel

_FAR_TAIL = 30.0


def chi_squared(share: Floats, freedom: float) -> Floats:
    """Of a chi-squared over its degrees of freedom, by the signed root of the deviance."""
    return _chi_squared(share.ravel(), float(freedom)).reshape(share.shape)


def largest_square(squares: Floats, count: float) -> Floats:
    """Of the largest of so many squared normal scores: Bonferroni's bound, bent to stay below 1."""
    return _largest_square(squares.ravel(), float(count)).reshape(squares.shape)


@kernel
def _chi_squared(shares: Floats, freedom: float) -> Floats:
    surprise, bias = np.empty(len(shares)), math.sqrt(2 / freedom) / 3
    for i in range(len(shares)):
        share = max(shares[i], 1e-6)
        root = math.sqrt(freedom * abs(share - 1 - math.log(share)))
        surprise[i] = _normal(math.copysign(root, share - 1) + bias)
    return surprise


@kernel
def _largest_square(squares: Floats, count: float) -> Floats:
    surprise = np.empty(len(squares))
    for i in range(len(squares)):
        z = math.sqrt(squares[i])
        if count == 1 or z > _FAR_TAIL:
            surprise[i] = _normal(z) - math.log(2 * count)
        else:
            surprise[i] = math.log(1 + 1 / (count * math.erfc(z * math.sqrt(0.5))))
    return surprise


@inlined
def _normal(z: float) -> float:
    """Of the upper tail. Far out, by Mills' ratio."""
    if z <= _FAR_TAIL:
        return -math.log(math.erfc(z * math.sqrt(0.5)) / 2)
    w = 1 / (z * z)
    return z * z / 2 + math.log(z * math.sqrt(2 * math.pi) / (1 - w * (1 - 3 * w * (1 - 5 * w))))
