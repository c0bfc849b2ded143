"""Each family's sampler, density and score must describe the same distribution."""

import numpy as np
import pytest
from scipy import stats

from edgecount import InvalidInput
from edgecount.power.models.pair import Pair
from edgecount.power.models.spec import ModelSpec

COMPONENTS = [{"mean": [0], "weight": 2}, {"mean": [2, 0, 1], "sd": 0.6}]
BOX = {"shape": "box", "radius": 1.0, "centre": [0.5, 0, -1]}
BALL = {"shape": "ball", "radius": 1.2, "centre": [0.3]}
COVARIANCE = [[1, 0.3, 0], [0.3, 1.2, 0], [0, 0, 0.9]]
SHIFT = {"theta1": [0.2, 0, 1], "theta2": [0.4]}
STRETCH = {"theta1": [1.1], "theta2": [1.0, 0.9, 1.2]}
MODELS = {
    "location": {"family": "normal_location", **SHIFT},
    "scale": {"family": "normal_scale", **STRETCH},
    "variance": {"family": "normal_scale", "parameter": "variance", **STRETCH},
    "location in a box": {"family": "normal_location", "truncation": BOX, **SHIFT},
    "location in a ball": {"family": "normal_location", "truncation": BALL, **SHIFT},
    "scale in a box": {"family": "normal_scale", "truncation": BOX, **STRETCH},
    "scale in a ball": {"family": "normal_scale", "truncation": BALL, **STRETCH, "theta2": [0.8]},
    "normal": {"family": "normal", "covariance2": COVARIANCE, **SHIFT},
    "t location": {"family": "student_t", **SHIFT},
    "t scale": {"family": "student_t", "parameter": "scale", **STRETCH},
    "t tails": {
        "family": "student_t",
        "parameter": "degrees_of_freedom",
        "theta1": [4],
        "theta2": [9],
    },
    "lognormal location": {"family": "lognormal", **SHIFT},
    "lognormal scale": {"family": "lognormal", "parameter": "scale", **STRETCH},
    "mixture weights": {
        "family": "normal_mixture",
        "components": COMPONENTS,
        "theta1": [1],
        "theta2": [3, 1],
    },
    "mixture scale": {
        "family": "normal_mixture",
        "components": COMPONENTS,
        "parameter": "scale",
        **STRETCH,
    },
}


def pair_of(fields, dimension=3):
    return Pair.of(ModelSpec.parse({"dimension": dimension} | fields))


@pytest.mark.parametrize("name", MODELS)
def test_the_density_ratio_turns_one_sample_into_the_other(name):
    pair, rows = pair_of(MODELS[name]), 40_000
    points = pair.sample(rows, rows, np.random.default_rng(0))
    assert pair.family.contains(points).all()
    # With equal sizes, E_f[u (1 - pi)] = E_g[u pi] for any function u.
    pi = 1 / (1 + np.exp(-pair.log_ratio(points)))
    residuals = (np.arange(2 * rows) < rows) - pi
    for u in (np.ones(2 * rows), pi, *np.tanh(points).T, *np.tanh(points).T ** 2):
        assert abs(np.mean(u * residuals)) < 4 * np.std(u * residuals) / np.sqrt(2 * rows)


@pytest.mark.parametrize("name", MODELS)
def test_the_score_is_the_derivative_of_the_log_density(name):
    pair = pair_of(MODELS[name])
    family, theta, h = pair.family, pair.theta1, pair.difference
    points = family.sample(theta, 50, np.random.default_rng(0))
    up, down = (family.log_density(theta + step * h, points) for step in (1e-5, -1e-5))
    assert family.score(theta, h, points) == pytest.approx((up - down) / 2e-5, abs=1e-6)


def test_densities_match_scipy():
    points = np.random.default_rng(0).random((20, 3)) * [1, 1, -1] + [0.1, 0, -0.5]
    low = np.array(BOX["centre"]) - 1.4
    expected = {
        "normal": stats.multivariate_normal([0.4] * 3, COVARIANCE).logpdf(points),
        "t location": stats.multivariate_t([0.4] * 3, df=5).logpdf(points),
        "location in a box": stats.truncnorm(low, low + 2, 0.4).logpdf(points).sum(axis=1),
        "location in a ball": stats.norm(0.4).logpdf(points).sum(axis=1)
        - stats.ncx2(3, 0.03).logcdf(1.44),
    }
    for name, values in expected.items():
        pair = pair_of(MODELS[name])
        assert pair.family.log_density(pair.theta2, points) == pytest.approx(values, abs=1e-6)


def test_a_ball_that_rejection_would_never_hit_is_sampled_exactly():
    ball = {"shape": "ball", "radius": 1.0}
    pair = pair_of({"family": "normal_scale", "theta1": [1], "truncation": ball}, dimension=30)
    squares = (pair.sample(5000, 0, np.random.default_rng(0)) ** 2).sum(axis=1)
    law = stats.chi2(30)
    assert law.cdf(1) < 1e-16
    assert stats.kstest(law.cdf(squares) / law.cdf(1), "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"family": "normal_scale", "theta1": [0]}, "must be positive"),
        ({"theta1": [0, 1]}, "theta1 has 2 entries; give 3"),
        ({"theta1": [float("nan")]}, "theta1"),
        ({"parameter": "weights"}, "parameter must be one of"),
        ({"family": "student_t", "truncation": BOX}, "truncation belongs to"),
        ({"family": "normal_mixture"}, "needs components"),
        ({"family": "normal", "covariance1": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}, "definite"),
        ({"family": "normal", "covariance1": [[1]]}, "3 rows of 3"),
        ({"theta1": [50], "truncation": BALL}, "almost no probability"),
        ({"family": "normal_scale", "theta1": [1, 2, 3], "truncation": BALL}, "one scale"),
        ({"family": "__import__('os')"}, "family"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        pair_of({"family": "normal_location", "theta1": [1]} | fields)
