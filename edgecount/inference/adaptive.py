"""The default test: several parts, each sharp for one kind of difference, calibrated together.

Each part is turned into a rough p-value by a normal or chi-squared law. The statistic is
log(sum of weight / p), which follows the smallest p but gains from a second small one. It is
compared with its own values under relabelling, so the rough laws affect the power only.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import log_ndtr

from edgecount.arrays import Floats, Indices, Words
from edgecount.graph_source import GraphSource
from edgecount.inference.column_sums import sum_columns
from edgecount.inference.edge_test import EdgeTest, null_scores
from edgecount.inference.features import SINGLES, Shorts, features_of
from edgecount.inference.moments import graph_shape
from edgecount.inference.procedure import Labellings
from edgecount.inference.recipe import sample_of
from edgecount.inference.statistics import ratio
from edgecount.jit import kernel
from edgecount.options import TestOptions
from edgecount.results import Adaptive, Part, Statistic
from edgecount.work import Work


class Ingredient(NamedTuple):
    name: str
    sees: Literal["shift", "spread", "correlation", "shape", "local"]
    weight: float
    """Fitted by simulation. Parts that nothing else backs up get the most."""


INGREDIENTS = (
    Ingredient("weighted", "local", 1.5),
    Ingredient("weighted", "local", 8),
    Ingredient("difference", "spread", 2.5),
    Ingredient("spacing", "spread", 1.5),
    Ingredient("clumping", "local", 0.7),
    Ingredient("radius", "spread", 0.6),
    Ingredient("means", "shift", 3.5),
    Ingredient("column_mean", "shift", 0.5),
    Ingredient("column_spread", "spread", 0.4),
    Ingredient("column_shapes", "shape", 0.8),
    Ingredient("covariance", "correlation", 0.7),
)
_EDGE_SUMS = 5
"""n1, and two sums for each of the two graphs."""
_GRAM_ROWS = 64


class AdaptiveTest(EdgeTest):
    def __init__(self, source: GraphSource, options: TestOptions, work: Work) -> None:
        super().__init__(source.graph(options), options.kind, "max", work)
        k = options.k_for(self.shape.rows)
        fine_k, middle_k = max(round(k / 4), 1), max(round(k / 2), 1)
        self._scales = [k, fine_k, middle_k, min(2, k), k]
        fine = source.graph(options, fine_k)
        self._graphs = [(self.graph, self.shape), (fine, graph_shape(fine, work))]
        nearest = source.neighbours(k, options.graph.engine).nearest[:, :k]
        rows = self.order[self.layout.first_row[:-1]]
        self._features = features = features_of(
            source.points, source.distance, rows, np.ascontiguousarray(nearest), middle_k, work
        )
        self._means, squares = _column_moments(features.table, self.graph.counts)
        self._precision = ratio(1.0, squares)
        self._blocks = [
            _Block(self._standard_sample(block), weights * (squares[block] > 0))
            for block, weights in [
                (features.linear, features.linear_weights),
                (features.shape, 1.0),
                (features.products, 1.0),
            ]
        ]
        self._remembered: tuple[Labellings, Floats] | None = None

    def _standard_sample(self, block: slice) -> Floats:
        few = sample_of(self._features.table, _GRAM_ROWS)[:, block] - self._means[block]
        return np.asarray(few * np.sqrt(self._precision[block] * self.shape.rows))

    def measure(self, bits: Words) -> Floats:
        """The edge sums, and then each other part as a squared standard score or a sum of them."""
        edge_sums = self.layout.edge_sums(bits, self._graphs)
        sums = sum_columns(bits, self._features.table, self.layout.node_of_place)
        squares = _squared_scores(sums, edge_sums[0], self.shape.rows, self._means, self._precision)
        features, (means, shapes, covariance) = self._features, self._blocks
        parts = [
            *squares[: len(SINGLES)],
            means.total(squares[features.linear]),
            squares[features.linear].max(axis=0),
            squares[features.quadratic].max(axis=0),
            shapes.total(squares[features.shape]),
            covariance.total(squares[features.products]),
        ]
        return np.array(edge_sums + parts)

    def _surprise(self, labellings: Labellings) -> Floats:
        """-log p of each part, as (parts, labellings)."""
        if self._remembered is not None and self._remembered[0] is labellings:
            return self._remembered[1]
        *singles, means, moved, spread, shapes, covariance = labellings.sums[
            :, _EDGE_SUMS:
        ].swapaxes(0, 1)
        columns = self._features.linear.stop - self._features.linear.start
        on_edges = [
            null_scores(shape, labellings, number).weighted
            for number, (_, shape) in enumerate(self._graphs)
        ]
        on_rows = np.array(
            [
                *map(_largest_square, singles),
                self._blocks[0].surprise(means),
                _largest_square(moved, columns),
                _largest_square(spread, columns),
                self._blocks[1].surprise(shapes),
                self._blocks[2].surprise(covariance),
            ]
        )
        if labellings.dependent:
            on_rows = 1 + labellings.standardised(on_rows)  # -log p has mean 1 and variance 1
        surprise = np.concatenate([-log_ndtr(-np.array(on_edges)), on_rows]).mean(axis=1)
        self._remembered = labellings, surprise
        return np.asarray(surprise)

    def _weighted_surprise(self, labellings: Labellings) -> Floats:
        weights = np.array([ingredient.weight for ingredient in INGREDIENTS])
        return np.asarray(self._surprise(labellings) + np.log(weights / weights.sum())[:, None])

    def evidence(self, labellings: Labellings) -> Floats:
        terms = self._weighted_surprise(labellings)
        largest = terms.max(axis=0)
        return np.asarray(largest + np.log(np.exp(terms - largest).sum(axis=0)))

    def prefers_formula(self, n1: int, alpha: float, relabellings: int) -> bool:
        return False

    def statistics(self, labellings: Labellings, p_value: float) -> dict[str, Statistic]:
        own = Statistic(float(self.evidence(labellings)[0]), None, None, None, p_value)
        return {"adaptive": own, **super().statistics(labellings, p_value)}

    def account(self, labellings: Labellings) -> Adaptive:
        surprise = self._surprise(labellings)
        scales = [*self._scales, *[None] * (len(INGREDIENTS) - len(self._scales))]
        parts = [
            Part(ingredient.name, k, ingredient.sees, labellings.p_value(values))
            for ingredient, k, values in zip(INGREDIENTS, scales, surprise, strict=True)
        ]
        fired = parts[int(np.argmax(surprise[:, 0]))]
        return Adaptive(
            fired, [part for part, v in zip(parts, surprise, strict=True) if np.ptp(v)] or [fired]
        )


class _Block:
    """A weighted sum of correlated squares, taken to be a scaled chi-squared (Satterthwaite)."""

    def __init__(self, sample: Floats, weights: Floats) -> None:
        self._weights = ratio(weights, weights.sum())
        scaled = sample * np.sqrt(self._weights)
        gram = scaled.T @ scaled if scaled.shape[1] < len(scaled) else scaled @ scaled.T
        own = np.sum(np.sum(scaled**2, axis=1) ** 2)
        squared_eigenvalues = (np.sum(gram**2) - own) / max(len(sample) * (len(sample) - 1), 1)
        bounded = np.clip(squared_eigenvalues, max(np.sum(self._weights**2), 1e-9), 1)
        # Rounding hides the last bits, which a threaded matrix product may change.
        self._freedom = round(1 / float(bounded), 2)

    def total(self, squares: Floats) -> Floats:
        return np.asarray(np.einsum("i,ij->j", self._weights, squares))

    def surprise(self, total: Floats) -> Floats:
        """By the Wilson-Hilferty cube root, which unlike the exact tail never underflows."""
        variance = 2 / (9 * self._freedom)
        return np.asarray(-log_ndtr((1 - variance - np.cbrt(total)) / np.sqrt(variance)))


def _largest_square(square: Floats, among: int = 1) -> Floats:
    """-log p of the largest of several squared normal scores. Bonferroni's bound, bent below 1."""
    bound = log_ndtr(-np.sqrt(square)) + np.log(2 * among)
    return np.asarray(-bound if among == 1 else np.logaddexp(0, -bound))


