"""The conditional law of a huge K-NN graph, from the neighbours of a few thousand of its rows.

With g_i the sum of pi_j - pi_i over the neighbours j of row i,

    E R1 = sum K pi_i^2 + pi_i g_i          E R2 = sum K (1 - pi_i)^2 - (1 - pi_i) g_i.

The first terms need no neighbours, and the second are small, so sampled rows estimate them well.
The null variances also need the spread of the degrees, which sampled rows cannot show. It changes
slowly with N, and is extrapolated from two small whole graphs.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from edgecount.base.arrays import Floats, Indices
from edgecount.graphs.search.index import nearest_to_rows
from edgecount.graphs.source import GraphSource
from edgecount.power.cost import SMALL_GRAPH_ROWS, rows_to_sample
from edgecount.power.results import GraphConstants
from edgecount.power.simulate.conditional import ScoreLaw, score_map, standardise
from edgecount.power.simulate.labels import x_chances
from edgecount.power.spec import split_rows
from edgecount.power.theory.constants import knn_constants
from edgecount.statistics.edge.graph_shape import graph_shape
from edgecount.statistics.edge.moments import GraphShape, NullMoments
from edgecount.statistics.options import TestOptions
from edgecount.work import Work

# The allowance is the change in power if only this share of the extrapolated trend is real.
_WEAKER_TREND = 0.7


@dataclass(frozen=True)
class SampledGraph:
    n1: int
    pi: Floats
    rows: Indices
    neighbours: Indices
    small: list[GraphSource]
    small_n1: int
    small_pi: Floats
    """For the last of the small graphs."""

    @classmethod
    def of(
        cls, source: GraphSource, log_ratio: Floats, n1: int, k: int, rng: Generator, work: Work
    ) -> Self:
        points, total = source.points, len(source.points)
        rows = rng.choice(total, rows_to_sample(total), replace=False).astype(np.int32)
        neighbours = nearest_to_rows(points, rows, k, source.distance, work)
        small = []
        for size in SMALL_GRAPH_ROWS:
            first, second = split_rows(size, n1, total - n1)
            chosen = np.r_[:first, total - second : total]
            small.append(GraphSource(points[chosen], source.distance, work))
            small[-1].neighbours(k, "exact")
        small_pi = x_chances(log_ratio[chosen], first)
        return cls(n1, x_chances(log_ratio, n1), rows, neighbours, small, first, small_pi)

    def power(self, test: TestOptions, rng: Generator) -> tuple[float, float]:
        """An estimate, and an allowance for the extrapolation."""
        k = test.graph.k_for(len(self.pi))
        first, last = (source.neighbours(k, "exact").graph(k) for source in self.small)
        near = ScoreLaw.of(last, self.small_pi, self.small_n1)
        shapes = graph_shape(first), near.moments.shape
        limits = knn_constants(self.small[0].points.shape[1], k)
        counts, noise = self._counts(k)
        permuted = test.calibration == "permutation" or (
            test.calibration == "auto" and test.permutations is not None
        )
        powers, seed = [], rng.integers(2**63)
        for trend in (1.0, _WEAKER_TREND):
            moments = NullMoments(_extrapolate(*shapes, limits, len(self.pi), trend), self.n1)
            scaling = score_map(moments)
            covariance = _deconvolve(near.covariance, scaling @ noise @ scaling.T)
            law = ScoreLaw(moments, standardise(moments, counts), covariance)
            powers.append(law.power(test, np.random.default_rng(seed), permuted=permuted))
        skewed = law.allowance(powers[0], permuted=permuted)
        return powers[0], math.hypot(powers[0] - powers[1], skewed)

    def _counts(self, k: int) -> tuple[Floats, Floats]:
        """E (R1, R2), and the covariance of that estimate from sampling the rows."""
        pi, own, total = self.pi, self.pi[self.rows], len(self.pi)
        gains = (pi[self.neighbours[:, :k]] - own[:, None]).sum(axis=1)
        terms = np.stack([own * gains, (own - 1) * gains])
        # Neighbours lean towards the mean, so pi, whose mean is known, explains much of the noise.
        centred = own - own.mean()
        slopes = (terms * centred).sum(axis=1) / max(np.sum(centred**2), 1e-20)
        terms -= np.outer(slopes, own - pi.mean())
        v = pi * (1 - pi)
        pinned = np.sum(v * v) / max(v.sum(), 1e-12)
        alone = k * (np.array([np.sum(pi * pi), np.sum((1 - pi) ** 2)]) - pinned)
        noise = np.cov(terms) * total * (total - len(own)) / len(own)
        return alone + total * terms.mean(axis=1), noise


def _extrapolate(
    first: GraphShape, last: GraphShape, limits: GraphConstants, rows: int, trend: float
) -> GraphShape:
    """Per row, each sum of squares nears its Poisson limit as a power of N."""
    reach = trend * math.log(rows / last.rows) / math.log(last.rows / first.rows)

    def follow(before: float, after: float, limit: float) -> float:
        gap_before, gap = before / first.rows - limit, after / last.rows - limit
        growth = min(max(gap / gap_before, 0.25), 1.6) if gap * gap_before > 0 else 1.0
        # In high dimension hubs keep growing, so only a gap above the limit may widen.
        return float(rows * (limit + gap * (growth if gap > 0 else min(growth, 1)) ** reach))

    pairs = limits.k + (limits.mutual_neighbours or 0)
    return replace(
        last,
        rows=rows,
        total=last.total / last.rows * rows,
        degree_squares=follow(first.degree_squares, last.degree_squares, limits.degree_variance),
        residual_squares=follow(first.residual_squares, last.residual_squares, pairs),
    )


def _deconvolve(covariance: Floats, noise: Floats) -> Floats:
    """Noise in the mean smooths the power as extra variance would, so take that variance out."""
    variances, axes = np.linalg.eigh(covariance - noise)
    return np.asarray(axes * np.maximum(variances, 0.05) @ axes.T)
