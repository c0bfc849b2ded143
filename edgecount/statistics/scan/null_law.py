"""The law of a set's count of one sample's rows, under relabelling.

For independent rows it is hypergeometric. With units, a count is moved to the place in that law
that has the same standard score under the design's exact mean and variance.
"""

import math
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Longs, Singles
from edgecount.design.rows.units import Units
from edgecount.kernels.jit import entry, kernel
from edgecount.statistics.scan.scan import Scan
from edgecount.statistics.scan.sets import Bins

_REACH = 12.0
"""Standard deviations that a table of the law covers. Beyond them p is below 1e-30."""
_LEAST_P = 1e-30


class CountLaw(NamedTuple):
    """Per set, for one sample: count - share * n1 has this mean and variance."""

    rows: int
    n1: int
    """As expected, since it can vary between labellings."""
    sizes: Floats
    mean: Floats
    variance: Floats

    @property
    def share(self) -> Floats:
        return self.sizes / self.rows

    @property
    def plain_variance(self) -> Floats:
        """If the rows were independent."""
        share = self.share
        return share * (1 - share) * (self.n1 * (self.rows - self.n1) / (self.rows - 1))

    @property
    def stretch(self) -> Floats:
        return np.sqrt(self.plain_variance / np.where(self.variance > 1e-9, self.variance, np.inf))

    def log_p(self, counts: Floats, n1: float) -> Floats:
        """Two-sided, and exact if the rows are independent."""
        plain = (counts - self.share * n1 - self.mean) * self.stretch + self.share * self.n1
        return _log_tails(self.rows, self.n1, self.sizes.astype(np.int64), plain)


def count_laws(scan: Scan, units: Units | None, unit_counts: Longs) -> list[CountLaw]:
    """One for each sample."""
    rows, nothing = len(scan.order), np.zeros(len(scan))
    if units is None:
        laws = [CountLaw(rows, int(n1), scan.sizes, nothing, nothing) for n1 in unit_counts[0]]
        return [law._replace(variance=law.plain_variance) for law in laws]
    unit = units.unit_of_row[scan.order].astype(np.int64)
    stratum = units.stratum_of_unit[unit].astype(np.int64)
    places = np.lexsort((unit, stratum))
    sets = scan.first_bin, scan.partition, scan.low, scan.high, scan.sizes / rows
    means, variances = _unit_moments(scan.bins, *sets, places, unit, stratum, unit_counts)
    expected = np.bincount(stratum) @ (unit_counts / unit_counts.sum(axis=1, keepdims=True))
    sizes = np.rint(expected).clip(1, rows - 1).astype(int).tolist()
    return [
        CountLaw(rows, n1, scan.sizes, *both)
        for n1, *both in zip(sizes, means, variances, strict=True)
    ]


@kernel
def _unit_moments(
    bins: Bins,
    first_bin: Longs,
    partition: Longs,
    low: Longs,
    high: Longs,
    share: Floats,
    places: Longs,
    unit: Longs,
    stratum: Longs,
    unit_counts: Longs,
) -> tuple[Floats, Floats]:
    """`places` lists the rows unit by unit, and the units stratum by stratum."""
    means, variances = np.zeros((2, unit_counts.shape[1], len(share)))
    # The rows of the unit at hand, and of all the stratum's units that are one row.
    own, lone = np.zeros((2, first_bin[-1]))
    sums, squares, counts = np.zeros((3, len(share)))
    begin, end = first_bin[partition] - 1 + low, first_bin[partition] - 1 + high
    rows = lone_rows = 0
    for i, place in enumerate(places):
        following = places[min(i + 1, len(places) - 1)]
        goes_on = following != place and unit[following] == unit[place]
        is_lone = rows == 0 and not goes_on
        tally = lone if is_lone else own
        for p in range(len(bins)):
            tally[np.uint64(first_bin[p] + bins[p, place])] += 1
        rows, lone_rows = rows + (not is_lone), lone_rows + is_lone
        if goes_on:
            continue
        if rows:
            _empty_into_sets(own, begin, end, counts)
            for s in range(len(share)):
                t = counts[s] - share[s] * rows
                sums[s], squares[s] = sums[s] + t, squares[s] + t * t
            rows = 0
        if following == place or stratum[following] != stratum[place]:
            if lone_rows:
                _empty_into_sets(lone, begin, end, counts)
                for s in range(len(share)):
                    sums[s] += counts[s] - share[s] * lone_rows
                    squares[s] += counts[s] * (1 - 2 * share[s]) + lone_rows * share[s] ** 2
            m = unit_counts[stratum[place]].sum()
            for group, n in enumerate(unit_counts[stratum[place]]):
                weight = n * (m - n) / max(m * (m - 1), 1)
                for s in range(len(share)):
                    means[group, s] += n / m * sums[s]
                    variances[group, s] += weight * (squares[s] - sums[s] ** 2 / m)
            sums[:], squares[:], lone_rows = 0, 0, 0
    return means, variances


