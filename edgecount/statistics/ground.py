"""All that a statistic may know of the rows. None of it changes under relabelling."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.design.rows.units import Units
from edgecount.graphs.source import GraphSource
from edgecount.points.pooled import Source
from edgecount.statistics.adaptive.feature_fit import embed
from edgecount.statistics.scan.null_law import CountLaw, count_laws
from edgecount.statistics.scan.scan import Scan
from edgecount.work import Work


@dataclass
class Ground:
    source: GraphSource
    unit_counts: Longs
    """By stratum and sample."""
    units: Units | None = None
    columns: Source | None = None
    """The columns before they were encoded, where the points came from a table."""
    _embedded: Floats | None = None
    _scanned: "Scanned | None" = None

    @classmethod
    def of(
        cls,
        source: GraphSource,
        group_of_row: Indices,
        units: Units | None = None,
        columns: Source | None = None,
    ) -> "Ground":
        counts = np.bincount(group_of_row)[None] if units is None else units.sizes(group_of_row)
        return cls(source, counts, units, columns)

    @property
    def stratum_of_row(self) -> Indices | None:
        units = self.units
        return units.stratum_of_unit[units.unit_of_row] if units and units.stratified else None

    def scanned(self, order: Indices, work: Work | None = None) -> "Scanned":
        """The sets, found once. `order` lists the rows by their content."""
        if self._scanned is None:
            sizes = self.unit_counts.sum(axis=0)
            columns = self.columns or Source.of_matrix(self.coordinates(order))
            scan = Scan(
                columns, order, sizes.min() / sizes.sum(), work or self.source.work.part(1, 1)
            )
            self._scanned = Scanned(scan, self.units, self.unit_counts)
        return self._scanned

    def coordinates(self, order: Indices) -> Floats:
        """The points, or coordinates recovered from given distances."""
        if self.source.distance != "given":
            return self.source.points
        if self._embedded is None:
            self._embedded = embed(self.source.points, order)[np.argsort(order)].round(9)
        return self._embedded


@dataclass(frozen=True)
class Scanned:
    scan: Scan
    units: Units | None
    unit_counts: Longs

    @cached_property
    def laws(self) -> list[CountLaw]:
        return count_laws(self.scan, self.units, self.unit_counts)

    def counts(self, group_of_row: Indices) -> Floats:
        """Rows by sample and set."""
        groups = group_of_row[self.scan.order].astype(np.int64)
        return self.scan.totals(groups, np.ones(len(groups)))

    def adjusted_log_p(self, counts: Floats, sizes: Longs) -> Floats:
        """By tested sample and set, with Bonferroni's correction for all of them."""
        scan = self.scan
        tested = range(1 if len(sizes) == 2 else len(sizes))
        log_p = np.array([self.laws[g].log_p(counts[g], sizes[g]) for g in tested])
        tests = len(tested) * max(len(np.unique(scan.family)), 1)
        return np.asarray(np.minimum(log_p + np.log(tests / scan.weights), 0))
