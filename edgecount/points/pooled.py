"""The samples as a test sees them."""

from dataclasses import dataclass, replace

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices, Longs
from edgecount.base.notice import Notice
from edgecount.design.summary import DataSummary
from edgecount.design.units import Units
from edgecount.points.options import Distance, Scale
from edgecount.tables.table import Cells, Column


@dataclass(frozen=True)
class Source:
    """The compared columns before encoding, so that an explanation can speak of them."""

    pieces: tuple[Cells, ...]
    """Stacked, these are the gathered rows. They may be the caller's own arrays."""
    positions: Longs
    """Where the compared columns are in the pieces, in an order that depends on content."""
    columns: tuple[Column, ...]
    """One per position."""
    rounded: Flags
    """Per position, whether the test saw the column rounded to float32."""
    taken: Longs | None = None
    """The gathered row behind each pooled row, if they are not the same."""

    def cells(self, rows: Longs, columns: Longs) -> Floats:
        """The values of some compared columns, one per line. Missing cells are infinite."""
        rows = rows if self.taken is None else self.taken[rows]
        positions = self.positions[columns]
        lines = np.empty((len(columns), len(rows)))
        start = 0
        for piece in self.pieces:
            inside = np.flatnonzero((rows >= start) & (rows < start + len(piece)))
            if len(inside):
                # The rows come sample by sample, except in a view.
                run = inside[-1] - inside[0] + 1 == len(inside)
                where = slice(inside[0], inside[-1] + 1) if run else inside
                lines[:, where] = piece[rows[where] - start, positions[:, None]]
            start += len(piece)
        if (rounded := self.rounded[columns]).any():
            lines[rounded] = lines[rounded].astype(np.float32)
        return np.fmin(lines, np.inf, out=lines)

    def take(self, rows: Longs) -> "Source":
        return replace(self, taken=rows if self.taken is None else self.taken[rows])


@dataclass(frozen=True)
class Pooled:
    """All rows, encoded and scaled without regard to their sample."""

    points: Floats
    """C-ordered and finite: N x d with d >= 1, or N x N when `distance` is `given`."""
    distance: Distance
    scale: Scale
    """The scaling that was applied."""
    group_of_row: Indices
    """0 for x and 1 for y; further groups count on."""
    group_names: tuple[str, ...]
    row_numbers: Longs
    """Where the caller had each row: in its own sample, or in the one table."""
    summary: DataSummary
    found_units: Units | None = None
    warnings: tuple[Notice, ...] = ()
    source: Source | None = None
    """None for given distances."""

    @property
    def units(self) -> Units | None:
        """What the test relabels. None stands for single rows."""
        return self.found_units if self.summary.dependence else None

    def take(self, rows: Longs) -> "Pooled":
        """These rows, in this order."""
        given = self.distance == "given"
        return replace(
            self,
            points=self.points[np.ix_(rows, rows)] if given else self.points[rows],
            group_of_row=self.group_of_row[rows],
            row_numbers=self.row_numbers[rows],
            found_units=self.found_units and self.found_units.take(rows),
            source=self.source and self.source.take(rows),
        )
