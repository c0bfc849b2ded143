import numpy as np
import polars as pl
import pytest

from edgecount import InvalidInput, predict_power, two_sample_test
from tests.cases.known_powers import normal

QUICK = {"graph": {"k": 5}, "calibration": "asymptotic"}


def pilot(seed, rows, shift=0.0, spread=1.0, dimension=3):
    x, y = np.random.default_rng(seed).normal(size=(2, rows, dimension))
    return {"x": x, "y": shift + spread * y}


def covers(result, power):
    return result.power_interval[0] <= power <= result.power_interval[1]


def test_with_no_difference_the_interval_includes_alpha():
    results = [predict_power(**pilot(seed, 40), n1=500, n2=500, test=QUICK) for seed in range(30)]
    assert sum(covers(result, 0.05) for result in results) >= 27


def test_no_sample_size_is_promised_from_noise():
    result = predict_power(**pilot(1, 60), target_power=0.8)
    assert (result.method, result.limit, result.n1) == ("pilot", None, 60)
    assert covers(result, 0.05)
    assert (result.solution.status, result.solution.n1) == ("unreachable", None)
    assert [warning.code for warning in result.warnings] == ["pilot_inconclusive"]


def test_a_large_pilot_pins_down_the_power_and_the_sample_size():
    model = normal("location", 3, 0, 0.5)
    truth = predict_power(model=model, n1=60, n2=60, test=QUICK, target_power=0.9)
    found = predict_power(**pilot(1, 2000, 0.5), n1=60, n2=60, test=QUICK, target_power=0.9)
    assert covers(found, truth.power) and np.ptp(found.power_interval) < 0.4
    low, high = found.solution.interval
    assert low <= truth.solution.n1 + truth.solution.n2 <= high < 3 * low


def test_a_clear_difference_extrapolates_upwards():
    curves = [{"over": "n"}, {"over": "k"}]
    result = predict_power(**pilot(2, 100, 1.0), n1=400, n2=400, test=QUICK, curves=curves)
    assert result.power_interval[0] > 0.9
    assert np.diff([point.power for point in result.curves[0].points]).min() >= 0
    assert [point.value for point in result.curves[1].points] == [1, 2, 4, 8, 16, 30]


def test_samples_far_apart_may_have_full_power_at_the_smallest_sizes():
    assert covers(predict_power(**pilot(5, 200, 20.0), n1=5, n2=5), 1)
    assert predict_power(**pilot(5, 200, 20.0), n1=2, n2=3).power == 0


def test_a_biased_test_shows_in_a_pilot():
    test = QUICK | {"statistic": "directed"}
    result = predict_power(**pilot(3, 1000, spread=0.85, dimension=20), n1=100, n2=100, test=test)
    assert [warning.code for warning in result.warnings] == ["biased_test"]


def test_clusters_are_subsampled_whole():
    rng = np.random.default_rng(4)
    values = np.repeat(rng.normal(size=(80, 2)), 4, axis=0) + 0.05 * rng.normal(size=(320, 2))
    subject = np.repeat(np.arange(80), 4)
    table = pl.DataFrame(
        {"a": values[:, 0], "b": values[:, 1], "subject": subject, "arm": subject % 2}
    )
    samples = {"group_column": "arm", "cluster_column": "subject"}
    assert covers(predict_power(data=table, samples=samples), 0.05)


@pytest.mark.parametrize(
    ("rows", "fields", "cause"),
    [
        (6, {}, "at least 10"),
        (20, {"test": {"graph": {"k": 25}}}, "half of the pilot"),
        (20, {"n1": 9, "n2": 9, "target_power": 0.8, "solve_for": "effect"}, "needs a model"),
    ],
)
def test_a_pilot_that_cannot_serve_is_refused(rows, fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        predict_power(**pilot(0, rows), **fields)


@pytest.mark.parametrize("seed", range(5))
def test_a_pilot_agrees_with_its_own_test(seed):
    samples = pilot(seed, 100, 0.22)
    result, test = predict_power(**samples, test=QUICK), two_sample_test(**samples, **QUICK)
    codes = [warning.code for warning in result.warnings]
    assert ("pilot_inconclusive" not in codes) == test.reject == (result.power_interval[0] > 0.05)
