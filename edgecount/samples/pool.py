"""From what the caller gave to the pooled points that a test runs on."""

from dataclasses import replace
from typing import Any

import numpy as np

from edgecount.arrays import Floats, Longs
from edgecount.errors import InvalidInput
from edgecount.graphs.distinct import row_hashes
from edgecount.notice import Notice
from edgecount.options import Metric, Scale, TestOptions
from edgecount.samples.encoding import Encoded, encode, recode_categories
from edgecount.samples.gather import Gathered, gather_groups, gather_pair, two_groups
from edgecount.samples.options import SampleOptions
from edgecount.samples.pooled import Pooled, Source
from edgecount.samples.roles import Roles, assign_roles
from edgecount.samples.serial import detect_serial
from edgecount.samples.summary import DataSummary, Group, LeftOut
from edgecount.samples.table import quoted
from edgecount.samples.twins import Twins, find_twins
from edgecount.samples.units import Design, declared_blocks, detected_blocks, subject_design
from edgecount.samples.validate import as_distances
from edgecount.work import Work

_WHY_LEFT_OUT = {
    "id": "ids",
    "time_index": "time stamps",
    "constant": "constant",
    "empty": "empty",
}


def pool_samples(
    *,
    x: Any = None,
    y: Any = None,
    data: Any = None,
    distances: Any = None,
    n1: int | None = None,
    options: SampleOptions,
    metric: Metric,
    scale: Scale,
    work: Work,
) -> Pooled:
    """Pool `x` with `y`, the groups of `data`, or the rows of `distances` split after `n1`."""
    given = [value is not None for value in (x, y, data, distances)]
    if given not in ([True, True, False, False], [False, False, True, False], [False] * 3 + [True]):
        raise InvalidInput("give x and y, or data with group_column, or distances with n1")
    if distances is not None:
        return _pool_distances(distances, n1, options)
    if n1 is not None:
        raise InvalidInput("n1 goes with distances; leave it out")
    if data is None and options.group_column is not None:
        raise InvalidInput("group_column splits one table; leave it out when giving x and y")
    rows = gather_pair(x, y, options) if data is None else gather_groups(data, options)
    roles = assign_roles(rows, options)
    rows = recode_categories(rows, roles)
    work.report(0.3)
    angular = metric == "cosine"
    scale = "none" if angular else scale
    encoded = encode(rows, roles, scale, angular=angular)
    if angular:
        _check_directions(encoded.points, rows)
    work.report(0.8)
    twins = find_twins(row_hashes(encoded.points), rows.group_of_row, rows.sizes)
    design = _design(rows, roles, encoded, options)
    summary = _summary(rows, roles, encoded, scale, twins, design)
    warnings = (*rows.warnings, *_notices(summary, twins), *design.warnings)
    points, groups, source = encoded.points, rows.group_of_row, encoded.source
    if (kept := design.kept) is not None:
        points, groups, source = (
            points[kept],
            groups[kept],
            _source_rows(source, kept, rows.sizes[0]),
        )
    return Pooled(points, metric, groups, rows.group_names, summary, design.units, warnings, source)


def _source_rows(source: Source, kept: Longs, n1: int) -> Source:
    numbers = kept - n1 * (kept >= n1) if source.row_numbers is None else source.row_numbers[kept]
    pieces, start = [], 0
    for piece in source.pieces:
        pieces.append(piece[kept[(kept >= start) & (kept < start + len(piece))] - start])
        start += len(piece)
    return replace(source, pieces=tuple(pieces), row_numbers=numbers)


def _pool_distances(distances: Any, n1: int | None, options: SampleOptions) -> Pooled:
    for name in ("group_column", "columns", "exclude", "categorical", "cluster_column"):
        if getattr(options, name) is not None:
            raise InvalidInput(f"{name} needs a table; it cannot be used with distances")
    matrix = as_distances(distances, n1)
    assert n1 is not None
    sizes = [int(n1), len(matrix) - int(n1)]
    groups = two_groups(*sizes)
    # A row is known by the first row that it coincides with.
    twins = find_twins(matrix.argmin(axis=1).astype(np.uint64), groups, sizes)
    design = declared_blocks(options.block_size or 1, groups, sizes)
    summary = DataSummary(
        groups=[Group("x", sizes[0]), Group("y", sizes[1])],
        shared_rows=twins.shared,
        dependence=design.dependence,
    )
    warnings = tuple(_notices(summary, twins))
    return Pooled(matrix, "given", groups, ("x", "y"), summary, design.units, warnings)


def _check_directions(points: Floats, rows: Gathered) -> None:
    directed = points.any(axis=1)
    if not directed.all():
        row = int(directed.argmin())
        group = int(rows.group_of_row[row])
        if rows.row_numbers is None:
            place = f"{rows.group_names[group]}: row {row - group * rows.sizes[0]}"
        else:
            place = f"row {rows.row_numbers[row]}"
        raise InvalidInput(
            f"{place} (counting from 0) is all zeros, so it has no cosine distance; "
            "remove it or use another metric"
        )


def _design(rows: Gathered, roles: Roles, encoded: Encoded, options: SampleOptions) -> Design:
    if roles.subject is not None:
        name, cells = rows.columns[roles.subject].name, rows.cells(roles.subject)
        declared = options.cluster_column is not None
        return subject_design(name, cells, rows.group_of_row, declared=declared)
    if options.block_size is not None:
        return declared_blocks(options.block_size, rows.group_of_row, rows.sizes)
    serial = detect_serial(rows, roles, encoded.source.positions)
    if serial is None:
        return Design()
    # The normal law will ignore the blocks, and then it must have every row.
    if isinstance(options, TestOptions) and options.calibration == "asymptotic":
        serial = serial._replace(likeness=0.0)
    return detected_blocks(serial, rows.group_of_row, rows.sizes)


def _summary(
    rows: Gathered, roles: Roles, encoded: Encoded, scale: Scale, twins: Twins, design: Design
) -> DataSummary:
    names = [column.name for column in rows.columns]
    left_out = [LeftOut(names[j], reason) for j, reason in sorted(roles.left_out.items())]
    return DataSummary(
        groups=list(map(Group, rows.group_names, rows.sizes)),
        columns=[names[j] for j in roles.compared],
        scaled=[names[j] for j in roles.compared if scale != "none"],
        categorical=[names[j] for j in roles.compared if rows.columns[j].labels],
        filled=encoded.filled,
        left_out=rows.left_out + left_out,
        merged=[names[j] for j in sorted(encoded.merged)],
        shared_rows=twins.shared,
        dependence=design.dependence,
    )


def _notices(summary: DataSummary, twins: Twins) -> list[Notice]:
    notices = []
    omissions = [
        f"{quoted(*names)} ({why})"
        for reason, why in _WHY_LEFT_OUT.items()
        if (names := [entry.column for entry in summary.left_out if entry.reason == reason])
    ]
    if omissions:
        notices.append(Notice("columns_left_out", f"Left out: {'; '.join(omissions)}."))
    if summary.merged:
        message = (
            "Values that differ only by float32 rounding were merged in column "
            f"{quoted(*summary.merged)}."
        )
        notices.append(Notice("float32_merged", message))
    if twins.suspicious:
        message = (
            f"{twins.shared:,} row(s) occur in more than one sample. Copies make samples look "
            "more alike than independent draws would, and can hide a difference."
        )
        notices.append(Notice("shared_rows", message))
    return notices
