"""From what the caller gave to the pooled points that a test runs on."""

from typing import Any

import numpy as np

from edgecount.errors import InvalidInput
from edgecount.notice import Notice
from edgecount.options import Metric, Scale
from edgecount.samples.gather import gather_pair, two_groups
from edgecount.samples.options import SampleOptions
from edgecount.samples.pooled import Pooled
from edgecount.samples.rounding import merge_roundings
from edgecount.samples.scaling import column_moments, scale_into
from edgecount.samples.summary import DataSummary, Group, LeftOut
from edgecount.samples.twins import find_twins, row_hashes
from edgecount.samples.validate import as_distances
from edgecount.work import Work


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
    if distances is not None:
        matrix = as_distances(distances, n1)
        assert n1 is not None
        return Pooled(matrix, "given", two_groups(n1, len(matrix) - n1), ("x", "y"), DataSummary())
    if x is None or y is None:
        raise InvalidInput("give both x and y")
    rows = gather_pair(x, y, options)
    names = [column.name for column in rows.columns]
    single = [column.single for column in rows.columns]
    merged = merge_roundings(rows.values, rows.group_of_row, 2, single)
    moments = column_moments(rows.values)
    chosen = np.flatnonzero((moments.deviation > 0) | (metric == "cosine"))
    points = np.zeros((len(rows.values), max(len(chosen), 1)))
    scale_into(points, rows.values, chosen, moments, "none" if metric == "cosine" else scale)
    sizes = np.bincount(rows.group_of_row).tolist()
    twins = find_twins(row_hashes(points), rows.group_of_row, sizes)
    summary = DataSummary(
        groups=[Group("x", sizes[0]), Group("y", sizes[1])],
        columns=[names[j] for j in chosen],
        left_out=[LeftOut(name, "constant") for j, name in enumerate(names) if j not in chosen],
        merged=[names[j] for j in merged],
        shared_rows=twins.shared,
    )
    notice = Notice("shared_rows", f"{twins.shared} rows are in both samples.")
    warnings = (notice,) if twins.suspicious else ()
    return Pooled(points, metric, rows.group_of_row, ("x", "y"), summary, None, warnings)