@kernel
def _squared_scores(sums: Floats, n1: Floats, rows: int, means: Floats, precision: Floats) -> Floats:
    """In place. A sum over n1 of N rows has variance n1 n2 / (N)_2 times the sum of squares."""
    factor = np.empty(len(n1))
    for lane in range(len(n1)):
        factor[lane] = rows * (rows - 1.0) / max(n1[lane] * (rows - n1[lane]), 1)
    for column in range(len(sums)):
        row = sums[column]
        for lane in range(len(n1)):
            deviation = row[lane] - means[column] * n1[lane]
            row[lane] = deviation * deviation * precision[column] * factor[lane]
    return sums


@kernel
def _column_moments(table: Shorts, counts: Indices) -> tuple[Floats, Floats]:
    """Over all rows, each column's mean and its sum of squared deviations."""
    totals, squares = np.zeros(table.shape[1]), np.zeros(table.shape[1])
    for node in range(len(table)):
        for column in range(table.shape[1]):
            change = float(table[node, column] - table[0, column])
            totals[column] += counts[node] * change
            squares[column] += counts[node] * change * change
    rows = counts.sum()
    for column in range(table.shape[1]):
        squares[column] -= totals[column] ** 2 / rows
        totals[column] = table[0, column] + totals[column] / rows
    return totals, squares
