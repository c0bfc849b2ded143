import numpy as np
import pytest
from scipy import stats

from edgecount import two_sample_test
from tests.statistics.naive import all_labellings


def hotelling(x, y):
    pooled = ((len(x) - 1) * np.cov(x.T) + (len(y) - 1) * np.cov(y.T)) / (len(x) + len(y) - 2)
    gap = x.mean(axis=0) - y.mean(axis=0)
    return gap @ np.linalg.solve(pooled, gap) / (1 / len(x) + 1 / len(y))


def mahalanobis_depth(z, x):
    offset = z - x.mean(axis=0)
    return 1 / (1 + offset @ np.linalg.solve(np.cov(x.T), offset))


def spatial_depth(z, x):
    units = [(z - row) / np.linalg.norm(z - row) for row in x if (z != row).any()]
    return 1 - np.linalg.norm(np.sum(units, axis=0) / len(x))


def quality_index(depth):
    def index(x, y):
        of_x, of_y = ([depth(row, x) for row in sample] for sample in (x, y))
        return np.mean(np.less.outer(of_x, of_y))

    return index


def samples(columns, n1=30, n2=22):
    rng = np.random.default_rng(columns)
    return rng.normal(size=(n1, columns)), rng.normal(0.4, 1.4, size=(n2, columns))


def run(name, x, y, **options):
    return two_sample_test(x, y, statistic=name, scale="none", **options).statistics[name]


def test_hotelling_follows_the_f_law_and_ignores_a_redundant_column():
    x, y = samples(4)
    expected = [hotelling(x, y), stats.f.sf(hotelling(x, y) * 47 / (4 * 50), 4, 47)]
    for mix in (np.eye(4), np.column_stack([np.eye(4), [1, 2, 0, 0]])):
        found = run("hotelling", x @ mix, y @ mix, calibration="asymptotic")
        assert [found.value, found.p_value] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "outside"),
    [
        ("likelihood_ratio", stats.bartlett),
        ("kolmogorov_smirnov", stats.ks_2samp),
        ("mann_whitney", stats.mannwhitneyu),
    ],
)
def test_one_column_agrees_with_scipy(name, outside):
    x, y = (np.round(sample[:, 0], 1) for sample in samples(1))
    found = run(name, x, y, calibration="asymptotic")
    assert [found.value, found.p_value] == pytest.approx(list(outside(x, y)), rel=1e-9)


@pytest.mark.parametrize(
    ("name", "columns", "naive"),
    [
        ("hotelling", 2, hotelling),
        ("likelihood_ratio", 1, lambda x, y: stats.bartlett(x[:, 0], y[:, 0]).statistic),
        ("kolmogorov_smirnov", 1, lambda x, y: stats.ks_2samp(x[:, 0], y[:, 0]).statistic),
        ("mann_whitney", 1, lambda x, y: np.sum(x > y.T)),
        ("depth_mahalanobis", 2, quality_index(mahalanobis_depth)),
        ("depth_spatial", 2, quality_index(spatial_depth)),
    ],
)
def test_permutation_p_value_equals_a_naive_enumeration(name, columns, naive):
    x, y = samples(columns, 6, 3)
    pooled = np.vstack([x, y])
    values = np.array([naive(pooled[is_x], pooled[~is_x]) for is_x in all_labellings(9, 6)])
    two_sided = name.startswith(("depth", "mann"))
    evidence = abs(values - values.mean()) if two_sided else values
    found = run(name, x, y, calibration="permutation")
    assert found.value == pytest.approx(values[0])
    assert found.p_value == pytest.approx(np.mean(evidence >= evidence[0] - 1e-9))


@pytest.mark.parametrize("calibration", ["auto", "asymptotic"])
@pytest.mark.parametrize(
    "name",
    [
        "hotelling",
        "likelihood_ratio",
        "depth_mahalanobis",
        "depth_spatial",
        "kolmogorov_smirnov",
        "mann_whitney",
    ],
)
def test_identical_rows_show_no_difference(name, calibration):
    assert run(name, [3.0] * 8, [3.0] * 9, calibration=calibration).p_value == 1
