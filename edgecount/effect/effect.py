"""The effect size of two samples."""

import math
from typing import Literal

import numpy as np

from edgecount.base.arrays import Indices
from edgecount.effect.gap import gap_of, gaps_in_columns
from edgecount.effect.labelled import Labelled
from edgecount.effect.results import Effect
from edgecount.effect.separation import predict_samples, separation_of
from edgecount.graphs.graph import Graph
from edgecount.kernels.together import together
from edgecount.points.pooled import Pooled
from edgecount.statistics.ground import Ground
from edgecount.statistics.options import TestOptions
from edgecount.work import Work

# Between equal normal samples, D is 0.1 at a shift of 0.7 standard deviations and 0.3 at 1.35.
_MAGNITUDES: list[tuple[float, Literal["small", "medium", "large"]]] = [
    (0.1, "small"),
    (0.3, "medium"),
    (math.inf, "large"),
]


def effect_size(
    pooled: Pooled,
    ground: Ground,
    order: Indices,
    graph: Graph | None,
    options: TestOptions,
    work: Work,
    *,
    thorough: bool,
) -> Effect:
    """`order` lists the rows by their content."""
    clusters = pooled.grouping.cluster_of_row
    if clusters is None and pooled.grouping.has_pairs_for_strata:
        clusters = pooled.grouping.stratum_of_row
    is_x = pooled.group_of_row[order] == 0
    rows = Labelled(ground, order, is_x, None if clusters is None else clusters[order])
    tail = min(options.alpha, 0.05) / 2
    ground.scanned(order)  # found here, since that reports progress
    alone = Work(max(work.threads // 2, 1))
    prediction, in_columns = together(
        work,
        len(order),
        lambda: predict_samples(rows, graph, options.seed, alone),
        lambda: gaps_in_columns(rows, tail, alone, thorough=thorough),
    )
    separation, low = separation_of(rows, prediction)
    gap = gap_of(rows, prediction, in_columns, tail)
    n1 = int(np.count_nonzero(is_x))
    shares = n1 / len(is_x), (len(is_x) - n1) / len(is_x)
    mixing = 2 * math.prod(shares)
    return Effect(
        separation=separation,
        interval=[low, 1.0],
        henze_penrose=1 - mixing * (1 - separation),
        # The error of the best classifier is at most that of the nearest neighbour rule.
        bayes_error=[0.0, min(mixing * (1 - low), *shares)],
        magnitude=next(name for bound, name in _MAGNITUDES if separation < bound),
        gap=gap.estimate,
        gap_interval=[gap.low, gap.high],
    )
