"""The effect size D = 1 - between / E(between), which estimates 1 - integral fg / (pf + qg)."""

import math
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from edgecount.base.arrays import Flags, Floats, Indices, ratio
from edgecount.calibration.procedure import Labellings
from edgecount.design.rows.units import Units
from edgecount.effect.results import Effect
from edgecount.graphs.graph import Graph
from edgecount.graphs.sums import adjacent_sums
from edgecount.statistics.edge.edge_test import EdgeTest, row_scores
from edgecount.statistics.edge.moments import NullMoments

# Between equal normal samples, D is 0.1 at a shift of 0.7 standard deviations and 0.3 at 1.35.
_MAGNITUDES: list[tuple[float, Literal["small", "medium", "large"]]] = [
    (0.1, "small"),
    (0.3, "medium"),
    (math.inf, "large"),
]


def effect_size(test: EdgeTest, labellings: Labellings, is_x: Flags, units: Units | None) -> Effect:
    n1 = float(labellings.sums[0, 0, 0])
    expected = test.shape.total - float(NullMoments(test.shape, n1).mean(1, 1))
    if labellings.dependent:
        # Edges inside a subject can never cross, so fewer are expected to.
        scores = row_scores(test.shape, labellings)
        crossing = 1 - ratio(scores.deviation(1, 1), test.shape.total - scores.moments.mean(1, 1))
        expected *= labellings.null_mean(crossing).item()
    if expected > 1e-9:
        estimate = 1 - test.edges(labellings).between / expected
        unit_of_row = None if units is None else units.unit_of_row
        if len(test.order) < len(is_x):  # a matching of odd size leaves one row out
            kept = np.sort(test.order)
            is_x, unit_of_row = is_x[kept], None if unit_of_row is None else unit_of_row[kept]
        variance, pieces = _between_variance(test, n1, is_x, unit_of_row, 1 - _clip(estimate))
        margin = float(stdtrit(max(pieces - 2, 1), 0.975)) * math.sqrt(variance) / expected
    else:
        estimate, margin = 0.0, 1.0
    separation = _clip(estimate)
    mixing = 2 * n1 * (test.shape.rows - n1) / test.shape.rows**2 * (1 - separation)
    divergence = max(1 - 2 * mixing, 0.0)
    return Effect(
        separation=separation,
        interval=[_clip(estimate - margin), _clip(separation + margin)],
        henze_penrose=1 - mixing,
        bayes_error=[(1 - math.sqrt(divergence)) / 2, (1 - divergence) / 2],
        magnitude=next(name for bound, name in _MAGNITUDES if separation < bound),
    )


def _clip(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _between_variance(
    test: EdgeTest, n1: float, is_x: Flags, unit_of_row: Indices | None, overlap: float
) -> tuple[float, int]:
    """Var(between) over fresh samples, and the number of independent pieces behind it.

    Summing the rows' squared influences counts the edge-level noise twice, as a jackknife does,
    so it is taken off once. The degrees' share is scaled from its exact null value. One edge's
    worth of variance keeps the interval open when no edge crosses.
    """
    graph, moments = test.graph, NullMoments(test.shape, n1)
    x_rows = np.bincount(graph.node_of_row[is_x], minlength=len(graph.counts)).astype(np.float64)
    rows = np.stack([graph.counts - x_rows, x_rows])
    influence = _influence(graph, rows)
    if unit_of_row is None:
        squares, pieces = float(np.sum(rows * influence**2)), len(is_x)
    else:
        totals = np.bincount(unit_of_row, influence[is_x.astype(int), graph.node_of_row])
        squares, pieces = float(np.sum(totals**2)), len(totals)
    edge_noise = overlap * 4 * float(moments.weighted_variance)
    degree_noise = overlap * float(moments.variance(1, 1)) - edge_noise
    return max(squares - edge_noise, squares / 2, edge_noise) + degree_noise + 1, pieces


def _influence(graph: Graph, rows: Floats) -> Floats:
    """What one more y row (first) or x row (second) at each node would add to `between`.

    A row brings its own crossing edges, and displaces about half as many among its neighbours.
    """
    towards = np.stack([adjacent_sums(graph, side) + graph.inner * side for side in rows])
    degree = towards.sum(axis=0) - graph.inner
    sizes = rows.sum(axis=1, keepdims=True)
    surplus = towards[::-1] - degree * sizes[::-1] / (sizes.sum() - 1)
    totals = np.sum(rows * surplus, axis=0)
    around = adjacent_sums(graph, totals) + graph.inner * (totals - surplus)
    influence = surplus - ratio(around, degree) / 2
    return np.asarray(influence - np.sum(rows * influence, axis=1, keepdims=True) / sizes)
