"""The histograms and the view hold the data, and nothing that only stands in for it."""

import numpy as np
import pytest

from edgecount import two_sample_test
from edgecount.explain.columns.histogram import histogram_of
from edgecount.tables.table import Column

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    "cells",
    [
        RANDOM.normal(size=400),
        RANDOM.lognormal(10, 2, size=400),
        RANDOM.integers(0, 7, size=400) * 1.0,
        RANDOM.integers(0, 900, size=400) * 1.0,
        np.where(RANDOM.random(400) < 0.9, 0, RANDOM.exponential(size=400)),
        1e9 + RANDOM.normal(size=400) * 1e-3,
    ],
)
def test_a_histogram_agrees_with_counting(cells):
    cells = np.where(np.arange(400) % 10, cells, np.inf)
    found = histogram_of(Column("a"), cells, np.array([0, 150, 400]))
    assert 3 <= len(found.edges) <= 62
    for g, sample in enumerate(np.split(cells, [150])):
        counts, _ = np.histogram(sample[sample < np.inf], [-1e300, *found.edges, 1e300])
        shares = [found.below[g], *found.shares[g], found.above[g]]
        assert shares == pytest.approx(counts / len(sample), abs=1e-6)


@pytest.mark.parametrize("stray", [9999, np.inf])
def test_a_stray_value_is_counted_beside_the_bins(stray):
    x, y = np.random.default_rng(1).normal(size=(2, 100))
    y[:2] = stray
    found = two_sample_test({"a": x}, {"a": y + 2}).explanation.columns[0].histogram
    assert found.edges[-1] < 6 and found.above == [0, 0.02]


@pytest.mark.parametrize("width", [2, 8])
def test_the_view_draws_real_values_and_no_missing_ones(width):
    rows = np.random.default_rng(2).normal(size=(120, width)) + np.repeat([0, 3], 60)[:, None]
    rows[:, 0] += np.repeat([0, 9], 60)
    rows[::2, 1] = np.nan
    table = {f"c{j}": rows[:, j] for j in range(width)} | {"arm": np.repeat(["a", "b"], 60)}
    view = two_sample_test(data=table, group_column="arm").explanation.view
    given = np.array([table[name] for name in view.axes])
    given = given[:, ~np.isnan(given).any(axis=0)]
    assert (len(view.sample), view.left_out) == (given.shape[1], 120 - given.shape[1])
    assert max(view.edge_from + view.edge_to) < len(view.sample)
    for values, span, places in zip(
        given, view.ranges, (view.horizontal, view.vertical), strict=True
    ):
        drawn = span.low + np.sort(places) * (span.high - span.low)
        assert drawn == pytest.approx(np.sort(values), abs=0.01)
