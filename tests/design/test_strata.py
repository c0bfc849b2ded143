"""Strata, labels for given distances, and metrics for counts."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from edgecount import InvalidInput, two_sample_test
from edgecount.design.rows.units import Grouping
from tests.cases.nulls import sites

TESTS = [
    {},
    {"statistic": "max"},
    {"graph": "mst"},
    {"statistic": "hotelling"},
    {"statistic": "mann_whitney", "columns": ["a"]},
    {"statistic": "kolmogorov_smirnov", "columns": ["a"]},
]


@pytest.mark.parametrize("options", TESTS)
def test_a_shift_within_strata_is_found_against_the_trend_between_them(options):
    random = np.random.default_rng(0)
    x, y = sites(random, 0), sites(random, 1)
    assert two_sample_test(x, y, **options).reject
    assert not two_sample_test(x, y, strata_column="site", **options).reject
    y["a"] -= 1.5  # about what the sites add to y's mean
    assert two_sample_test(x, y, strata_column="site", **options).reject


def test_relabelling_stays_within_the_strata():
    table = {
        "arm": [0, 1, 0, 1, 1, 0, 0, 1, 1],
        "site": list("aabbbcccc"),
        "v": np.arange(9.0) ** 2,
    }
    result = two_sample_test(data=table, group_column="arm", strata_column="site")
    assert (result.settings.calibration, result.settings.permutations) == ("exact", 2 * 3 * 6)


@pytest.mark.parametrize(
    ("subjects", "groups", "units", "strata"),
    [
        ([0, 0, 1, 1, 0, 0, 1, 1], [0, 0, 1, 1, 1, 1, 0, 0], 4, 2),  # ids restart at each site
        ([0, 0, 1, 1, 0, 0, 1, 1], [0, 0, 1, 1, 0, 0, 1, 1], 2, 1),  # subjects visit both sites
    ],
)
def test_clusters_combine_with_strata(subjects, groups, units, strata):
    found = Grouping(np.array(subjects), np.arange(8) // 4).units(np.array(groups, np.int32))
    assert (len(found.stratum_of_unit), len(set(found.stratum_of_unit))) == (units, strata)


def test_strata_that_leave_nothing_to_compare_are_refused_or_reported():
    x, y = (
        {"v": np.arange(9.0), "site": [1] * 6 + [2] * 3},
        {"v": np.arange(9.0) / 2, "site": [1] * 9},
    )
    assert "lone_strata" in [w.code for w in two_sample_test(x, y, strata_column="site").warnings]
    with pytest.raises(InvalidInput, match="nothing to compare"):
        two_sample_test(x, y | {"site": [3] * 9}, strata_column="site")


def test_paired_hotelling_ranks_the_swaps_as_the_classical_test_does():
    random = np.random.default_rng(1)
    x = 50 * random.normal(size=9)
    y = x + 0.8 + random.normal(size=9)
    tables = ({"v": side, "patient": np.arange(9)} for side in (x, y))
    found = two_sample_test(*tables, cluster_column="patient", statistic="hotelling")
    swaps = stats.permutation_test((x - y,), np.mean, permutation_type="samples")
    assert found.p_value == pytest.approx(swaps.pvalue)


@pytest.mark.parametrize(
    "options", [{}, {"cluster_column": "subject"}, {"groups": ["0", "2"], "block_size": 1}]
)
def test_labelled_distances_give_what_their_points_give(options):
    random = np.random.default_rng(2)
    labels = {"arm": np.arange(90) // 3 % 3, "subject": np.arange(90) // 3}
    points = random.normal(size=(30, 2))[labels["subject"]] + random.normal(size=(90, 2))
    options |= {"group_column": "arm", "statistic": "max", "scale": "none"}
    given = two_sample_test(distances=cdist(points, points), data=labels, **options)
    direct = two_sample_test(data=labels | {"p": points[:, 0], "q": points[:, 1]}, **options)
    assert given.data.dependence == direct.data.dependence
    assert given.edges == direct.edges
    assert given.p_value == pytest.approx(direct.p_value, abs=0.06)
    assert len(given.pairwise or ()) == len(direct.pairwise or ())


def test_labels_must_match_the_distances():
    with pytest.raises(InvalidInput, match="one row of labels for each"):
        two_sample_test(distances=1 - np.eye(5), data={"g": [0, 0, 1, 1]}, group_column="g")


@pytest.mark.parametrize("metric", ["braycurtis", "jaccard"])
def test_abundance_metrics_are_scipys(metric):
    random = np.random.default_rng(3)
    rows = random.poisson(np.linspace(0.3, 3, 12), (80, 12)) * (1 + 9 * random.random((80, 1)))
    rows[40:, :4] += 3
    matrix = cdist(*[rows > 0 if metric == "jaccard" else rows] * 2, metric)
    result = two_sample_test(rows[:40], rows[40:], metric=metric)
    assert result.edges == two_sample_test(distances=matrix, n1=40).edges
    assert (result.verdict, result.settings.metric) == ("different", metric)
    with pytest.raises(InvalidInput, match="negative"):
        two_sample_test(rows[:40] - 1, rows[40:], metric=metric)
    with pytest.raises(InvalidInput, match="10,000 rows"):
        two_sample_test(np.ones((10_000, 2)), rows[:, :2], metric=metric)
