"""The bound for a difference of means, against the tail over all labellings."""

import numpy as np
import pytest

from edgecount import two_sample_test
from edgecount.calibration.means_bound import means_bound
from tests.statistics.naive import all_labellings


@pytest.mark.parametrize(("n1", "width"), [(9, 1), (9, 3), (4, 1), (14, 2)])
@pytest.mark.parametrize("law", ["normal", "signs", "lognormal"])
def test_it_is_never_below_the_exact_tail(law, n1, width):
    values = np.random.default_rng(n1 + width).normal(size=(18, width))
    values = {"normal": values, "signs": np.sign(values), "lognormal": np.exp(2 * values)}[law]
    values = values - values.mean(axis=0)
    totals = all_labellings(18, n1) @ values
    lengths = np.sum(totals @ np.linalg.inv(values.T @ values) * totals, axis=1)
    for place in np.argsort(-lengths)[[0, 3, 10, 30, 100, 1000]]:
        exact = np.mean(lengths >= lengths[place] - 1e-9)
        assert exact <= means_bound(values.T @ values, totals[place], n1, 18) <= 1


def test_two_separate_halves_are_near_their_exact_chance():
    """Of the C(18, 9) labellings, two part the values wholly."""
    bound = means_bound(np.array([[18.0]]), np.array([9.0]), 9, 18)
    assert 2 / 48_620 < bound < 0.005


def test_a_shift_spread_over_many_columns_goes_below_the_floor():
    x, y = np.random.default_rng(0).normal(size=(2, 500, 40))
    result = two_sample_test(x, y + 0.12, explain=False)
    assert result.p_value < 1e-9 and result.adaptive.fired.sees == "shift"
