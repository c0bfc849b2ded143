"""Relabelling ends early where more of it could not change the answer."""

import numpy as np
import pytest

from edgecount import two_sample_test
from edgecount.calibration.bit_lanes import count_rows, sum_values
from edgecount.calibration.options import CalibrationOptions
from edgecount.calibration.p_value import calibrate
from edgecount.calibration.procedure import Procedure
from edgecount.work import Work

GROUPS = (np.arange(60) % 2).astype(np.int32)


class Sum(Procedure):
    order, salt = np.arange(60, dtype=np.int32), "0"

    def __init__(self, values):
        self.values = values

    def measure(self, bits, group):
        return np.stack([count_rows(bits), sum_values(bits, self.values, self.order)])

    def evidence(self, labellings):
        return labellings.sums[0, 1]

    def statistics(self, labellings, p_value):
        return {}


class Listed(Sum):
    """Its values under the labellings are given."""

    def measure(self, bits, group):
        batch, self.values = self.values[:256], self.values[256:]
        return np.stack([count_rows(bits), batch])


class Stopping(CalibrationOptions):
    def stops_when_settled(self, rows):
        return True


def test_stopping_keeps_the_p_value_uniform_and_changes_no_rejection():
    random, early, whole = np.random.default_rng(0), [], []
    for seed in range(1000):
        test = Sum(random.normal(size=60))
        early.append(calibrate(test, GROUPS, Stopping(alpha=0.01, seed=seed), Work()))
        whole.append(calibrate(test, GROUPS, CalibrationOptions(alpha=0.01, seed=seed), Work()))
    stopped, full = (np.array([one.p_value for one in own]) for own in (early, whole))
    assert ((stopped <= 0.01) == (full <= 0.01)).all() and (full <= 0.01).any()
    for level in (0.01, 0.05, 0.2, 0.5):
        assert np.mean(stopped <= level) <= level + 3 * np.sqrt(level * (1 - level) / 1000)
    assert np.mean([one.permutations for one in early]) < 400


class Impatient(Stopping):
    @property
    def relabellings(self):
        return 767

    @property
    def convincing(self):
        return 255


def test_stopping_where_nothing_matches_the_data_keeps_the_level():
    """Only the top ranks matter, so the data's rank among all the labellings is what is drawn."""
    random, found = np.random.default_rng(2), []
    options = Impatient(alpha=0.01)
    for rank in np.tile(np.arange(12), 150):
        null = random.permutation(767) + 0.5
        found.append(calibrate(Listed([767 - rank, *null]), GROUPS, options, Work()))
    p_values = np.array([one.p_value for one in found])
    assert {one.permutations for one in found} == {255, 767}
    for level in np.unique(p_values)[:7]:
        chance = np.mean(p_values <= level) * 12 / 768
        assert chance == pytest.approx(level, rel=0.08)


def test_a_large_test_stops_at_a_large_p_value_or_a_tiny_bound_unless_told_a_count():
    x, y = np.random.default_rng(1).normal(size=(2, 5000, 2))
    alike, apart = (two_sample_test(x, y + shift, explain=False) for shift in (0, 0.3))
    assert (alike.settings.permutations, apart.settings.permutations) == (255, 255)
    assert alike.p_value > 0.1 and apart.p_value < 1e-9
    told = two_sample_test(x, y + 0.3, permutations=999, explain=False)
    assert (told.settings.permutations, told.p_value) == (999, apart.p_value)
