"""The null law of the chosen statistic as a histogram, for plots."""

import numpy as np

from edgecount.calibration.p_value import Decision
from edgecount.calibration.results import NullDistribution

_BINS = 30
_UNSEEN = 1e-4
"""The probability in each tail that the histogram may leave out."""


def null_distribution(decision: Decision) -> NullDistribution:
    procedure, labellings = decision.procedure, decision.labellings
    evidence = procedure.evidence(labellings)
    if labellings.chances is None:
        grid = np.sinh(np.linspace(-3, 10, 326))
        chances = -np.diff(procedure.tail(grid, labellings).ravel(), append=0)
        inside = grid[(np.cumsum(chances) > _UNSEEN) & (np.cumsum(chances) < 1 - _UNSEEN)]
        low, high = inside[[0, -1]] if len(inside) > 1 else (0, 1)
        edges = np.linspace(low, high, _BINS + 1)
        probabilities = -np.diff(procedure.tail(edges, labellings).ravel())
    else:
        first = int(decision.permutations != len(evidence))
        values, chances = evidence[first:], labellings.chances[first:]
        seen = chances >= _UNSEEN * chances.max()
        probabilities, edges = np.histogram(
            values[seen].round(9), _BINS, weights=chances[seen] / chances.sum()
        )
    return NullDistribution(edges.tolist(), probabilities.tolist(), float(evidence[0]))
