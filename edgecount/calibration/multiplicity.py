"""Corrections for making several tests at once."""

import numpy as np

from edgecount.base.arrays import Floats


def holm(p_values: Floats, share: float = 1.0) -> Floats:
    """Holm's step-down adjustment, for a family that may spend this share of alpha.

    Rejecting those below alpha holds the family-wise error. Values above 1 are kept, so that they
    still rank.
    """
    ascending = np.argsort(p_values, stable=True)
    adjusted = np.empty_like(p_values)
    stepped = p_values[ascending] * np.arange(len(p_values), 0, -1) / share
    adjusted[ascending] = np.maximum.accumulate(stepped)
    return adjusted
