import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
from scipy import stats

from edgecount import Cancelled, InvalidInput, predict_power, two_sample_test
from edgecount.power.models.pair import Pair
from edgecount.power.spec import PowerSpec
from tests.cases.known_powers import FIGURE_10B, REFERENCE, normal, request

SHIFT = normal("location", 3, 0, 0.4)
HOTELLING = {"statistic": "hotelling", "calibration": "asymptotic"}


def hotelling_power(n1, n2, shift, d=3):
    freedom, noncentrality = n1 + n2 - d - 1, n1 * n2 / (n1 + n2) * d * shift**2
    return stats.ncf.sf(stats.f.isf(0.05, d, freedom), d, freedom, noncentrality)


def codes(result):
    return [warning.code for warning in result.warnings]


@pytest.mark.parametrize("case", [*REFERENCE, FIGURE_10B[0]], ids=lambda case: case.name)
@pytest.mark.usually_first(2)
def test_known_powers(case):
    result = predict_power(case.request)
    low, high = result.power_interval
    assert result.power == pytest.approx(case.power, abs=0.03)
    assert result.power - 0.02 <= low <= result.power <= high <= result.power + 0.02


@pytest.mark.parametrize(
    ("model", "n1", "n2", "test"),
    [
        (SHIFT, 40, 25, {}),
        (normal("location", 2, 0, 1.5), 5, 4, {"statistic": "original", "graph": {"kind": "mst"}}),
        (
            normal("scale", 3, 1, 0.5, truncation={"shape": "ball", "radius": 2}),
            30,
            20,
            {"graph": {"k": 3}, "scale": "rank", "permutations": 39},
        ),
        (
            {"family": "lognormal", "dimension": 4, "theta1": [0], "theta2": [0.9, 0, 0, 0]},
            40,
            40,
            {"metric": "cosine", "statistic": "generalized"},
        ),
    ],
)
@pytest.mark.usually_first(1)
def test_it_predicts_what_the_real_test_does(model, n1, n2, test):
    spec = PowerSpec.parse({"model": model, "n1": n1, "n2": n2, "test": test})
    pair, rng, rejections = Pair.of(spec.model), np.random.default_rng(0), 0
    for seed in range(400):
        x, y = np.split(pair.sample(n1, n2, rng), [n1])
        rejections += two_sample_test(x, y, **test, seed=seed, explain=False, threads=1).reject
    power = predict_power(spec).power
    assert 0.2 < power < 0.9
    assert rejections / 400 == pytest.approx(power, abs=3 * np.hypot(0.025, 0.01))


def test_intervals_cover_an_exact_power():
    truth = hotelling_power(30, 20, 0.4)
    intervals = [
        predict_power(model=SHIFT, n1=30, n2=20, test=HOTELLING, precision=0.05, seed=seed)
        for seed in range(60)
    ]
    assert sum(r.power_interval[0] <= truth <= r.power_interval[1] for r in intervals) >= 53


def test_a_fine_precision_drops_the_normal_approximation():
    asked = request(normal("location", 2, 0, 0.42), 200, 200, "max", 1)
    rough, fine = (predict_power(asked, precision=precision) for precision in (0.03, 0.008))
    assert (rough.method, fine.method) == ("conditional", "relabelling")
    assert np.ptp(fine.power_interval) <= 0.016


@pytest.mark.parametrize("theta2", [0, 1e6])
@pytest.mark.parametrize("sizes", [(20, 10), (1000, 900)])
def test_equal_and_disjoint_distributions(theta2, sizes):
    result = predict_power(request(normal("location", 3, 0, theta2), *sizes, "max", 1))
    assert result.power == pytest.approx(1 if theta2 else 0.05, abs=0.02)
    assert result.limit.separation == pytest.approx(float(theta2 > 0))
    assert not result.warnings
    json.dumps(asdict(result), allow_nan=False)


def test_a_biased_test_is_named_with_a_better_one():
    (warning,) = predict_power(REFERENCE[4].request).warnings
    assert warning.code == "biased_test"
    assert "'max'" in warning.message and "0.47" in warning.message
    assert not predict_power(REFERENCE[3].request).warnings
    assert not predict_power(REFERENCE[5].request).warnings


def test_too_few_rows_are_not_called_bias():
    result = predict_power(model=SHIFT, n1=2, n2=3)
    assert (result.power, codes(result)) == (0, ["too_few_rows"])


def test_the_sample_size_matches_the_exact_answer():
    asked = {"model": normal("location", 3, 0, 0.2), "test": HOTELLING, "target_power": 0.8}
    exact, covered = next(n for n in range(10, 1000) if hotelling_power(n, n, 0.2) >= 0.8), 0
    for seed in range(10):
        result = predict_power(asked, seed=seed)
        solution = result.solution
        assert (solution.status, solution.n1, solution.n2) == ("solved", result.n1, result.n2)
        assert solution.n1 == pytest.approx(exact, rel=0.06)
        covered += solution.interval[0] <= 2 * exact <= solution.interval[1]
    assert covered >= 8


