import numpy as np
import pytest

from edgecount.calibration.multiplicity import holm


def test_holm_adjustment():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])
