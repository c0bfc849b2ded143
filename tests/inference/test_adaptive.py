import numpy as np
import pytest

from benchmarks import alternatives as kinds
from edgecount import two_sample_test
from edgecount.graph_source import GraphSource
from edgecount.inference.decide import decide, p_values
from edgecount.inference.recipe import fit_recipe
from edgecount.options import TestOptions
from edgecount.work import Work
from tests.inference.naive import all_labellings, messy_points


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
    one_by_one = [decide(source, (~x).astype(np.int32), TestOptions(), Work()) for x in every[::40]]
    assert found[::40] == pytest.approx([decision.p_value for decision in one_by_one])


def test_fitted_polynomials_are_orthonormal_until_a_column_runs_out_of_values():
    rng = np.random.default_rng(0)
    points = np.column_stack([rng.gamma(2, size=500), rng.integers(3, size=500)])
    recipe = fit_recipe(points, np.arange(500))
    z = (np.clip(points * recipe.unit, recipe.low, recipe.high) - recipe.centre) * recipe.factor
    powers = [np.ones_like(z), z]
    for a, b, c in recipe.recurrence:
        powers.append(c * ((z - a) * powers[-1] - b * powers[-2]))
    gram = np.einsum("arc,brc->cab", powers, powers) / 500
    assert gram == pytest.approx(np.array([np.eye(5), np.diag([1, 1, 1, 0, 0])]), abs=1e-8)
