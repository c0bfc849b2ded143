"""Scores that may tell the samples apart, each learned without the fold of the row it scores."""

import math
from functools import cache, lru_cache, partial

import numpy as np

from edgecount.base.arrays import Floats, Longs, ratio
from edgecount.effect.labelled import Labelled
from edgecount.graphs.graph import Graph
from edgecount.graphs.sums import adjacent_sums
from edgecount.kernels.jit import compiled, kernel

FOLDS = 10
_PROBE = 400
_PAIRS, _MOST_CORRELATED_COLUMNS = 45, 400
_SETS = 2
_all_pairs = lru_cache(4)(partial(np.triu_indices, k=1))


def from_moments(points: Floats, residual: Floats, fold: Longs) -> list[Floats]:
    """Differences of means, of squares and of products: all together, or the few largest.

    Spoils `points`.
    """
    z = _clipped(points)
    _standardise(z)
    squares = z * z
    _standardise(squares)

    shifts = _learned(z, residual, fold)
    found = [*_dense_and_sparse(z, shifts, fold)]
    found += _dense_and_sparse(squares, _learned(squares, residual, fold), fold)
    rows, width = z.shape
    for total in (features @ np.ones((width, 1)) for features in (z, squares)):
        found.append(_applied(total, np.sign(_learned(total, residual, fold)), fold))
    if 1 < width <= _MOST_CORRELATED_COLUMNS:
        correlation = z.T @ z / rows
        ridge = correlation + np.eye(width) * (2 * width / rows + 1e-6)
        found.append(_applied(z, np.linalg.solve(ridge, shifts.T).T.copy(), fold))
        contrasts = _contrasts(z, correlation)
        found += _dense_and_sparse(contrasts, _learned(contrasts, residual, fold), fold)
    return found


def _clipped(cells: Floats) -> Floats:
    """In place, at the second most extreme of some rows, so that a wild cell counts for little."""
    if len(cells) > 8:
        ends = np.sort(cells[:: -(-len(cells) // _PROBE)], axis=0)[[1, -2]]
        np.minimum(np.maximum(cells, ends[0], out=cells), ends[1], out=cells)
        cells /= np.where(ends.any(axis=0), np.abs(ends).max(axis=0), 1)
    return cells


@kernel
def _standardise(cells: Floats) -> None:
    rows, width = cells.shape
    means, factors = np.zeros(width), np.zeros(width)
    for i in range(rows):
        for j in range(width):
            means[j] += cells[i, j]
    for i in range(rows):
        for j in range(width):
            cells[i, j] -= means[j] * (1 / rows)
            factors[j] += cells[i, j] ** 2
    for j in range(width):
        spread = math.sqrt(factors[j] / rows)
        factors[j] = 1 / spread if spread > 1e-12 else 0.0
    for i in range(rows):
        for j in range(width):
            cells[i, j] *= factors[j]


@kernel
def _learned(features: Floats, residual: Floats, fold: Longs) -> Floats:
    """Per fold, each feature's standard score in the other folds."""
    width = features.shape[1]
    sums, masses, total = np.zeros((FOLDS, width)), np.zeros(FOLDS), np.zeros(width)
    for i in range(len(features)):
        own, weight = sums[fold[i]], residual[i]
        masses[fold[i]] += weight * weight
        for j in range(width):
            own[j] += weight * features[i, j]
    mass = 0.0
    for k in range(FOLDS):
        mass += masses[k]
        for j in range(width):
            total[j] += sums[k, j]
    for k in range(FOLDS):
        factor = 1 / math.sqrt(mass - masses[k]) if mass > masses[k] else 0.0
        for j in range(width):
            sums[k, j] = (total[j] - sums[k, j]) * factor
    return sums


@compiled(fastmath={"reassoc"})
def _applied(features: Floats, coefficients: Floats, fold: Longs) -> Floats:
    scores = np.empty(len(features))
    for i in range(len(features)):
        own, score = coefficients[fold[i]], 0.0
        for j in range(len(own)):
            score += own[j] * features[i, j]
        scores[i] = score
    return scores


@kernel
def _dense_and_sparse(features: Floats, scores: Floats, fold: Longs) -> tuple[Floats, Floats]:
    sparse, by_chance = scores.copy(), math.sqrt(2 * math.log(2 * features.shape[1]))
    for k in range(FOLDS):
        for j in range(scores.shape[1]):
            sparse[k, j] *= abs(scores[k, j]) > by_chance
    return _applied(features, scores, fold), _applied(features, sparse, fold)


def _contrasts(z: Floats, correlation: Floats) -> Floats:
    """For the most correlated pairs, the product that their correlation moves."""
    first, second = _all_pairs(len(correlation))
    r = correlation[first, second]
    chosen = np.argsort(-np.abs(r).round(6), stable=True)[:_PAIRS]
    contrasts = _products(z, first[chosen], second[chosen], (r / (1 + r * r))[chosen])
    _standardise(contrasts)
    return contrasts


@kernel
def _products(z: Floats, first: Longs, second: Longs, pull: Floats) -> Floats:
    products = np.empty((len(z), len(pull)))
    for i in range(len(z)):
        for k in range(len(pull)):
            a, b = z[i, np.uint64(first[k])], z[i, np.uint64(second[k])]
            products[i, k] = a * b - pull[k] * (a * a + b * b)
    return products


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
    own = rows.totals(fold_of_place, residual)
    variance = scan.sizes * (1 - scan.sizes / len(residual)) * (residual @ residual / len(residual))
    z = ratio(own.sum(axis=0) - own, np.sqrt(variance))
    scores, fold = np.zeros((_SETS, len(chosen))), fold_of_place[chosen]
    column = scan.columns[scan.partition, 0]
    if (z * z).max() <= 2 * math.log(2 * len(scan)):
        return []
    members = cache(lambda number: rows.members(number)[chosen])
    for k, evidence in enumerate(z):
        held = fold == k
        for score in scores:
            best = int(np.abs(evidence).argmax())
            if evidence[best] ** 2 > 2 * math.log(2 * len(scan)):
                score[held] = np.sign(evidence[best]) * members(best)[held]
            evidence[column == column[best]] = 0
    return list(scores)
