"""Compile every kernel, or load it from the disk cache, so that no request has to."""

import numpy as np

from edgecount.graphs import warm_up as graphs
from edgecount.power import warm_up as power
from edgecount.samples import warm as samples
from edgecount.samples.table import Column, Table
from edgecount.two_sample import two_sample_test


def warm_up() -> None:
    for package in (graphs, samples, power):
        package.warm_up()
    points = np.random.default_rng(0).normal(size=(80, 3))
    for rows in (points, points.round()):
        two_sample_test(rows[:40], rows[40:], threads=1)
    two_sample_test(points[:40, 0], points[40:, 0], statistic="mann_whitney", threads=1)
    labels = Table(np.arange(40.0)[:, None] % 3, (Column("c", "category", ("a", "b", "c")),))
    two_sample_test(labels, labels, block_size=1, threads=1)
