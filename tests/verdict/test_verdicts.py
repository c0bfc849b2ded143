"""A verdict says only what is known, and names what would settle the rest."""

from dataclasses import asdict

import numpy as np
import pytest

from edgecount import InvalidInput, two_sample_test
from tests.cases.nulls import cages, series


def noise(seed, rows):
    return dict(zip("ab", np.random.default_rng(seed).normal(size=(2, rows)), strict=True))


def chosen(reading):
    return {name: value for name, value in asdict(reading.options).items() if value is not None}


def paired(seed, count, shift, name="patient_id"):
    random = np.random.default_rng(seed)
    subjects = 10 * random.normal(size=(2, count))
    return [
        dict(zip("ab", subjects + random.normal(size=(2, count)) + move, strict=True))
        | {name: np.arange(count)}
        for move in (0, shift)
    ]


@pytest.mark.parametrize(
    ("samples", "options", "least"),
    [
        (([1, 2, 3], [101, 102, 103]), {}, 2 / 20),
        (([1, 2, 3], [101, 102, 103]), {"statistic": "mann_whitney"}, 2 / 20),
        (([1, 2, 3, 4], [101, 102, 103, 104]), {"alpha": 0.02}, 2 / 70),
        (([1, 2, 3, 4], [101, 102, 103, 104]), {"graph": "matching"}, 3 / 35),
        (paired(0, 5, 50), {}, 2 / 32),
    ],
)
def test_a_test_that_could_not_have_rejected_is_inconclusive(samples, options, least):
    result = two_sample_test(*samples, **options)
    assert (result.verdict, result.inconclusive.reason) == ("inconclusive", "too_few_rows")
    assert result.p_value == pytest.approx(least)
    assert result.explanation.summary.startswith("Inconclusive")
    assert f"{least:.2g}" in result.explanation.summary


def test_two_short_stretches_of_a_slow_series_are_inconclusive():
    random = np.random.default_rng(1)
    winter, summer = series(random, 31, 3, 0.9), series(random, 31, 3, 0.9) + 20
    assert two_sample_test(winter, summer, alpha=0.001).verdict == "inconclusive"


def test_equal_cells_show_no_difference_and_no_copies():
    result = two_sample_test([[1, 2]] * 30, [[1, 2]] * 30)
    assert (result.verdict, result.explanation.copy_check.suspected) == (
        "no_difference_found",
        False,
    )


def cities(first):
    return noise(first, 300) | {"city": [f"city {first + k % 25}" for k in range(300)]}


def ages(first):
    return noise(first, 20) | {"age": first + np.arange(20)}


@pytest.mark.parametrize(
    ("x", "y", "settling"),
    [
        (cities(0), cities(25), "cluster_column to 'city'"),
        (cages(np.random.default_rng(1), 1), cages(np.random.default_rng(2), 15), "'cage'"),
        (ages(20), ages(40), "exclude to 'age'"),
        (noise(1, 50) | {"batch_id": [7] * 50}, noise(2, 50) | {"batch_id": [8] * 50}, "exclude"),
    ],
)
def test_each_reading_is_what_its_options_give(x, y, settling):
    result = two_sample_test(x, y)
    assert (result.verdict, result.inconclusive.reason) == ("inconclusive", "readings_disagree")
    assert settling in result.explanation.summary
    cautious, bold = result.readings
    assert (result.p_value, result.reject) == (cautious.p_value, False)
    for reading, verdict in ((cautious, "no_difference_found"), (bold, "different")):
        settled = two_sample_test(x, y, **chosen(reading))
        assert (settled.verdict, settled.p_value, settled.readings) == (
            verdict,
            reading.p_value,
            [],
        )


def test_readings_that_agree_give_their_verdict():
    x, y = cities(0), cities(25)
    result = two_sample_test(x, y | {"a": y["a"] + 1})
    assert (result.verdict, len(result.readings)) == ("different", 2)


def test_each_pair_of_groups_has_its_own_verdict():
    sizes = [40, 40, 40, 2, 2]
    groups = np.repeat(np.arange(5), sizes)
    table = np.c_[groups, np.random.default_rng(3).normal(size=124) + 5 * (groups == 2)]
    pairs = {(p.x, p.y): p.verdict for p in two_sample_test(data=table, group_column="0").pairwise}
    expected = ["no_difference_found", "different", "inconclusive"]
    assert [pairs["0", "1"], pairs["0", "2"], pairs["3", "4"]] == expected


