"""Constants of the K-NN graph and of spanning trees on a uniform Poisson process.

For K-NN they are integrals over the overlap of two balls, which hold in any dimension. A simulated
torus would need exponentially many points to be flat in high dimension.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import betainc, gammaln

from edgecount.base.arrays import Floats
from edgecount.graphs.algorithms.spanning_trees import spanning_trees
from edgecount.kernels.jit import kernel
from edgecount.power.results import GraphConstants
from edgecount.work import Work

# The integrals cost K^2. Past this K they are proportional to K within a few percent.
LARGEST_INTEGRATED_K = 100
_NODES = 24
_SPHERE_ROWS = 4000


@lru_cache(maxsize=256)
def knn_constants(dimension: int, k: int) -> GraphConstants:
    reached = min(k, LARGEST_INTEGRATED_K)
    variance = _in_degree_variance(dimension, reached) * k / reached
    mutual = _mutual_neighbours(dimension, reached) * k / reached
    return GraphConstants("knn", k, variance, mutual, neighbour_squares(dimension, k))


@lru_cache(maxsize=256)
def tree_constants(dimension: int, k: int) -> GraphConstants:
    """Simulated on a sphere, which has no edge. Past dimension 64 nothing changes any more."""
    points = np.random.default_rng(0).standard_normal((_SPHERE_ROWS, min(dimension, 64) + 1))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    graph = spanning_trees(points, k, "euclidean", "exact", Work())
    degrees = np.diff(graph.start) + np.bincount(graph.target, minlength=len(graph.counts))
    return GraphConstants("mst", k, float(degrees.var()), None, None)


def neighbour_squares(dimension: int, k: int) -> float:
    """C_{K,2} = V_d^(-2/d) sum over j < K of Gamma(j + 1 + 2/d) / j!, the paper's (B.11)."""
    log_ball = dimension / 2 * math.log(math.pi) - math.lgamma(dimension / 2 + 1)
    ranks = np.arange(1, k + 1)
    terms = gammaln(ranks + 2 / dimension) - gammaln(ranks) - 2 / dimension * log_ball
    return float(np.exp(terms).sum())


def _cap(cosine: Floats, dimension: int) -> Floats:
    """The share of a unit ball that lies beyond a plane at this signed distance from its centre."""
    smaller: Floats = betainc((dimension + 1) / 2, 0.5, np.clip(1 - cosine**2, 0, 1)) / 2
    return np.where(cosine >= 0, smaller, 1 - smaller)


def _mutual_neighbours(dimension: int, k: int) -> float:
    """Two points are mutual if the ball around each, through the other, holds fewer than K."""
    shared = 2 * float(_cap(np.array(0.5), dimension))
    return _both_sparse(1.0, shared, k, k)[0]


def _in_degree_variance(dimension: int, k: int) -> float:
    """V = K + the integral over x and y of Cov(x points to 0, y points to 0).

    The balls around x and y through 0 have volumes v and t v, with t < 1. The integral over v is
    exact. Gauss's rule covers t and the angle at 0, split where one point enters the other's ball.
    """
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    nodes, weights = (nodes + 1) / 2, weights / 2
    total = 0.0
    # In dimension 1 the ball around y takes in x from t = 1/2 on.
    split = 0.5**dimension if dimension < 6 else 0.5
    for low, high in ((0.0, split), (split, 1.0)):
        for volume, weight in zip(low + (high - low) * nodes, (high - low) * weights, strict=True):
            total += weight * _mean_covariance(dimension, k, volume, nodes, weights)
    return k + 2 * float(total)


def _mean_covariance(dimension: int, k: int, volume: float, nodes: Floats, rule: Floats) -> float:
    """The covariance, integrated over v and averaged over the angle."""
    radius = volume ** (1 / dimension)
    if dimension == 1:
        cosines, weights = np.array([-1.0, 1.0]), np.array([0.5, 0.5])
    else:
        # Beyond `reach` of a right angle the density sin^(d-2) is negligible.
        reach = min(math.pi / 2, 6 / math.sqrt(dimension))
        breaks = [0, math.acos(min(1 / (2 * radius), 1)), math.acos(radius / 2), math.pi]
        ends = np.clip(breaks, math.pi / 2 - reach, math.pi / 2 + reach)
        angles = (ends[:-1, None] + np.diff(ends)[:, None] * nodes).ravel()
        weights = np.outer(np.diff(ends), rule).ravel() * np.sin(angles) ** (dimension - 2)
        cosines = np.cos(angles)
    gaps = np.sqrt(1 + radius**2 - 2 * radius * cosines)
    shared = _cap((1 - radius * cosines) / gaps, dimension)
    shared += volume * _cap((radius - cosines) / gaps, dimension)
    joint = _joint_chances(volume, shared, k - (gaps < 1), k - (gaps < radius))
    return float(joint @ weights / weights.sum()) - _both_sparse(volume, 0.0, k, k)[1]


@kernel
def _joint_chances(volume: float, shared: Floats, rooms1: Floats, rooms2: Floats) -> Floats:
    chances = np.empty(len(shared))
    for node in range(len(shared)):
        chances[node] = _both_sparse(volume, shared[node], rooms1[node], rooms2[node])[1]
    return chances


@kernel
def _both_sparse(volume: float, shared: float, room1: int, room2: int) -> tuple[float, float]:
    """The integrals over v of P and of v P, where P is the chance that balls of volumes v and
    `volume` v, which overlap in `shared` v, hold fewer than `room1` and `room2` points.

    As v grows, points enter the first ball only, the second only, or both: a walk on the two
    counts. `visits` is the chance of reaching a state; `steps` weights that by the steps taken.
    """
    union = 1 + volume - shared
    first, second, both = (1 - shared) / union, (volume - shared) / union, shared / union
    visits, steps = np.zeros((room1 + 1, room2 + 1)), np.zeros((room1 + 1, room2 + 1))
    for i in range(1, room1 + 1):
        for j in range(1, room2 + 1):
            visits[i, j] = first * visits[i - 1, j] + second * visits[i, j - 1]
            visits[i, j] += both * visits[i - 1, j - 1] + (i == 1 and j == 1)
            steps[i, j] = first * steps[i - 1, j] + second * steps[i, j - 1]
            steps[i, j] += both * steps[i - 1, j - 1] + visits[i, j]
    return visits.sum() / union, steps.sum() / union**2
