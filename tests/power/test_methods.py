"""The three prediction methods, against enumeration and against each other."""

import itertools

import numpy as np
import pytest
from scipy import stats

from edgecount.graphs.source import GraphSource
from edgecount.power.models.pair import Pair
from edgecount.power.predict.crossing import CrossingSearch
from edgecount.power.simulate.conditional import ScoreLaw
from edgecount.power.simulate.dataset import DataSet
from edgecount.power.simulate.labels import redraw_labels, x_chances
from edgecount.power.simulate.tally import Estimate, Tally
from edgecount.power.spec import PowerSpec
from edgecount.statistics.edge.formulas import Scores
from edgecount.statistics.options import TestOptions
from edgecount.work import Work
from tests.cases.known_powers import normal, request


@pytest.mark.parametrize("n1", [2, 4])
def test_redrawn_labels_follow_the_enumerated_law(n1):
    log_ratio = np.array([1.0, -0.5, 0.3, 2.0, -1.0, 0.0])
    labels = redraw_labels(log_ratio, n1, 60_000, np.random.default_rng(0))
    assert labels[0].tolist() == [True] * n1 + [False] * (6 - n1)
    subsets = np.array(list(itertools.combinations(range(6), n1)))
    chances = np.exp(log_ratio[subsets].sum(axis=1))
    found = np.bincount(labels @ 2 ** np.arange(6), minlength=64)[(2**subsets).sum(axis=1)]
    assert found.sum() == 60_000
    assert found / 60_000 == pytest.approx(chances / chances.sum(), abs=0.01)


@pytest.mark.parametrize("spread", [0, 1, 150])
def test_the_chances_add_up_to_n1(spread):
    log_ratio = np.sort(np.random.default_rng(0).normal(size=500))[::-1] * spread
    assert x_chances(log_ratio, 100).sum() == pytest.approx(100, abs=1e-3)


@pytest.mark.parametrize("kind", ["knn", "mst"])
def test_the_conditional_moments_are_those_of_redrawn_labels(kind):
    spec = PowerSpec.parse(request(normal("scale", 5, 1, 1.4), 400, 200, "max", 2, kind))
    pair, rng = Pair.of(spec.model), np.random.default_rng(0)
    points = pair.sample(400, 200, rng)
    graph = GraphSource(points, "euclidean", Work()).graph(spec.test.graph)
    law = ScoreLaw.of(graph, x_chances(pair.log_ratio(points), 400), 400)

    labels = redraw_labels(pair.log_ratio(points), 400, 20_000, rng)
    labels = labels[:, np.argsort(graph.node_of_row)]
    first, second = np.repeat(labels, np.diff(graph.start), axis=1), labels[:, graph.target]
    scores = Scores.from_counts(law.moments, (first & second).sum(1), (~first & ~second).sum(1))
    drawn = np.array([scores.weighted, scores.difference])
    assert np.abs(law.mean).min() > 1.5
    assert law.mean == pytest.approx(drawn.mean(axis=1), abs=0.04)
    assert law.covariance == pytest.approx(np.cov(drawn), abs=0.05)


def test_the_spiral_integrates_the_normal_law_and_few_permutations_cost_power():
    points, rng = np.random.default_rng(0).normal(size=(100, 3)), np.random.default_rng(1)
    test = TestOptions(statistic="generalized", permutations=19)
    graph = GraphSource(points, "euclidean", Work()).graph(test.graph)
    law = ScoreLaw(ScoreLaw.of(graph, np.full(100, 0.5), 50).moments, np.array([2, 1]), np.eye(2))
    null, shifted = stats.chi2(2), stats.ncx2(2, 5)
    assert law.power(test, rng, permuted=False) == pytest.approx(
        shifted.sf(null.isf(0.05)), abs=0.004
    )
    beats_all_19 = shifted.expect(lambda value: null.cdf(value) ** 19)
    assert law.power(test, rng, permuted=True) == pytest.approx(beats_all_19, abs=0.02)


@pytest.mark.parametrize(
    ("model", "statistic"),
    [(normal("scale", 5, 1, 1.037), "max"), (normal("location", 3, 0, 0.085), "directed")],
)
def test_sampled_rows_agree_with_the_whole_graph(model, statistic):
    spec = PowerSpec.parse(request(model, 40_000, 20_000, statistic, 2))
    pair = Pair.of(spec.model)
    sets = [DataSet(pair, 40_000, 20_000, [spec.test], [0, number], Work()) for number in range(4)]
    sampled, whole = (
        np.mean([data.power(spec.test, method).power for data in sets])
        for method in ("sampled_rows", "conditional")
    )
    assert 0.2 < whole < 0.8
    assert sampled == pytest.approx(whole, abs=0.03)


def test_plain_outcomes_get_wilsons_interval():
    tally = sum((Tally.of(float(number < 7), 1) for number in range(40)), Tally())
    assert tally.estimate().interval == pytest.approx(
        stats.binomtest(7, 40).proportion_ci(0.95, "wilson")
    )


def test_the_search_finds_the_first_crossing_of_a_curve_that_falls_again():
    def power_at(value):
        power = 0.9 * np.exp(-(np.log(value / 20) ** 2)) + (value > 500) * 0.95
        return Estimate(power, power - 0.005, power + 0.005)

    crossing = CrossingSearch(power_at, 0.6, whole=False).first_crossing(2.0 ** np.arange(12))
    assert crossing.low < 20 * np.exp(-np.sqrt(np.log(1.5))) < crossing.high < 1.05 * crossing.low
    assert CrossingSearch(power_at, 0.99, whole=False).first_crossing(2.0 ** np.arange(12)) is None
