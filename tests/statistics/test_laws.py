import numpy as np
import pytest
from scipy import stats

from edgecount.statistics.adaptive import laws
from tests.statistics import naive_adaptive

VALUES = np.append(0, np.geomspace(1e-9, 1e9, 399)).reshape(2, -1)


@pytest.mark.parametrize("freedom", [1, 7.5, 3000])
def test_chi_squared_agrees_with_scipy_however_far_out(freedom):
    expected = naive_adaptive.chi_squared(VALUES, freedom)
    assert laws.chi_squared(VALUES, freedom) == pytest.approx(expected, rel=1e-10, abs=1e-12)


@pytest.mark.parametrize("count", [1, 2, 500])
def test_the_largest_square_agrees_with_scipy_however_far_out(count):
    bound = stats.norm.logsf(np.sqrt(VALUES)) + np.log(2 * count)
    expected = -bound if count == 1 else np.logaddexp(0, -bound)
    assert laws.largest_square(VALUES, count) == pytest.approx(expected, rel=1e-10, abs=1e-12)
