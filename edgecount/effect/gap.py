"""The gap: the largest difference between the samples' shares of any one set of rows.

The sets are each column's half-lines, categories and missing cells, those of the scan, and the rows
that the out-of-fold predictor calls x. The lower limit holds for all of them at once. The upper one
need only hold for the set whose true difference is largest, so it needs no such allowance.

With strata, a sample's share is the Mantel-Haenszel mean of its shares in the strata.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from edgecount.base.arrays import Flags, Floats, Longs, ratio
from edgecount.effect.labelled import Labelled
from edgecount.effect.separation import Prediction
from edgecount.kernels.jit import expanded, kernel
from edgecount.statistics.scan.sets import Family, have_labels
from edgecount.work import Work, spans

_FOR_HALF_LINES, _FOR_SETS, _FOR_PREDICTOR = 0.4, 0.4, 0.2
"""Shares of the lower limit's error."""
_SWEPT_CELLS, _FEWEST_SWEPT_ROWS = 1 << 21, 4096
_TASK_CELLS = 1 << 18
_UNSEEN_CLUSTERS = 2


class Gap(NamedTuple):
    estimate: float
    low: float
    high: float


def gaps_in_columns(rows: Labelled, tail: float, work: Work, *, thorough: bool) -> list[Gap]:
    """Of the scan's sets and of the half-lines. Unless `thorough`, those see some rows only."""
    if not rows.weights.any():
        return []
    in_sets, inflation = _of_sets(rows, tail)
    return [in_sets, _of_half_lines(rows, inflation, tail, work, thorough)]


def gap_of(rows: Labelled, prediction: Prediction, in_columns: list[Gap], tail: float) -> Gap:
    """Each limit errs with chance `tail`."""
    if not in_columns:
        return Gap(0.0, 0.0, 1.0)
    parts = np.array([*in_columns, _of_predictor(rows, prediction, tail)])
    estimate, low, high = parts.max(axis=0).tolist()
    if rows.cluster is not None:
        high = max(high, estimate + _UNSEEN_CLUSTERS / rows.ground.unit_counts.sum(axis=0).min())
    return Gap(min(estimate, 1.0), max(low, 0.0), min(high, 1.0))


def _normalised(weights: Floats, is_x: Flags) -> tuple[Floats, Floats]:
    """Weights that add up to 1 in each sample, and the samples' effective sizes, x first."""
    shares = ratio(weights, np.bincount(is_x, weights, 2)[is_x.astype(np.int64)])
    return shares, ratio(1.0, np.bincount(is_x, shares**2, 2))[::-1] + 1e-9


def _of_sets(rows: Labelled, tail: float) -> tuple[Gap, Floats]:
    """Also, for each column, the factor by which the design changes a half-line's variance."""
    scan, weights = rows.scanned.scan, rows.weights
    inflation = np.full(len(scan.source.columns), len(weights) / rows.pieces)
    if not len(scan):
        return Gap(0.0, 0.0, 0.0), inflation
    shares, sizes = _normalised(weights, rows.is_x)
    x, y = rows.totals((~rows.is_x).astype(np.int64), shares)
    factors = np.ones(len(scan))
    if rows.ground.units is not None:
        law = rows.scanned.laws[0]
        plain = np.maximum(law.share * (1 - law.share), 1 / len(weights)) * np.sum(1 / sizes)
        factors = (law.variance + 1) / (weights.sum() / 2) ** 2 / plain
        broad = (scan.family <= Family.TAILS) & (np.abs(law.share - 0.5) < 0.4)
        column = scan.columns[scan.partition[broad], 0]
        inflation[column] = 0
        np.maximum.at(inflation, column, factors[broad])
    quantiles = rows.quantile(_FOR_SETS * tail / 2 / len(scan)), rows.quantile(tail)
    return Gap(*_limits(x, y, sizes[0] / factors, sizes[1] / factors, *quantiles)), inflation


def _of_predictor(rows: Labelled, prediction: Prediction, tail: float) -> Gap:
    places, chances = prediction
    is_x, called_x = rows.is_x[places], chances > rows.prior[places]
    shares, sizes = _normalised(rows.weights[places], is_x)
    both = np.array([[shares[is_x & called_x].sum()], [shares[~is_x & called_x].sum()]])
    if not called_x.any() or both[0] < both[1]:
        return Gap(0.0, 0.0, 0.0)
    if rows.cluster is not None:
        own = shares * np.where(is_x, called_x - both[0], both[1] - called_x)
        between = np.sum(np.bincount(rows.cluster[places], own) ** 2)
        sizes /= max(between / np.sum(own**2), 1) if own.any() else len(rows.is_x) / rows.pieces
    # Folds learn from each other, which can double the variance.
    quantiles = math.sqrt(2) * rows.quantile(_FOR_PREDICTOR * tail), rows.quantile(tail)
    return Gap(*_limits(both[0], both[1], sizes[:1], sizes[1:], *quantiles))


