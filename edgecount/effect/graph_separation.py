"""The paper's estimate of the separation: D = 1 - between / E(between)."""

from edgecount.base.arrays import ratio
from edgecount.calibration.procedure import Labellings
from edgecount.statistics.edge.edge_test import EdgeTest, row_scores
from edgecount.statistics.edge.moments import NullMoments


def graph_separation(test: EdgeTest, labellings: Labellings) -> float:
    n1 = float(labellings.sums[0, 0, 0])
    expected = test.shape.total - float(NullMoments(test.shape, n1).mean(1, 1))
    if labellings.dependent:
        # Edges inside a subject can never cross, so fewer are expected to.
        scores = row_scores(test.shape, labellings)
        crossing = 1 - ratio(scores.deviation(1, 1), test.shape.total - scores.moments.mean(1, 1))
        expected *= labellings.null_mean(crossing).item()
    if expected <= 1e-9:
        return 0.0
    return min(max(1 - test.edges(labellings).between / expected, 0.0), 1.0)
