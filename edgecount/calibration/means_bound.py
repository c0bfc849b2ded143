"""A rigorous bound on the permutation p-value of a difference of means.

Let the N rows v be centred and whitened, so that sum v v' = I in d columns, and let S be their sum
over the x rows. If each row were an x independently, with chance p = n1 / N, then S would be
sub-Gaussian with variance s = (1 - 2p) / (2 log((1 - p) / p)) (Kearns and Saul), and so

    P(|S|^2 / s >= t) <= (t / d)^(d / 2) exp(-(t - d) / 2)    for t > d.

Relabelling is that law given n1 x rows, so its tail is at most this over the chance of n1.
"""

import math

import numpy as np

from edgecount.base.arrays import Floats

_RIDGE = 1e-6
"""It only shortens S, and allows for columns that others determine."""


def means_bound(gram: Floats, x_totals: Floats, n1: int, rows: int) -> float:
    """From the centred columns' products with each other, and their sums over the x rows."""
    width, share, units = len(gram), n1 / rows, np.sqrt(np.diag(gram))
    correlation, totals = gram / np.outer(units, units), x_totals / units
    length = totals @ np.linalg.solve(correlation + _RIDGE * np.eye(width), totals)
    tilt = 1 - 2 * share
    # Rounding hides the last bits, which a matrix product may change.
    t = math.floor(100 * length / (tilt / math.atanh(tilt) / 4 if tilt else 0.25)) / 100
    if t <= width:
        return 1.0
    ways = math.lgamma(rows + 1) - math.lgamma(n1 + 1) - math.lgamma(rows - n1 + 1)
    log_chance = ways + n1 * math.log(share) + (rows - n1) * math.log1p(-share)
    return math.exp(min(width / 2 * math.log(t / width) - (t - width) / 2 - log_chance, 0))
