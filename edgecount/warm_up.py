"""Compile every kernel, or load it from the disk cache, so that no request has to."""

import numpy as np

from edgecount.base.arrays import frozen
from edgecount.design.design import choose_design
from edgecount.design.gather import gather
from edgecount.explain.explain import Explainer
from edgecount.graphs import warm_up as graphs
from edgecount.graphs.search.cells import Router, find_cells
from edgecount.monitor.monitor import Monitor
from edgecount.options import parse_keywords
from edgecount.points.pool import Pooler
from edgecount.points.scaling import scale_columns
from edgecount.power.api import predict_power
from edgecount.tables.table import Column, Table
from edgecount.two_sample import two_sample_test
from edgecount.verdict.conclusion import conclude
from edgecount.work import Work


def warm_up() -> None:
    """This never runs polars, whose threads would not survive a fork."""
    graphs.warm_up()
    model = {"family": "normal_scale", "dimension": 3, "theta1": [1], "theta2": [1.5]}
    predict_power(model=model, n1=10, n2=10, precision=0.25, threads=1)
    points = np.random.default_rng(0).normal(size=(80, 3))
    scale_columns(points, "rank")
    for rows in (points, points.round()):
        two_sample_test(rows[:40], rows[40:], threads=1)
    # Relabelling spares the import of scipy.stats, which is a quarter of the start-up.
    two_sample_test(*points[:, :2].T, statistic="mann_whitney", permutations=99, threads=1)
    labels = Table(np.arange(40.0)[:, None] % 3, (Column("c", "category", ("a", "b", "c")),))
    two_sample_test(labels, labels, block_size=1, threads=1)
    phrases = Column("t", "category", tuple(f"phrase {row}" for row in range(80)))
    cells = np.column_stack([np.arange(80) % 2, np.arange(80) // 20, np.arange(80), points])
    table = Table(cells, (*map(Column, "gs"), phrases, *map(Column, "abc")))
    two_sample_test(data=table, group_column="g", strata_column="s", threads=1)
    two_sample_test(points[:40], points[40:], block_size=4, threads=1)
    _warm_the_scan()
    _warm_float32()
    Monitor(table, batch_column="s", threads=1).check(table, threads=1)


def _warm_the_scan() -> None:
    """Linked columns with shared values, which differ enough to need a bound on the p-value.

    The rows are too many for their sums to be one matrix product.
    """
    linked = np.random.default_rng(0).normal(size=(1200, 3)).cumsum(axis=1).round(1)
    linked[:, 2] = linked[:, 1] + (np.arange(1200) >= 600)
    two_sample_test(linked[:600], linked[600:], block_size=1, margin=0.1, threads=1)
    two_sample_test(linked[:600], linked[600:], block_size=4, margin=0.1, threads=1)


def _warm_float32() -> None:
    """Only large data stay float32 in a test, so these few rows are taken through its steps."""
    points = np.random.default_rng(0).standard_normal((80, 3), np.float32)
    options, work = parse_keywords({"metric": "cosine"}), Work()
    rows = gather(x=points[:40], y=points[40:], data=None, distances=None, n1=None, options=options)
    design = choose_design(rows, options, relabels=True)
    pooler = Pooler(design, options.metric, options.scale, work, compact=True)
    conclusion = conclude(pooler, options, work, None)
    Explainer(options, work, everything=False).explain(conclusion, pooler.shared_rows)
    find_cells(frozen(points), np.arange(80, dtype=np.int32), work, Router())
