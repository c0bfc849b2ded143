"""The power of an edge-count test given the pooled points (the paper's Remark 3.2).

Row i is an x with probability pi_i. With v = pi (1 - pi), c1 = W pi, c2 = -W (1 - pi) and sums over
pairs i < j, the counts (R1, R2) are nearly normal, with

    E R1        = sum W pi_i pi_j - sum W v_i v_j / sum v          (R2: 1 - pi in the first term)
    Cov(Ra, Rb) = sum c_a c_b v - (sum c_a v)(sum c_b v) / sum v + sum W^2 v_i v_j

The terms divided by sum v hold the sample sizes fixed.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from edgecount.base.arrays import Floats, ratio
from edgecount.graphs.graph import Graph
from edgecount.graphs.sums import neighbour_sums, squared_weight_sum
from edgecount.power.cost import weighted_skewness
from edgecount.statistics.edge.formulas import Scores
from edgecount.statistics.edge.graph_shape import null_moments
from edgecount.statistics.edge.moments import NullMoments
from edgecount.statistics.options import TestOptions

NODES = 2048


def _sunflower(count: int) -> Floats:
    """Points that fill the standard normal plane evenly: a golden-angle spiral."""
    radii = np.sqrt(-2 * np.log1p(-(np.arange(count) + 0.5) / count))
    angles = np.arange(count) * math.pi * (3 - math.sqrt(5))
    return np.stack([radii * np.cos(angles), radii * np.sin(angles)])


_PLANE = _sunflower(NODES)


@dataclass(frozen=True)
class ScoreLaw:
    """The normal law of the standardised counts (Zw, Zd), given the points."""

    moments: NullMoments
    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, graph: Graph, pi_of_row: Floats, n1: int) -> Self:
        """For a graph whose rows are all distinct."""
        moments = null_moments(graph, n1)
        pi = np.empty_like(pi_of_row)
        pi[graph.node_of_row] = pi_of_row
        v = pi * (1 - pi)
        degree = moments.shape.excess_degree + 2 * moments.shape.total / len(pi)
        c1 = neighbour_sums(graph, pi)
        c2 = c1 - degree
        spread = max(float(v.sum()), 1e-12)
        pinned = _dot(v, neighbour_sums(graph, v)) / spread
        counts = np.array([_dot(pi, c1) - pinned, _dot(pi - 1, c2) - pinned]) / 2
        centred = np.stack([c - _dot(c, v) / spread for c in (c1, c2)])
        covariance = np.einsum("ai,bi->ab", centred * v, centred) + squared_weight_sum(graph, v)
        scaling = score_map(moments)
        return cls(moments, standardise(moments, counts), scaling @ covariance @ scaling.T)

    def power(self, test: TestOptions, rng: Generator, *, permuted: bool) -> float:
        """The law's mass in the rejection region, on the spiral turned by a random angle."""
        variances, axes = np.linalg.eigh(self.covariance)
        angle = rng.uniform(0, 2 * math.pi)
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        nodes = self.mean[:, None] + (axes * np.sqrt(np.maximum(variances, 0))) @ turn @ _PLANE
        statistic = test.statistic_kind.edge
        assert statistic is not None
        p_values = statistic.asymptotic_p(Scores(self.moments, nodes[0], nodes[1]))
        return float(np.mean(p_values <= (_random_levels(test, rng) if permuted else test.alpha)))

    def allowance(self, power: float, *, permuted: bool) -> float:
        """How far skewness may move this power: the first Edgeworth term, phi(z) s (z^2 - 1) / 6.

        Permuting moves the critical value as well, by about twice as much.
        """
        shape, n1 = self.moments.shape, int(self.moments.n1)
        p, cubes = n1 / shape.rows, _dot(shape.excess_degree**2, shape.excess_degree)
        hubs = (1 - 2 * p) / math.sqrt(p * (1 - p)) * float(ratio(cubes, shape.degree_squares**1.5))
        skewness = math.hypot(
            hubs, weighted_skewness(shape.total / shape.rows, n1, shape.rows - n1)
        )
        z = float(ndtri(min(max(power, 1e-9), 1 - 1e-9)))
        density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        return density * skewness * (max(z * z - 1, 1) + 2 * permuted) / 6


def standardise(moments: NullMoments, counts: Floats) -> Floats:
    """(R1, R2) as (Zw, Zd)."""
    scores = Scores.from_counts(moments, counts[0], counts[1])
    return np.array([scores.weighted, scores.difference])


def score_map(moments: NullMoments) -> Floats:
    """The matrix that turns changes of (R1, R2) into changes of (Zw, Zd)."""
    null = np.array([moments.mean(1, 0), moments.mean(0, 1)])
    return standardise(moments, null[:, None] + np.eye(2))


def _random_levels(test: TestOptions, rng: Generator) -> Floats:
    """A permutation test rejects if the tail chance is below the m-th smallest of B uniforms."""
    rank = math.floor(test.alpha * (test.relabellings + 1) + 1e-9)
    return rng.beta(rank, test.relabellings + 1 - rank, NODES)


def _dot(left: Floats, right: Floats) -> float:
    """Not through BLAS, whose sums depend on its thread count."""
    return float(np.einsum("i,i->", left, right))
