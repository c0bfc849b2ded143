"""Scores that may tell the samples apart, each learned without the fold of the row it scores."""

import math
from functools import cache

import numpy as np

from edgecount.base.arrays import Floats, Longs, ratio
from edgecount.effect.labelled import Labelled
from edgecount.graphs.graph import Graph
from edgecount.graphs.sums import adjacent_sums

FOLDS = 10
_PROBE = 400
_PAIRS, _MOST_CORRELATED_COLUMNS = 45, 400
_SETS = 2


def from_moments(points: Floats, residual: Floats, fold: Longs) -> list[Floats]:
    """Differences of means, of squares and of products: all together, or the few largest."""
    z = _standardised(points)
    squares = _standardised(z * z, clip=False)
    weights = (fold == np.arange(FOLDS)[:, None]) * residual

    def learned(features: Floats) -> Floats:
        """Per fold, each feature's standard score in the other folds."""
        own, mass = weights @ features, np.sum(weights**2, axis=1, keepdims=True)
        return ratio(own.sum(axis=0) - own, np.sqrt(mass.sum() - mass))

    def applied(features: Floats, coefficients: Floats) -> Floats:
        return np.take_along_axis(features @ coefficients.T, fold[:, None], axis=1)[:, 0]

    def dense_and_sparse(features: Floats) -> list[Floats]:
        scores = learned(features)
        beyond_chance = np.abs(scores) > math.sqrt(2 * math.log(2 * features.shape[1]))
        return [applied(features, scores), applied(features, scores * beyond_chance)]

    totals = (features.sum(axis=1, keepdims=True) for features in (z, squares))
    found = [*dense_and_sparse(z), *dense_and_sparse(squares)]
    found += [applied(total, np.sign(learned(total))) for total in totals]
    rows, width = z.shape
    if 1 < width <= _MOST_CORRELATED_COLUMNS:
        correlation = z.T @ z / rows
        ridge = correlation + np.eye(width) * (2 * width / rows + 1e-6)
        found.append(applied(z, np.linalg.solve(ridge, learned(z).T).T))
        found += dense_and_sparse(_contrasts(z, correlation))
    return found


def _standardised(cells: Floats, *, clip: bool = True) -> Floats:
    """Clipped at the second most extreme of some rows, so that one wild cell counts for little."""
    if clip and len(cells) > 8:
        ordered = np.sort(cells[:: -(-len(cells) // _PROBE)], axis=0)
        cells = ratio(cells.clip(ordered[1], ordered[-2]), np.abs(ordered[[1, -2]]).max(axis=0))
    centred = cells - cells.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(cells))
    return np.asarray(centred * ratio(1.0, np.where(spread > 1e-12, spread, 0)))


def _contrasts(z: Floats, correlation: Floats) -> Floats:
    """For the most correlated pairs, the product that their correlation moves."""
    first, second = np.triu_indices(len(correlation), 1)
    chosen = np.argsort(-np.abs(correlation[first, second]).round(6), stable=True)[:_PAIRS]
    a, b, r = z[:, first[chosen]], z[:, second[chosen]], correlation[first, second][chosen]
    return _standardised(a * b - r / (1 + r * r) * (a * a + b * b), clip=False)


def from_neighbours(rows: Labelled, graph: Graph, fold_of_place: Longs) -> Floats:
    """The vote of a row's neighbours. Its own cluster has no say."""
    node, residual = graph.node_of_row[rows.order], rows.is_x - rows.prior

    def around(values: Floats) -> Floats:
        totals = np.asarray(np.bincount(node, values, len(graph.counts)), np.float64)
        return np.asarray(
            (adjacent_sums(graph, totals) + graph.inner * totals)[node] - graph.inner[node] * values
        )

    if rows.cluster is None:
        return ratio(around(residual), around(np.ones(len(node))))
    votes = np.zeros(len(node))
    for half in (0, 1):  # two passes, since each one reads the whole graph
        held = fold_of_place % 2 == half
        votes[held] = ratio(around(residual * ~held), around(1.0 * ~held) + 1)[held]
    return votes


def from_sets(rows: Labelled, fold_of_place: Longs, chosen: Longs) -> list[Floats]:
    """Being in the sets of the scan that differ most in the other folds."""
    scan, residual = rows.scanned.scan, rows.is_x - rows.prior
    if not len(scan):
        return []
    own = rows.totals(fold_of_place, residual)
    variance = scan.sizes * (1 - scan.sizes / len(residual)) * np.mean(residual**2)
    z = ratio(own.sum(axis=0) - own, np.sqrt(variance))
    scores, fold = np.zeros((_SETS, len(chosen))), fold_of_place[chosen]
    column = scan.columns[scan.partition, 0]
    members = cache(lambda number: rows.members(number)[chosen])
    for k, evidence in enumerate(z):
        held = fold == k
        for score in scores:
            best = int(np.abs(evidence).argmax())
            if evidence[best] ** 2 > 2 * math.log(2 * len(scan)):
                score[held] = np.sign(evidence[best]) * members(best)[held]
            evidence[column == column[best]] = 0
    return list(scores)
