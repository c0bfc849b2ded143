import numpy as np
import pytest
from scipy import stats

from edgecount import two_sample_test


def test_a_small_shift_in_large_samples_is_significant_and_small():
    x, y = np.random.default_rng(0).normal(size=(2, 50_000, 1))
    result = two_sample_test(x, y + 0.15, explain=False)
    assert (result.p_value, result.effect.magnitude) == (0.001, "small")


@pytest.mark.parametrize("n1", [10_000, 17_000])
def test_effect_size_estimates_its_integral(n1):
    grid, p = np.linspace(-12, 12, 4001), n1 / 20_000
    f, g = stats.norm.pdf(grid), stats.norm.pdf(grid, 1.5)
    truth = 1 - np.trapezoid(f * g / (p * f + (1 - p) * g), grid)
    points = np.random.default_rng(0).normal(size=20_000)
    effect = two_sample_test(points[:n1], points[n1:] + 1.5, k=5, explain=False).effect
    assert effect.interval[0] < truth < effect.interval[1] < effect.interval[0] + 0.07
    assert effect.henze_penrose == pytest.approx(1 - 2 * p * (1 - p) * (1 - effect.separation))
    best_error = np.trapezoid(np.minimum(p * f, (1 - p) * g), grid)
    assert effect.bayes_error[0] < best_error < effect.bayes_error[1]
