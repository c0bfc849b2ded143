"""The limiting mean and variances of a count T of edges between the samples.

Given the points, a row is an x with probability pi; v = pi (1 - pi), and E averages over the pooled
density. T has m v edges per row on average, where m is the mean out-degree (undirected edges
count both ways). Then

    T / N   -> m E v                                                  (Proposition 2.1)
    kappa^2  = E v (m^2 (1 - 2 pi)^2 + V u^2) + w E v^2               (3.9)
    tau^2    = m^2 E v^2                                              (3.19)

with u = pi and w = K + M for `directed`; u = 1 - 2 pi and w = 4 (K + M) for `original`, or 4 k on
k trees. Fixed sizes take away the part of kappa^2 + tau^2 that the two Poisson sizes explain:

    m^2 ((E v (1 - pi))^2 / p + (E v pi)^2 / q),                      which gives (A.54) if f = g.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edgecount.power.results import GraphConstants
from edgecount.power.theory.overlap import Overlap


@dataclass(frozen=True)
class CountLaw:
    mean: float
    kappa2: float
    tau2: float
    fixed_sigma2: float

    @classmethod
    def of(cls, graph: GraphConstants, overlap: Overlap, *, directed: bool) -> Self:
        pi, p, average = overlap.pi, overlap.p, overlap.mean
        v, m = pi * (1 - pi), out_degree(graph, directed=directed)
        u = pi if directed else 1 - 2 * pi
        w = (graph.k + (graph.mutual_neighbours or 0)) * (1 if directed else 4)
        linear = (m * (1 - 2 * pi)) ** 2 + graph.degree_variance * u**2
        kappa2, tau2 = average(v * linear + w * v**2), m**2 * average(v**2)
        explained = m**2 * (average(v * (1 - pi)) ** 2 / p + average(v * pi) ** 2 / (1 - p))
        mean = m * p * (1 - p) * (1 - overlap.separation)
        return cls(mean, kappa2, tau2, max(kappa2 + tau2 - explained, 0.0))

    @classmethod
    def null(cls, graph: GraphConstants, p: float, *, directed: bool) -> Self:
        return cls.of(graph, Overlap(p, np.array([p]), np.ones(1)), directed=directed)

    def sigma2(self, *, fixed: bool) -> float:
        return self.fixed_sigma2 if fixed else self.kappa2 + self.tau2


def out_degree(graph: GraphConstants, *, directed: bool) -> int:
    return graph.k if directed else 2 * graph.k
