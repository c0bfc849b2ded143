"""Detect serial dependence in the order of the rows, and choose a block length for it.

Three things must hold, so that independent rows pass in any order:

1. Neighbouring rows are alike: the lag-1 rank autocorrelation within samples is significant at
   1e-4, in one column or summed over all.
2. No sample that shows it is sorted by a measured column.
3. The likeness fades within a few rows, as in an autoregression. Rows sorted by something that
   is not in the table are as like their fourth neighbour as their first.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.design.gather import Gathered
from edgecount.design.roles import Roles
from edgecount.kernels.jit import kernel
from edgecount.kernels.ranks import midranks
from edgecount.tables.names import name_hint

_FALSE_ALARM = 1e-4
_FEWEST_ROWS = 15
_PROBE_ROWS = 2048
_PROBE_COLUMNS = 64
_FAR_LAGS = (2, 3, 4)
_STRETCH = 8
_FEW_RUNS = 12


class Serial(NamedTuple):
    correlation: float
    """At lag 1."""
    likeness: float
    """How far neighbours stand out over all columns together, in standard deviations of a pair."""
    fades: bool
    """False if the rows are only ordered, as by a trend or by kind."""


def detect_serial(rows: Gathered, roles: Roles, positions: Longs) -> Serial | None:
    """`positions` are the compared columns."""
    probed = positions[:: 1 + (len(positions) - 1) // _PROBE_COLUMNS] if len(positions) else None
    groups = [group for group, size in enumerate(rows.sizes) if size >= _FEWEST_ROWS]
    if probed is None or not groups:
        return None
    series = {group: _ranks(_sample(rows, group, probed, _PROBE_ROWS)) for group in groups}
    if _autocorrelations(list(series.values())) is None:
        return None
    kept = []
    for group, ranks in series.items():
        clocks = _ordered_columns(rows, roles, group)
        if clocks is not None:
            ranks[np.isin(probed, clocks)] = 0.0
            kept.append(ranks)
    found = _autocorrelations(kept) if kept else None
    if found is None:
        return None
    correlations, likeness = found
    # The largest of many estimates is too large by about this much.
    luck = math.sqrt(2 * math.log(len(probed)) / sum(ranks.shape[1] for ranks in kept))
    strength = max(correlations.mean(), correlations.max() - luck)
    return Serial(
        float(strength),
        likeness * math.sqrt(len(positions) / len(probed)),
        _fades(kept, correlations),
    )


def block_length(correlation: float, sizes: list[int]) -> tuple[int, bool]:
    """A length, and whether the samples were too short to allow the one that is needed.

    Blocks of b rows miss a share 2r / (1 - r^2) / b of the variance of an autoregression's mean.
    That share is held to 1/16 at 200 rows, and falls as more rows make blocks cheap.
    """
    rows, r = sum(sizes), min(correlation, 0.999)
    needed = 16 * 2 * r / (1 - r * r) * max(rows / 200, 1) ** (1 / 3)
    # Ten blocks allow p = 0.008 and eight 0.029, so eight are the last resort.
    longest = min(rows / (8 if needed > 0.15 * rows else 10), min(sizes) / 2)
    return max(2, round(min(needed, longest))), needed > 2 * longest


def gap_length(serial: Serial, length: int, rows: int) -> int:
    """Rows to skip between blocks.

    In high dimension, the rows on either side of a boundary are each other's nearest. Those edges
    lie within a sample only under the true labels, which adds to the evidence in proportion to
    sqrt(rows) / length. A gap lets the likeness fade first.
    """
    if serial.likeness <= 1.1:
        return 0
    bias, gap = serial.likeness * math.sqrt(rows) / length, 0
    while bias > 0.4 and gap < length // 3:
        bias, gap = bias * serial.correlation, gap + 1
    return gap


def _sample(rows: Gathered, group: int, positions: Longs, limit: int | None = None) -> Floats:
    """One sample's first rows, with a line for each column."""
    if len(rows.pieces) > 1:
        cells = rows.pieces[group][:limit, positions]
    else:
        cells = rows.pieces[0][
            np.ix_(np.flatnonzero(rows.group_of_row == group)[:limit], positions)
        ]
    return np.array(cells.T, np.float64, order="C")


def _ranks(lines: Floats) -> Floats:
    lines[np.isnan(lines)] = np.inf
    return _standard_ranks(lines, np.argsort(lines))