def _of_half_lines(
    rows: Labelled, inflation: Floats, tail: float, work: Work, thorough: bool
) -> Gap:
    source = rows.scanned.scan.source
    width, places = len(source.columns), np.arange(len(rows.is_x))
    most = max(_SWEPT_CELLS // max(width, 1), _FEWEST_SWEPT_ROWS) // 2
    if not thorough and len(places) > most:
        own = (np.flatnonzero(side) for side in (rows.is_x, ~rows.is_x))
        random = np.random.default_rng(0)
        places = np.concatenate(
            [random.permutation(one)[:most] if len(one) > most else one for one in own]
        )
    is_x = rows.is_x[places]
    shares, sizes = _normalised(rows.weights[places], is_x)
    labelled = have_labels(source.columns)
    found, swept = np.zeros((width, 2)), rows.order[places].astype(np.int64)

    def sweep(span: tuple[int, int]) -> None:
        lines, part = source.cells(swept, np.arange(*span)), slice(*span)
        effective = sizes / inflation[part, None]
        _sweep(
            lines,
            np.argsort(lines),
            labelled[part],
            is_x,
            shares,
            effective,
            rows.quantile(tail),
            found[part],
        )

    work.map(sweep, spans(width, max(_TASK_CELLS // len(places), 1)))
    # Dvoretzky, Kiefer and Wolfowitz: the largest error of a half-line has a normal-like tail.
    level = _FOR_HALF_LINES * tail / 2 / max(width, 1)
    reach = math.sqrt(-math.log(level) / 2) * rows.quantile(level) / -float(ndtri(level))
    margins = reach * np.sqrt(np.sum(1 / sizes) * inflation) * (1 + labelled)
    return Gap(
        *(
            float(values.max(initial=0))
            for values in (found[:, 0], found[:, 0] - margins, found[:, 1])
        )
    )


@expanded
def _wilson(share: float, size: float, z: float, side: int) -> float:
    """How far the score interval reaches from a share, upwards (1) or downwards (-1)."""
    pull = z * z / size
    reach = math.sqrt(max(pull * share * (1 - share), 0.0) + pull * pull / 4)
    return abs((share + pull / 2 + side * reach) / (1 + pull) - share)


@expanded
def _newcombe(x: float, y: float, n1: float, n2: float, z: float, side: int) -> float:
    """A limit for the size of the difference of two shares."""
    outwards = side if x >= y else -side
    first, second = _wilson(x, n1, z, outwards), _wilson(y, n2, z, -outwards)
    return abs(x - y) + side * math.sqrt(first * first + second * second)


@kernel
def _limits(
    x: Floats, y: Floats, n1: Floats, n2: Floats, z_low: float, z_high: float
) -> tuple[float, float, float]:
    estimate = low = high = 0.0
    for s in range(len(x)):
        estimate = max(estimate, abs(x[s] - y[s]))
        low = max(low, _newcombe(x[s], y[s], n1[s], n2[s], z_low, -1))
        high = max(high, _newcombe(x[s], y[s], n1[s], n2[s], z_high, 1))
    return estimate, low, high


@kernel
def _sweep(
    lines: Floats,
    orders: Longs,
    labelled: Flags,
    is_x: Flags,
    shares: Floats,
    sizes: Floats,
    z: float,
    found: Floats,
) -> None:
    """Per line, the largest difference and upper limit, over its half-lines or its labels."""
    for j in range(len(lines)):
        n1, n2 = sizes[j]
        widest = z * math.sqrt(1 / n1 + 1 / n2) / 2 + z * z / min(n1, n2)
        x = y = gap = high = 0.0
        for k, row in enumerate(orders[j]):
            x, y = x + shares[row] * is_x[row], y + shares[row] * (not is_x[row])
            if k + 1 < len(shares) and lines[j, orders[j, k + 1]] == lines[j, row]:
                continue
            gap = max(gap, abs(x - y))
            if abs(x - y) + widest > high:
                high = max(high, _newcombe(x, y, n1, n2, z, 1))
            if labelled[j]:
                x = y = 0.0
        found[j] = gap, high