@entry
def _empty_into_sets(tally: Floats, begin: Longs, end: Longs, counts: Floats) -> None:
    """From rows by bin to rows by set."""
    for k in range(1, len(tally)):
        tally[k] += tally[k - 1]
    for s in range(len(counts)):
        counts[s] = tally[np.uint64(end[s])] - tally[np.uint64(begin[s])]
    for k in range(len(tally)):
        tally[k] = 0


class InverseP(NamedTuple):
    """Set s finds 1 / p at table[(count - share n1) stretch + offset], kept from first to last."""

    table: Singles
    share: Singles
    stretch: Singles
    offset: Singles
    first: Longs
    width: Longs


def inverse_p(law: CountLaw) -> InverseP:
    sizes, stretch = law.sizes.astype(np.int64), law.stretch
    table, first, width, lowest = _tables(law.rows, law.n1, sizes, sizes.argsort())
    offset = sizes * law.n1 / law.rows - lowest - law.mean * stretch + 0.5
    singles = np.array([law.share, stretch, offset], np.float32)
    return InverseP(table, singles[0], singles[1], singles[2], first, width)


@kernel
def _step(rows: int, n1: int, size: int, count: int) -> float:
    """P(count + 1) / P(count)."""
    return (size - count) * (n1 - count) / ((count + 1.0) * (rows - n1 - size + count + 1))


@kernel
def _tables(rows: int, n1: int, sizes: Longs, order: Longs) -> tuple[Singles, Longs, Longs, Longs]:
    """Of two-sided mid-p-values, which are fairer to small sets. Sets of one size share theirs.

    Also, for each set: where its table begins, its width, and the count that it begins with.
    """
    first, widths, lowest = np.empty_like(sizes), np.empty_like(sizes), np.empty_like(sizes)
    end, widest, before = 0, 0, -1
    for s in order:
        centre = sizes[s] * n1 / rows
        reach = _REACH * (math.sqrt(centre * (1 - n1 / rows) * (1 - sizes[s] / rows)) + 1)
        lowest[s] = int(max(sizes[s] + n1 - rows, 0, centre - reach))
        widths[s] = int(min(sizes[s], n1, centre + reach)) + 1 - lowest[s]
        end += widths[s] * (sizes[s] != before)
        first[s], widest, before = end - widths[s], max(widest, widths[s]), sizes[s]
    table, chances, start = np.empty(end, np.float32), np.empty(widest), 0
    for s in order:
        if first[s] < start:
            continue
        size, low, width = sizes[s], lowest[s], widths[s]
        mode = min(max(int(size * n1 / rows) - low, 0), width - 1)
        chances[mode] = 1.0
        for k in range(mode, width - 1):
            chances[k + 1] = chances[k] * _step(rows, n1, size, low + k)
        for k in range(mode - 1, -1, -1):
            chances[k] = chances[k + 1] / _step(rows, n1, size, low + k)
        total, out, below, above = chances[:width].sum(), table[start : start + width], 0.0, 0.0
        for k in range(width):
            out[k] = 1 / max((2 * below + chances[k]) / total, _LEAST_P)
            below += chances[k]
        for k in range(width - 1, -1, -1):
            out[k] = max(out[k], 1 / max((2 * above + chances[k]) / total, _LEAST_P))
            above += chances[k]
        start += width
    return table, first, widths, lowest


@kernel
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


@kernel
def _log_tails(rows: int, n1: int, sizes: Longs, counts: Floats) -> Floats:
    """Twice the smaller tail. Counts that are not whole are moved towards the mean."""
    logs = np.zeros(len(sizes))
    for s, size in enumerate(sizes):
        # The lower tail of one sample's count is the upper tail of the other's.
        upper = counts[s] * rows >= size * n1
        n = n1 if upper else rows - n1
        count = min(int((counts[s] if upper else size - counts[s]) + 1e-6), size, n)
        if count * rows <= size * n + 0.5 * math.sqrt(size * n * (rows - n) * (1 - size / rows)):
            continue
        total = term = 1.0
        for k in range(count, min(size, n)):
            term *= _step(rows, n, size, k)
            total += term
            if term < 1e-17 * total:
                break
        ways = _log_choose(n, count) + _log_choose(rows - n, size - count) - _log_choose(rows, size)
        logs[s] = min(ways + math.log(2 * total), 0.0)
    return logs
