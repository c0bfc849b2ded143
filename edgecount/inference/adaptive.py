"""The default test: several parts, each sharp for one kind of difference, calibrated together."""

import numpy as np
from scipy.special import log_ndtr, logsumexp

from edgecount.arrays import Floats, Words
from edgecount.graph_source import GraphSource
from edgecount.inference.edge_test import EdgeTest, null_scores
from edgecount.inference.moments import graph_shape
from edgecount.inference.procedure import Labellings
from edgecount.options import TestOptions
from edgecount.results import Adaptive, Part, Statistic
from edgecount.work import Work


class AdaptiveTest(EdgeTest):
    def __init__(self, source: GraphSource, options: TestOptions, work: Work) -> None:
        super().__init__(source.graph(options), options.kind, "max", work)
        k = options.k_for(self.shape.rows)
        self.scales = [k, *([max(k // 4, 1)] if k > 1 else [])]
        smaller = [source.graph(options, j) for j in self.scales[1:]]
        self.graphs = [(self.graph, self.shape)] + [(g, graph_shape(g, work)) for g in smaller]

    def measure(self, bits: Words) -> Floats:
        return np.stack(self.layout.edge_sums(bits, self.graphs))

    def _parts(self, labellings: Labellings) -> Floats:
        parts = []
        for number, (_, shape) in enumerate(self.graphs):
            scores = null_scores(shape, labellings, number)
            parts += [log_ndtr(-scores.weighted), log_ndtr(-abs(scores.difference)) + np.log(2)]
        return np.asarray(-np.mean(parts, axis=1))

    def evidence(self, labellings: Labellings) -> Floats:
        return np.asarray(logsumexp(self._parts(labellings), axis=0))

    def prefers_formula(self, n1: int, alpha: float, relabellings: int) -> bool:
        return False

    def statistics(self, labellings: Labellings, p_value: float) -> dict[str, Statistic]:
        own = Statistic(float(self.evidence(labellings)[0]), None, None, None, p_value)
        return {"adaptive": own, **super().statistics(labellings, p_value)}

    def account(self, labellings: Labellings) -> Adaptive:
        evidence = self._parts(labellings)
        p = iter(map(labellings.p_value, evidence))
        parts = [
            part
            for k in self.scales
            for part in (
                Part("weighted", k, "local", next(p)),
                Part("difference", k, "spread", next(p)),
            )
        ]
        return Adaptive(parts[int(np.argmax(evidence[:, 0]))], parts)
