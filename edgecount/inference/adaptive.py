"""The default test: several parts, each sharp for one kind of difference, calibrated together.

Each part is turned into a rough p-value by a normal or chi-squared law. The statistic is
log(sum of weight / p), which follows the smallest p but gains from a second small one. It is
compared with its own values under relabelling, so the rough laws affect the power only.
"""

from itertools import compress, zip_longest
from typing import Literal, NamedTuple

import numpy as np

from edgecount.arrays import Floats, Words
from edgecount.graph_source import GraphSource
from edgecount.inference.column_sums import sum_columns
from edgecount.inference.edge_test import EdgeTest, null_scores
from edgecount.inference.features import SINGLES, features_of
from edgecount.inference.moments import GraphShape, graph_shape
from edgecount.inference.pools import (
    Largest,
    Total,
    Whitened,
    chi_squared,
    column_moments,
    standard_scores,
)
from edgecount.inference.procedure import TIE, Labellings
from edgecount.inference.recipe import sample_of
from edgecount.inference.statistics import ratio
from edgecount.options import TestOptions
from edgecount.results import Adaptive, Part, Statistic
from edgecount.work import Work


class Ingredient(NamedTuple):
    name: str
    sees: Literal["shift", "spread", "correlation", "shape", "local"]
    weight: float
    """Fitted by simulation. Parts that nothing else backs up get the most."""


INGREDIENTS = (
    Ingredient("weighted", "local", 2),
    Ingredient("weighted", "local", 8),
    Ingredient("difference", "spread", 2.5),
    Ingredient("spacing", "spread", 1.5),
    Ingredient("clumping", "local", 0.7),
    Ingredient("radius", "spread", 0.6),
    Ingredient("means", "shift", 3.3),
    Ingredient("column_mean", "shift", 0.5),
    Ingredient("column_spread", "spread", 0.4),
    Ingredient("column_shapes", "shape", 0.8),
    Ingredient("covariance", "correlation", 0.6),
    Ingredient("column_pair", "correlation", 0.5),
    Ingredient("whitened_means", "shift", 1),
)
"""Two parts on graphs, and then one for each pool of features."""
_GRAM_ROWS = 64
_WHITENED_COLUMNS = range(2, 2049)


