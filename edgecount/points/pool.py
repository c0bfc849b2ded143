"""From a design to the pooled points of each of its trials, and an account of what was done."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from edgecount.base.arrays import Floats, Points
from edgecount.base.errors import InvalidInput
from edgecount.base.notice import Notice
from edgecount.design.columns.derived import Derived
from edgecount.design.design import Design
from edgecount.design.gather import Gathered
from edgecount.design.readings import Reading, Trial
from edgecount.design.summary import DataSummary, Group, LeftOut
from edgecount.kernels.hashing import row_hashes
from edgecount.points.abundances import abundance_distances
from edgecount.points.alignment import aligned
from edgecount.points.encoding import Encoded, encode
from edgecount.points.options import (
    Distance,
    Metric,
    Scale,
    applied_scale,
    check_matrix_rows,
    measures_from_zero,
)
from edgecount.points.pooled import Pooled
from edgecount.points.shared_rows import SharedRows, find_shared_rows
from edgecount.tables.table import Column, quoted
from edgecount.work import Work

_WHY_LEFT_OUT = {"id": "ids", "time_index": "time stamps", "constant": "constant", "empty": "empty"}


class Pooler:
    """Trials on the same columns share their points."""

    def __init__(
        self, design: Design, metric: Metric, scale: Scale, work: Work, *, compact: bool = False
    ) -> None:
        """With `compact`, the points of float32 data are float32 too."""
        self._compact = compact and metric not in ("braycurtis", "jaccard")
        self.design, self._rows, self._work = design, design.rows, work
        self._metric: Metric | Distance = metric if design.rows.distances is None else "given"
        self._scale = applied_scale(self._metric, scale)
        self._encodings: dict[tuple[int, ...], Encoded] = {}
        self._matrices: dict[tuple[int, ...], Floats] = {}
        if design.rows.distances is None:
            check_matrix_rows(metric, len(design.rows.group_of_row))

    def pooled(self, trial: Trial) -> Pooled:
        rows, grouping, points = self._rows, trial.grouping, self._points(trial)
        strata = grouping.stratum_of_row
        if (
            strata is not None
            and not measures_from_zero(self._metric)
            and not grouping.has_pairs_for_strata
        ):
            # Two aligned rows are mirror images, which would hide a change of spread.
            points = aligned(points, strata, rescale=self._scale != "none")
        source = self._encoded(trial).source if rows.distances is None else None
        described = rows.group_of_row, rows.group_names, rows.row_numbers, grouping, source
        pooled = Pooled(points, self._metric, self._scale, *described)
        return pooled if grouping.kept is None else pooled.take(grouping.kept)

    def _encoded(self, trial: Trial) -> Encoded:
        if trial.columns not in self._encodings:
            from_zero = measures_from_zero(self._metric)
            encoded = encode(
                self._rows,
                trial.columns,
                self._scale,
                Work(self._work.threads),
                from_zero=from_zero,
                compact=self._compact,
            )
            if self._metric == "cosine":
                _check_directions(encoded.points, self._rows)
            self._encodings[trial.columns] = encoded
        return self._encodings[trial.columns]

    def _points(self, trial: Trial) -> Points:
        if self._rows.distances is not None:
            return self._rows.distances
        points = self._encoded(trial).points
        if self._metric == "braycurtis" or self._metric == "jaccard":
            if trial.columns not in self._matrices:
                self._matrices[trial.columns] = abundance_distances(
                    points, self._metric, self._work
                )
            return self._matrices[trial.columns]
        return points

    @cached_property
    def shared_rows(self) -> SharedRows:
        trial, rows = self.design.readings[0].trials[0], self._rows
        found = trial.grouping.dependence
        paired = found is not None and found.paired and found.kind == "clusters"
        if rows.distances is None:
            points = self._encoded(trial).points
            return find_shared_rows(
                row_hashes(points, self._work.threads), rows.group_of_row, points, paired=paired
            )
        # A row is known by the first row that it coincides with.
        firsts = rows.distances.argmin(axis=1).astype(np.uint64)
        return find_shared_rows(firsts, rows.group_of_row, rows.distances, paired=paired)

    def summary(self, reading: Reading) -> DataSummary:
        design, rows, trial = self.design, self._rows, reading.trials[0]
        summary = DataSummary(
            groups=list(map(Group, rows.group_names, rows.sizes)),
            left_out=design.left_out,
            shared_rows=self.shared_rows.shared,
            dependence=trial.grouping.dependence,
            strata=design.strata,
            ids=design.ids,
            notes=list(rows.notes),
        )
        if rows.distances is not None:
            return summary
        encoded = self._encoded(trial)
        used = [rows.columns[j] for j in sorted(encoded.source.positions)]
        values = [column for column in used if _aspect(column) != "presence"]
        order = {column.name: j for j, column in reversed(list(enumerate(rows.columns)))}

        def names(columns: list[Column]) -> list[str]:
            return sorted({column.name for column in columns}, key=order.__getitem__)

        return replace(
            summary,
            columns=names(used),
            scaled=names(used) if self._scale != "none" else [],
            categorical=names([column for column in values if column.labels]),
            text=names(
                [column for column in values if _aspect(column) in ("length", "characters")]
            ),
            filled=list(dict.fromkeys(encoded.filled)),
            left_out=[*design.left_out, *self._unused(trial, names(values))],
            merged=names([rows.columns[j] for j in encoded.merged]),
        )

    def _unused(self, trial: Trial, used: list[str]) -> list[LeftOut]:
        """Columns that another reading compares, or that turned out not to vary."""
        rows, design = self._rows, self.design
        offered = {
            rows.columns[j].name: j for j in trial.columns if _aspect(rows.columns[j]) != "presence"
        }
        known, unused = {*used, *(entry.column for entry in design.left_out)}, []
        for j, column in enumerate(rows.columns):
            if j == rows.group_position or isinstance(column, Derived) or column.name in known:
                continue
            if column.name in offered:
                empty = np.isnan(rows.cells(j)).all()
                unused.append(LeftOut(column.name, "empty" if empty else "constant"))
            else:
                unused.append(
                    LeftOut(column.name, "subject" if column.name in design.subjects else "id")
                )
        return unused

    def notices(self, summary: DataSummary) -> list[Notice]:
        notices = []
        omissions = [
            f"{quoted(*names)} ({why})"
            for reason, why in _WHY_LEFT_OUT.items()
            if (names := [entry.column for entry in summary.left_out if entry.reason == reason])
        ]
        if omissions and self._rows.distances is None:
            notices.append(Notice("columns_left_out", f"Left out: {'; '.join(omissions)}."))
        if summary.merged:
            message = (
                "Values that differ only by float32 rounding were merged in column "
                f"{quoted(*summary.merged)}."
            )
            notices.append(Notice("float32_merged", message))
        if self.shared_rows.suspicious:
            message = (
                f"{summary.shared_rows:,} row(s) occur in more than one sample. Copies make "
                "samples look more alike than independent draws would, and can hide a difference."
            )
            notices.append(Notice("shared_rows", message))
        return [*self._rows.warnings, *notices, *self.design.notices]


def _aspect(column: Column) -> str | None:
    return column.aspect if isinstance(column, Derived) else None


def _check_directions(points: Floats, rows: Gathered) -> None:
    directed = points.any(axis=1)
    if not directed.all():
        row = int(directed.argmin())
        place = f"row {rows.row_numbers[row]}"
        if rows.group_position is None:
            place = f"{rows.group_names[rows.group_of_row[row]]}: {place}"
        raise InvalidInput(
            f"{place} (counting from 0) is all zeros, so it has no cosine distance; "
            "remove it or use another metric"
        )