@pytest.mark.parametrize("given", [1e-4, 50])
def test_the_smallest_effect_matches_the_exact_answer(given):
    asked = {"n1": 60, "n2": 40, "test": HOTELLING, "target_power": 0.8, "solve_for": "effect"}
    solution = predict_power(asked, model=normal("location", 3, 0, given)).solution
    assert hotelling_power(60, 40, solution.theta2[0]) == pytest.approx(0.8, abs=0.03)
    assert solution.theta2[0] == pytest.approx(given * solution.effect)


def test_the_size_search_starts_where_the_test_can_run():
    test = {"graph": {"kind": "mst", "k": 5}}
    solution = predict_power(
        model=normal("location", 3, 0, 3), test=test, target_power=0.8
    ).solution
    assert 10 <= solution.n1 + solution.n2 <= 20


def test_the_solver_crosses_the_dip_of_a_bad_direction():
    asked = request(normal("scale", 8, 1, 0.95), 400, 200, "original", 2)
    solution = predict_power(asked, target_power=0.8, solve_for="effect").solution
    assert solution.status == "solved" and "not monotone" in solution.message
    assert min(point.power for point in solution.searched.points) < 0.03
    assert solution.power == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize(
    "asked",
    [
        {"model": normal("location", 3, 1, 1)},
        {"model": normal("location", 3, 1, 1), "n1": 50, "n2": 50, "solve_for": "effect"},
        {"model": normal("location", 3, 0, 1e-7)},
        {"model": normal("location", 3, 0, 0.1), "max_rows": 300},
        {"model": SHIFT, "n1": 2, "n2": 3, "solve_for": "effect"},
        request(normal("scale", 20, 1, 0.9), 20, 10, "directed", 2) | {"max_rows": 1000},
    ],
)
def test_an_impossible_target_is_unreachable(asked):
    solution = predict_power(asked, target_power=0.8).solution
    assert solution.status == "unreachable" and "unreachable" in solution.message
    assert solution.n1 is solution.effect is solution.interval is None


def test_curves():
    curves = [{"over": "n"}, {"over": "effect", "values": [0, 1, -2]}]
    result = predict_power(model=SHIFT, n1=30, n2=30, test=HOTELLING, curves=curves)
    for point in result.curves[0].points:
        half = point.value // 2
        assert point.power == pytest.approx(
            hotelling_power(half, point.value - half, 0.4), abs=0.035
        )
    expected = [0.05, hotelling_power(30, 30, 0.4), hotelling_power(30, 30, 0.8)]
    assert [p.power for p in result.curves[1].points] == pytest.approx(expected, abs=0.035)

    result = predict_power(request(SHIFT, 15, 15, "max", 4), curves=[{"over": "k"}])
    by_k = {point.value: point.power for point in result.curves[0].points}
    assert list(by_k) == [1, 2, 4, 8, 16]
    assert by_k[4] == pytest.approx(result.power, abs=0.03)


def test_threads_change_nothing_and_progress_can_cancel():
    asked, seen = (
        {"model": SHIFT, "n1": 200, "n2": 100, "target_power": 0.99, "precision": 0.06},
        [],
    )
    assert predict_power(asked, threads=1, progress=seen.append) == predict_power(asked, threads=3)
    assert np.diff(seen).min() > -1e-12 and seen[-1] == 1

    def cancel(fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        predict_power(asked, progress=cancel)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"n1": None}, "both n1 and n2"),
        ({"n1": None, "n2": None}, "give n1 and n2"),
        ({"model": None}, "either a model or pilot"),
        ({"x": [1, 2], "y": [3, 4]}, "not both"),
        ({"model": SHIFT | {"theta2": None}}, "theta2 is required"),
        ({"test": {"graph": {"k": 100}}}, "lower k"),
        ({"n1": 10**9}, "24.0 GB"),
        ({"n1": 10**6, "n2": 10**6, "precision": 0.001}, "estimated cost is"),
        ({"target_power": 0.04}, "above alpha"),
        ({"solve_for": "effect"}, "need a target_power"),
        ({"curves": [{"over": "n", "values": [10.5]}]}, "whole"),
        ({"curves": [{"over": "k"}], "test": HOTELLING}, "knn or mst"),
        ({"power": 0.8}, "Extra inputs"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        predict_power(**{"model": SHIFT, "n1": 50, "n2": 50} | fields)


def test_specs_and_summaries_load_without_the_heavy_libraries():
    script = """
import sys, edgecount.power.spec, edgecount.power.results, edgecount.power.export
assert not {"numba", "scipy", "matplotlib"} & set(sys.modules)
import edgecount.power.chunks
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
