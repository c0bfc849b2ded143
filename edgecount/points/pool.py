"""From what the caller gave to the pooled points that a test runs on."""

from typing import Any

import numpy as np

from edgecount.base.arrays import Floats
from edgecount.base.errors import InvalidInput
from edgecount.base.notice import Notice
from edgecount.design.design import Design, choose_design
from edgecount.design.gather import Gathered, gather_groups, gather_pair, own_numbers, two_groups
from edgecount.design.options import SampleOptions
from edgecount.design.roles import assign_roles
from edgecount.design.summary import DataSummary, Group, LeftOut
from edgecount.design.units import declared_blocks
from edgecount.kernels.hashing import row_hashes
from edgecount.points.encoding import Encoded, encode, recode_categories
from edgecount.points.options import Metric, Scale, applied_scale
from edgecount.points.pooled import Pooled
from edgecount.points.shared_rows import SharedRows, find_shared_rows
from edgecount.tables.convert import as_distances
from edgecount.tables.table import quoted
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
    relabels: bool,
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
    angular, scale = metric == "cosine", applied_scale(metric, scale)
    encoded = encode(rows, roles, scale, angular=angular)
    if angular:
        _check_directions(encoded.points, rows)
    work.report(0.8)
    twins = find_shared_rows(row_hashes(encoded.points), rows.group_of_row, rows.sizes)
    design = choose_design(rows, roles, encoded.source.positions, options, relabels=relabels)
    summary, grouping = _summary(rows, design, encoded, scale, twins), design.grouping
    pooled = Pooled(
        encoded.points,
        metric,
        scale,
        rows.group_of_row,
        rows.group_names,
        rows.row_numbers,
        summary,
        grouping.units,
        (*rows.warnings, *_notices(summary, twins), *grouping.warnings),
        encoded.source,
    )
    return pooled if grouping.kept is None else pooled.take(grouping.kept)


def _pool_distances(distances: Any, n1: int | None, options: SampleOptions) -> Pooled:
    for name in ("group_column", "columns", "exclude", "categorical", "cluster_column"):
        if getattr(options, name) is not None:
            raise InvalidInput(f"{name} needs a table; it cannot be used with distances")
    matrix = as_distances(distances, n1)
    assert n1 is not None
    sizes = [int(n1), len(matrix) - int(n1)]
    groups = two_groups(*sizes)
    # A row is known by the first row that it coincides with.
    twins = find_shared_rows(matrix.argmin(axis=1).astype(np.uint64), groups, sizes)
    design = declared_blocks(options.block_size or 1, groups, sizes)
    summary = DataSummary(
        groups=[Group("x", sizes[0]), Group("y", sizes[1])],
        shared_rows=twins.shared,
        dependence=design.dependence,
    )
    warnings = tuple(_notices(summary, twins))
    return Pooled(
        matrix,
        "given",
        "none",
        groups,
        ("x", "y"),
        own_numbers(sizes),
        summary,
        design.units,
        warnings,
    )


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


def _summary(
    rows: Gathered, design: Design, encoded: Encoded, scale: Scale, twins: SharedRows
) -> DataSummary:
    names, roles = [column.name for column in rows.columns], design.roles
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
        dependence=design.grouping.dependence,
    )


def _notices(summary: DataSummary, twins: SharedRows) -> list[Notice]:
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
