"""How far each batch lies from the others, given how much batches vary.

A set's share p in a batch of n rows is taken as a = asin(sqrt(p)), whose sampling variance is
1 / (4 n) whatever p is. Batches vary by tau^2 beyond that, which is estimated as in a
random-effects meta-analysis (DerSimonian and Laird, 1986). Each batch is measured against all the
others, so the rank of its score is a valid p-value if batches are exchangeable.
"""

from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Longs, ratio
from edgecount.monitor.reference.sets import Sets

_LARGEST_WEIGHT = 2
"""Times the median size. Smaller batches cannot show how little larger ones would vary."""
_SIZE_STEP = 0.1
"""On the log scale, the fall in a batch's size that counts as one standard deviation."""
_USUAL_Z, _USUAL_SHARE = 2.5, 0.9
"""A subject whose z is often beyond this, as that of delays is in bad weather, is scaled to it."""
_MATERIAL = 0.025


@dataclass(frozen=True)
class Scores:
    """Batches are in lines."""

    strength: Floats
    """By set: its z score, without the sign and on the scale of its subject."""
    evidence: Floats
    """By subject; then for the batch's size, and for all sets together."""
    material: Floats
    """The overall score, without the sets whose share moved by only a few rows in a hundred."""

    @property
    def overall(self) -> Floats:
        return np.asarray(self.evidence.max(axis=1))


def score(shares: Floats, sizes: Longs, eras: Longs, sets: Sets) -> Scores:
    """Batches of one era share their centre. All eras share their variation."""
    z = standard_scores(np.arcsin(np.sqrt(shares)), sizes, eras)
    strength = np.abs(z) * (~sets.only_more | (z > 0))
    evidence = np.column_stack(
        [np.maximum.reduceat(strength, sets.starts, axis=1), _smallness(sizes, eras), _together(z)]
    )
    usual = np.quantile(evidence, _USUAL_SHARE, axis=0, method="lower")
    if (crowd := np.flatnonzero(sets.crowded)).size:
        usual[crowd] = usual[crowd].clip(np.median(evidence[:, crowd].max(axis=1)))
    scale = np.maximum(usual / _USUAL_Z, 1)
    strength /= scale[:-2].repeat(np.diff(sets.starts, append=z.shape[1]))
    evidence /= scale
    moved = np.abs(shares - shares[eras == eras[-1]].mean(axis=0)) >= _MATERIAL
    material = np.maximum((strength * moved).max(axis=1), evidence[:, -2:].max(axis=1))
    return Scores(strength, evidence, material)


def standard_scores(values: Floats, sizes: Longs, eras: Longs) -> Floats:
    """Each batch against the others. One that is alone in its era gets 0."""
    weights = np.clip(sizes, 1, _LARGEST_WEIGHT * max(np.median(sizes), 1))[:, None]
    same = eras[:, None] == np.unique(eras)
    totals, squares = (same.T @ weights**power for power in (1, 2))
    residuals = values - same @ ((same * weights).T @ values / totals)
    others, other_squares = same @ totals - weights, same @ squares - weights**2
    gaps = residuals * ratio(others + weights, others)
    spread = weights * residuals**2
    without_own = spread.sum(axis=0) - weights * residuals * gaps
    own_era = same @ (totals - squares / totals) - (others - ratio(other_squares, others))
    per_variance = np.sum(totals - squares / totals) - own_era
    freedom = len(values) - len(totals) - 1
    between = ratio((without_own - freedom / 4).clip(0), per_variance.round(6))
    variance = (
        between * (1 + ratio(other_squares, others**2)) + (1 / weights + ratio(1.0, others)) / 4
    )
    return np.asarray(gaps / np.sqrt(variance))


def _smallness(sizes: Longs, eras: Longs) -> Floats:
    logs = np.log(sizes + 1.0)
    usual = np.empty(len(sizes))
    for era in np.unique(eras):
        usual[eras == era] = np.median(logs[eras == era])
    return np.asarray((usual - logs).clip(0) / np.sqrt(_SIZE_STEP**2 + np.exp(-usual)))


def _together(z: Floats) -> Floats:
    """Many sets that each move a little, as when an embedding shifts."""
    energy = np.log(np.mean(np.minimum(z**2, 9), axis=1) + 0.01)
    centre = np.median(energy)
    spread = 1.4826 * np.median(np.abs(energy - centre))
    return np.asarray((energy - centre).clip(0) / np.hypot(spread, np.sqrt(2 / z.shape[1])))
