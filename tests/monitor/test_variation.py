"""A monitor's mathematics, against plain loops and simulation."""

import numpy as np
import pytest
from scipy import stats

from edgecount import Monitor
from edgecount.monitor.variation import standard_scores
from edgecount.work import Work
from tests.support.batches import history, orders, table
from tests.support.level import holds_its_level


def naive_score(values, sizes, eras, own):
    """DerSimonian and Laird's estimate from the other batches, with a mean for each era."""
    weights, spread, per_variance = np.minimum(sizes, 2 * np.median(sizes)) * 4, 0, 0
    others = np.arange(len(values)) != own
    for era in set(eras):
        w, a = weights[others & (eras == era)], values[others & (eras == era)]
        spread += w @ (a - np.average(a, weights=w)) ** 2
        per_variance += w.sum() - w @ w / w.sum()
    between = max(spread - (others.sum() - len(set(eras))), 0) / per_variance
    w, a = (some[others & (eras == eras[own])] for some in (weights, values))
    variance = between + 1 / weights[own] + (w**2) @ (between + 1 / w) / w.sum() ** 2
    return (values[own] - np.average(a, weights=w)) / np.sqrt(variance)


@pytest.mark.parametrize("seed", range(6))
def test_each_batch_is_scored_against_the_others(seed):
    random = np.random.default_rng(seed)
    sizes, eras = random.integers(5, 500, 20), np.arange(20) // (20, 16, 7)[seed % 3]
    values = random.normal(size=(20, 3)) * [0.001, 0.05, 1]
    expected = [[naive_score(set_, sizes, eras, own) for set_ in values.T] for own in range(20)]
    assert standard_scores(values, sizes, eras) == pytest.approx(np.array(expected), rel=1e-6)


def test_batch_size_is_allowed_for():
    random, sizes = np.random.default_rng(0), np.tile([60, 2000, 2000], 40)
    chances = np.sin(random.normal(0.6, 0.02, (120, 300))) ** 2
    shares = random.binomial(sizes[:, None], chances) / sizes[:, None]
    z = standard_scores(np.arcsin(np.sqrt(shares)), sizes, np.zeros(120, int))
    assert [z[sizes == size].std() for size in (60, 2000)] == pytest.approx([1, 1], abs=0.05)


@pytest.mark.parametrize("rows", [30, 600])
@pytest.mark.parametrize("levels", [None, 12])
def test_the_chance_that_an_edge_stays_in_the_batch_is_uniform_at_any_size(rows, levels):
    random = np.random.default_rng(rows)

    def draw(size):
        return random.integers(0, levels, (size, 3)) if levels else random.normal(size=(size, 3))

    fitted = Monitor(draw(6000)).prepared.reference.measures
    batches = [fitted.scaling.points(draw(rows).T.astype(float)) for _ in range(2400 // rows)]
    chances = np.concatenate(
        [fitted.neighbours.measures(points, slice(0), Work())[0] for points in batches]
    )
    assert stats.kstest(chances, "uniform").statistic < 0.07


def test_exchangeable_batches_alarm_no_more_than_alpha():
    monitors = [
        Monitor(history(20, 100 * k, rows=60), batch_column="day", threads=1) for k in range(8)
    ]
    assert holds_its_level(
        lambda run: monitors[run % 8].check(table(orders(10_000 + run, 60)), threads=1).alarm
    )
