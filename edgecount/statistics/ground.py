"""All that a statistic may know of the rows. None of it changes under relabelling."""

from dataclasses import dataclass

from edgecount.base.arrays import Indices, Longs
from edgecount.design.rows.units import Units
from edgecount.graphs.source import GraphSource


@dataclass(frozen=True)
class Ground:
    source: GraphSource
    units: Units | None = None
    unit_counts: Longs | None = None
    """By stratum and sample."""

    @property
    def stratum_of_row(self) -> Indices | None:
        units = self.units
        return units.stratum_of_unit[units.unit_of_row] if units and units.stratified else None