@pytest.mark.parametrize("name", ["patient_id", "id", "plot"])
def test_pairs_are_found_and_are_no_copies(name):
    result = two_sample_test(*paired(4, 15, 2, name))
    assert (result.verdict, result.data.dependence.paired) == ("different", True)
    assert not result.explanation.copy_check.suspected


def test_new_rows_beside_unchanged_ones_are_looked_at():
    x = noise(5, 300) | {"user_id": np.arange(300)}
    new = {name: cells + 300 for name, cells in noise(6, 100).items()} | {
        "user_id": 300 + np.arange(100)
    }
    result = two_sample_test(x, {name: np.r_[x[name], new[name]] for name in x})
    assert result.verdict == "different"


def test_ids_that_are_used_again_are_counted():
    ids = np.random.default_rng(7).permutation(10**6)[:8000]
    result = two_sample_test(
        noise(8, 5000) | {"order_id": ids[:5000]}, noise(9, 5000) | {"order_id": ids[3000:]}
    )
    assert [(entry.column, entry.shared) for entry in result.data.ids] == [("order_id", 2000)]
    assert "shared_ids" in [warning.code for warning in result.warnings]


@pytest.mark.parametrize("name", ["dest", "dest_id", "customer_id"])
@pytest.mark.parametrize("broken", [7, 1000, np.nan])
def test_a_name_does_not_hide_a_column(name, broken):
    x = noise(10, 400) | {name: np.random.default_rng(11).integers(95, size=400)}
    result = two_sample_test(x, noise(12, 400) | {name: np.full(400, broken)})
    assert (result.verdict, result.explanation.columns[0].name) == ("different", name)


def test_ids_that_go_missing_are_a_difference():
    ids = np.where(np.arange(200) % 4 == 0, np.nan, 200 + np.arange(200))
    result = two_sample_test(noise(13, 200) | {"id": np.arange(200)}, noise(14, 200) | {"id": ids})
    top = result.explanation.columns[0]
    assert (result.verdict, top.name, top.change) == ("different", "id", "missing")


@pytest.mark.parametrize("change", [lambda counts: counts + 100, lambda counts: counts * 100 + 50])
def test_counts_in_another_range_are_a_measurement(change):
    x, y = np.random.default_rng(15).poisson(20, (2, 400))
    result = two_sample_test(noise(16, 400) | {"n": x}, noise(17, 400) | {"n": change(y)})
    assert result.verdict == "different"


@pytest.mark.parametrize("rows", [30, 500, 501, 2000])
def test_a_stray_word_among_numbers_is_refused_at_any_size(rows):
    x, y = ([{"dose": "<LOD"}, *({"dose": v} for v in noise(s, rows - 1)["a"])] for s in (18, 19))
    with pytest.raises(InvalidInput, match="'dose': it holds numbers, but row 0"):
        two_sample_test(x, y)


@pytest.mark.parametrize("statistic", ["adaptive", "max"])
def test_one_wild_cell_does_not_hide_a_column(statistic):
    x, y = np.random.default_rng(20).normal(size=(2, 100, 5))
    y[:, 0] += 2
    x[0, 0] = 1e9
    assert two_sample_test(x, y, statistic=statistic).p_value <= 0.002


def test_ids_may_restart_in_each_school():
    random = np.random.default_rng(21)
    pupil = np.arange(60).repeat(4)
    table = {
        "school": pupil // 10,
        "pupil_id": pupil % 10,
        "arm": random.integers(2, size=60)[pupil],
        "score": random.normal(size=60)[pupil] + 0.2 * random.normal(size=240),
    }
    order = random.permutation(240)
    result = two_sample_test(data={k: v[order] for k, v in table.items()}, group_column="arm")
    assert (result.data.dependence.units, result.reject) == (60, False)


def test_rows_that_both_samples_hold_cannot_hide_a_difference_in_the_rest():
    shared, old, new = np.split(np.random.default_rng(1).normal(size=(1000, 4)), [900, 950])
    x = np.vstack([old, shared])
    result = two_sample_test(x, np.vstack([shared, new + 0.7]))
    assert (result.verdict, result.inconclusive.reason) == ("inconclusive", "shared_rows")
    assert two_sample_test(x, np.vstack([shared, new])).verdict == "no_difference_found"


def test_a_log_s_clock_is_left_out_when_it_is_written_as_seconds():
    random = np.random.default_rng(0)
    times = 1_700_000_000 + np.sort(random.integers(0, 2 * 86_400, 200)).reshape(2, 100)
    result = two_sample_test(*({"created_at": own, "v": random.normal(size=100)} for own in times))
    assert [(one.column, one.reason) for one in result.data.left_out] == [
        ("created_at", "time_index")
    ]
