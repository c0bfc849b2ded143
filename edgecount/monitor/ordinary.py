"""The ordinary test, which stands in until a monitor has enough batches to learn from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgecount.monitor.batches import Batches
from edgecount.monitor.options import MonitorOptions
from edgecount.monitor.reference.columns import Cells, Columns
from edgecount.monitor.reference.sample import some_rows
from edgecount.monitor.results import Unusual
from edgecount.results import TestResult
from edgecount.tables.table import Column, Table, name_key, quoted
from edgecount.two_sample import two_sample_test
from edgecount.work import Work

_KEPT_ROWS, _KEPT_CELLS = 8_000, 1 << 22
_FEWEST_ROWS, _TIMES_THE_BATCH = 1_000, 3
"""With a reference of three times the batch, an endless one would add only 15% to a z score."""


@dataclass(frozen=True)
class StandIn:
    values: NDArray[Any]
    """Rows of the reference, in the columns that are watched."""
    header: tuple[Column, ...] | None

    @classmethod
    def of(cls, batches: Batches, columns: Columns) -> "StandIn":
        table, rows, names = batches.table, np.concatenate(batches.rows), set(columns.names)
        kept = [j for j, column in enumerate(table.columns) if column.name in names]
        rows = rows[some_rows(len(rows), max(_KEPT_ROWS, _KEPT_CELLS // len(kept)))]
        plain = table.header is None and len(kept) == len(table.columns)
        header = None if plain else tuple(table.columns[j] for j in kept)
        return cls(table.values[rows[:, None], kept], header)

    def test(self, batch: Table, cells: Cells, options: MonitorOptions, work: Work) -> TestResult:
        """A batch meets only as many rows as can add to the power, and so costs what it should."""
        table = Table(self.values, self.header)
        rows = some_rows(len(table), max(_FEWEST_ROWS, _TIMES_THE_BATCH * len(batch)))
        ours = {j: own for j, own in enumerate(table.columns) if own.name in cells.positions}
        places = [cells.positions[own.name] for own in ours.values()]
        x = Table(table.values[rows][:, list(ours)], tuple(ours.values()))
        y = Table(
            batch.values[:, places],
            tuple(
                replace(batch.columns[j], name=own.name)
                for j, own in zip(places, x.columns, strict=True)
            ),
        )
        if table.header is None and batch.header is None:
            x, y = Table(x.values), Table(y.values)
        # A batch's own cells may look like numbers, where the reference shows that they are labels.
        labels = [
            own.name
            for own, theirs in zip(x.columns, y.columns, strict=True)
            if own.labels and (theirs.problem or theirs.type in ("number", "date"))
        ]
        there = {name_key(own.name) for own in ours.values()}
        columns, categorical = (
            [name for name in names or () if name_key(name) in there] or None
            for names in (options.columns, [*(options.categorical or ()), *labels])
        )
        return two_sample_test(
            x,
            y,
            alpha=options.alpha,
            margin=options.margin,
            columns=columns,
            categorical=categorical,
            threads=work.threads,
            progress=work.report,
        )


def unusual_in(test: TestResult) -> list[Unusual]:
    if test.verdict != "different" or test.explanation is None:
        return []
    sets = [
        Unusual(
            one.description,
            one.columns,
            one.shares[1],
            None,
            tuple(one.example_rows * (one.sample == "y")),
        )
        for one in test.explanation.sets
    ]
    leading = [
        next(
            (found for found in sets if found.columns == [one.name]),
            Unusual(f"{quoted(one.name)}: {one.description}", [one.name]),
        )
        for one in test.explanation.columns
        if one.significant
    ]
    return leading + [found for found in sets if found not in leading]