def _autocorrelations(series: list[Floats]) -> tuple[Floats, float] | None:
    """Each column's lag-1 autocorrelation and their joint likeness, if they are significant."""
    sums, squares, variances = np.sum([_lag_products(ranks) for ranks in series], axis=0)
    count = sum(ranks.shape[1] - 1 for ranks in series)
    # Dividing by the products' own spread keeps rare values and related columns from firing.
    z = sums / np.sqrt(np.maximum(squares - sums * sums / count, 0.5 * squares) + 1e-9)
    quantile = NormalDist().inv_cdf
    tail = _FALSE_ALARM / 2
    if z[-1] < -quantile(tail) and z[:-1].max() < -quantile(tail / (len(z) - 1)):
        return None
    spread = math.sqrt(max(squares[-1] / count - (sums[-1] / count) ** 2, 1e-9))
    return sums[:-1] / np.maximum(variances[:-1], 1e-9), float(sums[-1] / count / spread)


def _ordered_columns(rows: Gathered, roles: Roles, group: int) -> list[int] | None:
    """The columns that keep time in this sample, or None if it is sorted by a measurement."""
    clocks = []
    for j, column in enumerate(rows.columns):
        if roles.left_out.get(j, "excluded") != "excluded":
            continue
        position = np.array([j])
        if not _in_order(_sample(rows, group, position, 64)[0], partial=True):
            continue
        cells = _sample(rows, group, position)[0]
        if _in_order(cells):
            steps = np.diff(cells)
            regular = len(steps) and np.allclose(steps, steps[0], rtol=1e-3, atol=0)
            if not (regular or column.type == "date" or name_hint(column.name) != "none"):
                return None
            clocks.append(j)
    return clocks


def _in_order(cells: Floats, *, partial: bool = False) -> bool:
    """Whether values rise, fall, or come in a few runs of one value each."""
    cells = cells[~np.isnan(cells)]
    runs = cells[np.flatnonzero(np.r_[True, cells[1:] != cells[:-1]][: len(cells)])]
    if len(runs) < 2:
        return partial
    rising = runs[1:] > runs[:-1]
    grouped = len(runs) <= _FEW_RUNS and len(np.unique(runs)) == len(runs)
    return bool(rising.all() or not rising.any() or grouped)


def _fades(series: list[Floats], correlations: Floats) -> bool:
    """Whether gaps between rows grow with the lag, both surely and about as autoregression has it.

    Sureness is a t test over short stretches. A few steps between kinds of row cannot pass it.
    """
    r = np.clip(correlations, 0.0, 0.99)
    weights = r**2 / np.sum(r**2)
    near, stretches = 0.0, []
    for ranks in series:
        count = ranks.shape[1] - max(_FAR_LAGS)
        first, *far = (
            weights @ np.sqrt(np.abs(ranks[:, lag : lag + count] - ranks[:, :count]))
            for lag in (1, *_FAR_LAGS)
        )
        near += first.sum()
        stretches.append(np.add.reduceat(np.mean(far, 0) - first, np.arange(0, count, _STRETCH)))
    growth = np.concatenate(stretches)
    predicted = weights @ (np.mean([1 - r**lag for lag in _FAR_LAGS], 0) / (1 - r)) ** 0.25 - 1
    needed = 2.5 if weights @ r > 0.3 else 3.2
    sure = growth.mean() * math.sqrt(len(growth)) > needed * growth.std(ddof=1)
    return bool(sure and growth.sum() > 0.35 * predicted * near)


@kernel
def _standard_ranks(lines: Floats, orders: Longs) -> Floats:
    """Ranks with mean 0 and variance 1, or zeros for a constant line."""
    for j in range(len(lines)):
        ranks = midranks(lines[j], orders[j])
        square = 1e-9
        for rank in ranks:
            square += rank * rank
        factor = math.sqrt(len(ranks) / square)
        for i in range(len(ranks)):
            lines[j, i] = ranks[i] * factor
    return lines


@kernel
def _lag_products(lines: Floats) -> Floats:
    """Sums of t, t^2 and value^2, where t is the product of neighbours. Last: t over all lines."""
    width, size = lines.shape
    sums = np.zeros((3, width + 1))
    totals = np.zeros(size)
    for j in range(width):
        for i in range(1, size):
            product = lines[j, i] * lines[j, i - 1]
            totals[i] += product
            sums[0, j] += product
            sums[1, j] += product * product
            sums[2, j] += lines[j, i] * lines[j, i]
    for total in totals:
        sums[0, width] += total
        sums[1, width] += total * total
    return sums