class AdaptiveTest(EdgeTest):
    def __init__(self, source: GraphSource, options: TestOptions, work: Work) -> None:
        super().__init__(source.graph(options), options.kind, "max", work)
        k = options.k_for(self.shape.rows)
        fine_k, middle_k = max(round(k / 4), 1), max(round(k / 2), 1)
        self._scales = [k, fine_k, middle_k, min(2, k), k]
        fine = source.graph(options, fine_k)
        self._graphs = [(self.graph, self.shape), (fine, graph_shape(fine, work))]
        nearest = np.ascontiguousarray(source.neighbours(k, options.graph.engine).nearest[:, :k])
        rows = self.order[self.layout.first_row[:-1]]
        self._table, columns, mean_weights = features_of(
            source.points, source.distance, rows, nearest, middle_k, work
        )
        self._means, squares = column_moments(self._table, self.graph.counts)
        self._precision = ratio(1.0, squares)
        sample = self._standard_rows(_GRAM_ROWS, slice(None))
        varies = (squares > 0).astype(np.float64)
        self._pools: list[Largest | Total] = [
            *(Largest(slice(column, column + 1), varies) for column in range(len(SINGLES))),
            Total(columns.linear, varies[columns.linear] * mean_weights, sample),
            Largest(columns.linear, varies),
            Largest(columns.quadratic, varies),
            Total(columns.shape, varies[columns.shape], sample),
            Total(columns.products, varies[columns.products], sample),
            Largest(columns.pairs, varies),
        ]
        width = len(mean_weights)
        many = np.empty((0, width))
        if width in _WHITENED_COLUMNS and len(rows) >= 8 * width:
            many = self._standard_rows(max(6 * width, 1024), columns.linear)
        self._whitened = Whitened(columns.linear, many)
        self._remembered: tuple[Labellings, Floats] | None = None

    def _standard_rows(self, most: int, columns: slice) -> Floats:
        centred = sample_of(self._table, most)[:, columns] - self._means[columns]
        return np.asarray(centred * np.sqrt(self._precision[columns] * self.shape.rows))

    def measure(self, bits: Words) -> Floats:
        """The edge sums, and then each pool of squared standard scores."""
        edge_sums = self.layout.edge_sums(bits, self._graphs)
        sums = sum_columns(bits, self._table, self.layout.node_of_place)
        scores = standard_scores(sums, edge_sums[0], self.shape.rows, self._means, self._precision)
        whitened = self._whitened.reduce(scores)
        squares = np.square(scores, out=scores)
        return np.array([*edge_sums, *(pool.reduce(squares) for pool in self._pools), whitened])

    def _surprise(self, labellings: Labellings) -> Floats:
        """-log p of each part, as (parts, labellings)."""
        if self._remembered is None or self._remembered[0] is not labellings:
            on_edges = [
                _edge_surprise(null_scores(shape, labellings, number).weighted, shape)
                for number, (_, shape) in enumerate(self._graphs)
            ]
            *pooled, whitened = labellings.sums.swapaxes(0, 1)[-len(self._pools) - 1 :]
            on_rows = np.array(
                [pool.surprise(values) for pool, values in zip(self._pools, pooled, strict=True)]
                + [self._whitened.surprise(whitened, labellings.null_size)]
            )
            if labellings.dependent:
                on_rows = 1 + labellings.standardised(on_rows)  # -log p has mean 1 and variance 1
            surprise = np.concatenate([on_edges, on_rows]).mean(axis=1)
            self._remembered = labellings, _tempered(surprise, labellings)
        return self._remembered[1]

    def evidence(self, labellings: Labellings) -> Floats:
        weights = np.array([ingredient.weight for ingredient in INGREDIENTS])
        terms = self._surprise(labellings) + np.log(weights / weights.sum())[:, None]
        largest = terms.max(axis=0)
        return np.asarray(largest + np.log(np.exp(terms - largest).sum(axis=0)))

    def prefers_formula(self, n1: int, alpha: float, relabellings: int) -> bool:
        return False

    def statistics(self, labellings: Labellings, p_value: float) -> dict[str, Statistic]:
        own = Statistic(float(self.evidence(labellings)[0]), None, None, None, p_value)
        return {"adaptive": own, **super().statistics(labellings, p_value)}

    def account(self, labellings: Labellings) -> Adaptive:
        surprise = self._surprise(labellings)
        parts = [
            Part(ingredient.name, k, ingredient.sees, labellings.p_value(values))
            for ingredient, k, values in zip_longest(INGREDIENTS, self._scales, surprise)
        ]
        varies = np.ptp(surprise, axis=1) > TIE
        fired = parts[int(np.argmax(np.where(varies, surprise[:, 0], -np.inf)))]
        return Adaptive(fired, list(compress(parts, varies)) or [fired])


def _tempered(surprise: Floats, labellings: Labellings) -> Floats:
    """Rescale a part whose top percentile under relabelling is far from what its law predicts.

    Rare values in a small sample give heavy tails, which would drown the other parts. Few rows give
    light ones. All labellings count alike here, so the test stays exact.
    """
    total = labellings.null_size
    rank = min(max(total // 100, 3), total)
    percentile = np.partition(surprise[:, :total], -rank, axis=1)[:, -rank]
    expected = np.log(total / rank)
    factor = ratio(np.clip(percentile, expected - 0.5, expected + 0.5), percentile)
    return np.asarray(surprise * np.minimum(factor, 2)[:, None])


def _edge_surprise(z: Floats, shape: GraphShape) -> Floats:
    """Zw is a quadratic form whose largest eigenvalues are near the mean degree."""
    freedom = max(2 * shape.residual_squares / (2 * shape.total / shape.rows) ** 2, 1)
    return chi_squared(1 + z * np.sqrt(2 / freedom), freedom)
