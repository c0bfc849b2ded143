import numpy as np
import pytest

from edgecount import two_sample_test
from edgecount.graphs.source import GraphSource
from edgecount.points.pooled import Source
from edgecount.statistics.adaptive.feature_fit import fit_features
from edgecount.statistics.decide import decide, p_values
from edgecount.statistics.ground import Ground
from edgecount.statistics.options import TestOptions
from edgecount.statistics.scan.scan import Scan
from edgecount.work import Work
from tests.cases import alternatives as kinds
from tests.statistics import naive_adaptive
from tests.statistics.naive import all_labellings, messy_points


@pytest.mark.parametrize(
    ("make", "parts"),
    [
        (kinds.shift(20, 0.3), {"means", "whitened_means"}),
        (kinds.shift(100, 0.9, moved=1), {"column_mean"}),
        (kinds.off_plane(10, 30, 2), {"whitened_means"}),
        (kinds.spread(50, 0.9), {"radius", "spacing"}),
        (kinds.spread(20, 2.2, moved=1), {"column_spread"}),
        (kinds.correlated(3, 0.9), {"covariance"}),
        (kinds.skewed(10, 3), {"column_shapes"}),
        (kinds.through(kinds.correlated(2, 0.99), kinds.on_grid), {"weighted", "clumping"}),
        (kinds.correlated(40, 0.99), {"column_pair"}),
        (kinds.curve(0.02, 0.06), {"spacing", "clumping"}),
    ],
)
def test_each_kind_of_difference_fires_its_own_part(make, parts):
    result = two_sample_test(*make(np.random.default_rng(0), 200, 100), explain=False)
    assert result.p_value <= 0.005
    assert result.adaptive.fired.name in parts


def test_rare_values_in_a_small_sample_do_not_drown_a_shift():
    make, rng = kinds.beside_rare_flags(kinds.shift(5, 1.0), 60, 0.006), np.random.default_rng(0)
    assert all(two_sample_test(*make(rng, 300, 15), explain=False).reject for _ in range(10))


@pytest.mark.parametrize("seed", range(6))
def test_the_level_is_exact_over_all_labellings(seed):
    source = GraphSource(messy_points(np.random.default_rng(seed), 11), "euclidean", Work())
    every = all_labellings(11, 4)
    found = p_values(source, every, TestOptions(), Work())
    for level in np.unique(found):
        assert np.mean(found <= level) == pytest.approx(level)
    groups = (~every[::40]).astype(np.int32)
    one_by_one = [decide(Ground.of(source, own), own, TestOptions(), Work()) for own in groups]
    assert found[::40] == pytest.approx([decision.p_value for decision in one_by_one])


def test_fitted_polynomials_are_orthonormal_until_a_column_runs_out_of_values():
    rng = np.random.default_rng(0)
    points = np.column_stack([rng.gamma(2, size=500), rng.integers(3, size=500)])
    fit = fit_features(points, np.arange(500))
    z = (np.clip(points * fit.unit, fit.low, fit.high) - fit.centre) * fit.factor
    powers = [np.ones_like(z), z]
    for a, b, c in fit.recurrence:
        powers.append(c * ((z - a) * powers[-1] - b * powers[-2]))
    gram = np.einsum("arc,brc->cab", powers, powers) / 500
    assert gram == pytest.approx(np.array([np.eye(5), np.diag([1, 1, 1, 0, 0])]), abs=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_the_statistic_equals_its_naive_twin(seed):
    rng = np.random.default_rng(seed)
    points = rng.standard_t(2 + seed, size=(42, 5)) @ rng.normal(size=(5, 5))
    scan = Scan(Source.of_matrix(points), np.arange(42), 2 / 42, Work())
    values, surprises = naive_adaptive.statistic(points, scan, all_labellings(42, 2))
    result = two_sample_test(points[:2], points[2:], scale="none", block_size=1, explain=False)
    assert result.statistics["adaptive"].value == pytest.approx(
        values[0], abs=1e-5
    )  # the scan adds in single precision
    assert result.p_value == np.mean(values >= values[0])
    varying = surprises[np.ptp(surprises, axis=1) > 0]
    own = np.mean(varying >= varying[:, :1] - 1e-9, axis=1)
    assert [part.p_value for part in result.adaptive.parts] == pytest.approx(own)
