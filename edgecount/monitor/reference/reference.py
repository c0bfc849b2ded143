"""Fit the sets on a history, and take any batch's shares of them."""

from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Longs, Words
from edgecount.kernels.hashing import row_hashes
from edgecount.monitor.batches import Batches
from edgecount.monitor.options import MonitorOptions
from edgecount.monitor.reference.axes import Axes
from edgecount.monitor.reference.columns import Cells, Columns, choose_columns
from edgecount.monitor.reference.neighbours import Neighbours
from edgecount.monitor.reference.one_column import OneColumn
from edgecount.monitor.reference.pairs import Pairs
from edgecount.monitor.reference.sample import Sample, draw, some_rows
from edgecount.monitor.reference.scaling import Scaling
from edgecount.monitor.reference.sets import Rule, Sets, Subject
from edgecount.work import Work

_FOLDS = 8
"""A plain reference is cut into these, so that each row can be measured against other rows."""
_MOST_POINTS = 1024
"""Of a batch's rows, which are measured as a whole."""
_FEW_REPEATS, _MANY_REPEATS = 0.002, 0.25


class _Measured(NamedTuple):
    """A batch's measures, by what took them."""

    one_column: list[Floats]
    pairs: list[Floats]
    repeats: list[Floats]
    neighbours: list[Floats]
    axes: list[Floats]


@dataclass(frozen=True)
class Measures:
    one_column: OneColumn
    pairs: Pairs
    scaling: Scaling
    neighbours: Neighbours
    axes: Axes | None

    @classmethod
    def fit(cls, sample: Sample) -> "Measures":
        scaling = Scaling.fit(sample)
        points = scaling.points(sample.lines)
        axes = Axes.fit(points) if sample.wide else None
        neighbours = Neighbours.fit(points, wide=sample.wide)
        return cls(OneColumn.fit(sample), Pairs.fit(sample), scaling, neighbours, axes)

    def of(self, lines: Floats, keys: Words, own: Floats, span: slice, work: Work) -> _Measured:
        """A batch of the history has its `own` lines in the sample, at `span`."""
        points = self.scaling.points(lines[:, some_rows(lines.shape[1], _MOST_POINTS)])
        return _Measured(
            self.one_column.measures(lines, own),
            self.pairs.measures(lines, own),
            [_repeats(keys)],
            self.neighbours.measures(points, span, work),
            self.axes.measures(points, self.neighbours.points[span]) if self.axes else [],
        )

    def sets(self, sample: Sample, folds: list[_Measured], row_numbers: Longs) -> Sets:
        """From the sample's own measures."""
        at_pairs, at_repeats, at_neighbours, at_axes, _ = accumulate(map(len, folds[0]))
        [repeats], neighbours, axes = (
            [np.concatenate(lines) for lines in zip(*parts, strict=True)]
            for parts in zip(*(fold[2:] for fold in folds), strict=True)
        )
        repeated = Rule(at_repeats, 1, 1, "repeat another row of the batch", only_more=True)
        tied = bool(_repeats(row_hashes(sample.lines[:, :_MOST_POINTS].T)).mean() > _MANY_REPEATS)
        return Sets.of(
            [
                *self.one_column.subjects(sample),
                *self.pairs.subjects(sample, at_pairs),
                Subject((), [repeated] if repeats.mean() < _FEW_REPEATS else []),
                *self.neighbours.subjects(neighbours, at_neighbours, row_numbers, tied=tied),
                *(self.axes.subjects(axes, at_axes) if self.axes else ()),
            ]
        )


@dataclass(frozen=True)
class Reference:
    columns: Columns
    measures: Measures
    sets: Sets

    def measure(self, cells: Cells, work: Work) -> list[Floats]:
        return [
            *chain(*self.measures.of(cells.lines, cells.keys, cells.lines[:, :0], slice(0), work))
        ]


def prepare(batches: Batches, options: MonitorOptions, work: Work) -> tuple[Reference, Floats]:
    """Also each batch's shares, taken as if the batch had not helped to fit the sets."""
    drawn = draw(batches.rows, batches.table.values.shape[1])
    columns = choose_columns(batches, drawn, options)
    row_numbers = np.concatenate(drawn)
    folds = drawn if len(drawn) > 1 else np.array_split(row_numbers, _FOLDS)
    cells = columns.read(batches.table_of(row_numbers))
    sample = Sample(columns.watched, cells.lines, np.cumsum([0, *map(len, folds)]))
    measures = Measures.fit(sample)

    def measure(fold: int, rows: Longs | None = None) -> _Measured:
        span = sample.span(fold)
        lines, keys = cells.lines[:, span], cells.keys[span]
        if rows is not None:
            whole = columns.read(batches.table_of(rows))
            lines, keys = whole.lines, whole.keys
        return measures.of(lines, keys, cells.lines[:, span], span, Work())

    sampled = work.part(0.1, 0.4).map(measure, range(len(folds)))
    sets = measures.sets(sample, sampled, row_numbers)

    def shares_of(fold: int) -> Floats:
        whole = len(drawn) == 1 or len(drawn[fold]) == len(batches.rows[fold])
        return sets.shares(
            [*chain(*(sampled[fold] if whole else measure(fold, batches.rows[fold])))]
        )

    shares = np.array(work.part(0.4, 1).map(shares_of, range(len(folds))))
    return Reference(columns, measures, sets), shares if len(drawn) > 1 else shares.mean(0)[None]


def _repeats(keys: Words) -> Floats:
    """1 in each row that an earlier one equals."""
    marks = np.ones(len(keys))
    marks[np.unique(keys, return_index=True)[1]] = 0
    return marks
