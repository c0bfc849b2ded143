"""The samples as a test sees them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices, Longs, Points, frozen
from edgecount.design.rows.units import Grouping, Units
from edgecount.kernels.jit import entry
from edgecount.points.options import Distance, Metric, Scale, distance_of
from edgecount.tables.table import Cells, Column, Table

_ROWS_IN_CACHE, _ROWS_AT_ONCE = 2048, 256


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

    @classmethod
    def of_matrix(cls, points: Floats) -> "Source":
        width = points.shape[1]
        return cls((points,), np.arange(width), Table(points).columns, np.zeros(width, np.bool_))

    def cells(self, rows: Longs, columns: Longs) -> Floats:
        """The values of some compared columns, one per line. Missing cells are infinite."""
        rows = rows if self.taken is None else self.taken[rows]
        positions = self.positions[columns]
        lines, start = np.empty((len(columns), len(rows))), 0
        for piece in self.pieces:
            inside = None
            if len(self.pieces) > 1:
                inside = np.flatnonzero((rows >= start) & (rows < start + len(piece)))
            _gather(
                piece, rows if inside is None else rows[inside] - start, positions, lines, inside
            )
            start += len(piece)
        if (rounded := self.rounded[columns]).any():
            lines[rounded] = lines[rounded].astype(np.float32)
        return np.fmin(lines, np.inf, out=lines)

    def take(self, rows: Longs) -> "Source":
        return replace(self, taken=rows if self.taken is None else self.taken[rows])


def _gather(
    matrix: Points, rows: Longs, columns: Longs, lines: Floats, places: Longs | None
) -> None:
    """Fill some `places` of the lines, in an order that fetches each part of the matrix once."""
    if matrix.flags.c_contiguous:
        places = np.arange(len(rows)) if places is None else places
        rows, columns = np.array(rows, np.int64), np.array(columns, np.int64)
        _copy_across(frozen(matrix), rows, columns, places, lines)
        return
    where = slice(None) if places is None else places
    if len(rows) > _ROWS_IN_CACHE and matrix.flags.f_contiguous:
        for j, line in zip(columns, lines, strict=True):
            line[where] = matrix[:, j].take(rows, mode="clip")
    else:
        lines[:, where] = matrix[rows, columns[:, None]]


@entry
def _copy_across(matrix: Points, rows: Longs, columns: Longs, places: Longs, lines: Floats) -> None:
    for begin in range(0, len(rows), _ROWS_AT_ONCE):
        some, targets = rows[begin : begin + _ROWS_AT_ONCE], places[begin : begin + _ROWS_AT_ONCE]
        for j in range(len(columns)):
            for i in range(len(some)):
                lines[j, np.uint64(targets[i])] = matrix[np.uint64(some[i]), np.uint64(columns[j])]


@dataclass(frozen=True)
class Pooled:
    """All rows, encoded and scaled without regard to their sample."""

    points: Points
    """C-ordered and finite: N x d with d >= 1, or N x N when `distance` is `given`."""
    metric: Metric | Distance
    scale: Scale
    """The scaling that was applied."""
    group_of_row: Indices
    """0 for x and 1 for y; further groups count on."""
    group_names: tuple[str, ...]
    row_numbers: Longs
    """Where the caller had each row: in its own sample, or in the one table."""
    grouping: Grouping
    source: Source | None = None
    """None for given distances."""

    @property
    def distance(self) -> Distance:
        return distance_of(self.metric)

    @cached_property
    def units(self) -> Units | None:
        """What the test relabels. None stands for single rows."""
        return self.grouping.units(self.group_of_row)

    def with_strata_apart(self) -> Floats:
        """The points, or distances, moved so that a graph links rows within their stratum."""
        strata = self.grouping.stratum_of_row
        if strata is None or self.grouping.has_pairs_for_strata or self.distance == "cosine":
            return self.points
        if self.distance == "given":
            return np.asarray(self.points + self.points.max() * (strata[:, None] != strata))
        return np.column_stack(
            [self.points, strata * min(np.ptp(self.points, axis=0).sum(), 1e290)]
        )

    def take(self, rows: Longs) -> "Pooled":
        """These rows, in this order."""
        given = self.distance == "given"
        return replace(
            self,
            points=self.points[np.ix_(rows, rows)] if given else self.points[rows],
            group_of_row=self.group_of_row[rows],
            row_numbers=self.row_numbers[rows],
            grouping=self.grouping.take(rows),
            source=self.source and self.source.take(rows),
        )
