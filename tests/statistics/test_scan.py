"""The scan's counts and laws against enumeration and scipy, and the faults that it is for."""

import itertools

import numpy as np
import pytest
from scipy import stats

from edgecount import two_sample_test
from edgecount.calibration.bit_lanes import pack
from edgecount.design.rows.units import Grouping
from edgecount.points.pooled import Source
from edgecount.statistics.scan import counting, misfits
from edgecount.statistics.scan.null_law import count_laws
from edgecount.statistics.scan.scan import Scan
from edgecount.work import Work


def scan_of(rows, seed=0):
    points = np.random.default_rng(seed).gamma(2, size=(rows, 4)).cumsum(axis=1).round(1)
    scan = Scan(Source.of_matrix(points), np.arange(rows), 0.2, Work())
    return scan, np.array([scan.members(number) for number in range(len(scan))], float)


def test_totals_are_those_of_each_set_s_rows():
    scan, inside = scan_of(700)
    random = np.random.default_rng(1)
    codes, weights = random.integers(3, size=700), random.random(700)
    expected = [inside @ (weights * (codes == code)) for code in range(3)]
    assert scan.totals(codes, weights) == pytest.approx(np.array(expected))


def test_many_labellings_at_once_are_counted_as_each_alone():
    """Some bins take over 255 rows of one sample in a row, which a byte could not count."""
    scan, inside = scan_of(5000)
    is_x = np.random.default_rng(1).random((256, 5000)) < np.linspace(0.45, 1, 256)[:, None]
    counts = np.zeros((scan.first_bin[-1], 256), np.int32)
    room = np.empty((2, counting._TILE * counting._WORDS), np.int32)
    counting._add_rows(pack(is_x).view(np.uint8), scan.bins, scan.first_bin, *room, counts)
    running, begin = counts.cumsum(axis=0), scan.first_bin[scan.partition] - 1
    assert np.array_equal(running[begin + scan.high] - running[begin + scan.low], inside @ is_x.T)


def test_normal_scores_are_interpolated_as_numpy_would():
    random = np.random.default_rng(2)
    knots = np.sort(random.normal(size=128).round(1))
    line = np.concatenate([knots, 2 * random.normal(size=500), [np.inf]])
    expected = np.where(line < np.inf, np.interp(line, knots, knots**3), 0)
    assert misfits._interpolated(line, knots, knots**3)[0] == pytest.approx(expected)


def test_tails_are_hypergeometric_however_small():
    scan, inside = scan_of(700)
    counts = inside @ (np.argsort(np.argsort(-inside[3], stable=True)) < 250)
    law, sizes = count_laws(scan, None, np.array([[250, 450]]))[0], inside.sum(axis=1)
    exact = stats.hypergeom(700, 250, sizes)
    expected = np.log(2) + np.minimum(exact.logcdf(counts), exact.logsf(counts - 1))
    found, telling = law.log_p(counts, 250), expected < np.log(0.3)
    assert found[telling] == pytest.approx(expected[telling])
    assert found.min() < -10 and (found >= np.minimum(expected, 0) - 1e-9).all()


def test_moments_under_a_design_equal_those_over_all_its_labellings():
    scan, inside = scan_of(40)
    cluster = np.repeat(np.arange(10), [1, 2, 3, 4, 5, 3, 4, 5, 6, 7])
    groups = np.isin(cluster, [0, 1, 5, 6, 7], invert=True).astype(np.int32)
    units = Grouping(cluster, cluster // 5).units(groups)
    choices = itertools.product(
        itertools.combinations(range(5), 2), itertools.combinations(range(5, 10), 3)
    )
    is_x = np.array([np.isin(cluster, first + second) for first, second in choices])
    centred = is_x @ (inside - inside.mean(axis=1, keepdims=True)).T
    law = count_laws(scan, units, units.sizes(groups))[0]
    assert law.mean == pytest.approx(centred.mean(axis=0))
    assert law.variance == pytest.approx(centred.var(axis=0))


def orders(random, rows=1000):
    weight = random.lognormal(size=rows).round(2)
    noise = {f"m{j}": random.normal(size=rows).round(2) for j in range(12)}
    price = (20 * weight + random.normal(size=rows)).round(2)
    region = random.choice(list("abcdefgh"), rows).astype(object)
    return {"weight": weight, "price": price, "region": region} | noise


@pytest.mark.parametrize(
    ("column", "rows", "new", "words"),
    [
        ("m0", 25, lambda cells: np.nan, "'m0' is missing in 25 rows (2.5%) of y and 0 rows"),
        ("m1", 30, lambda cells: -999, "'m1' is exactly -999 in 30 rows (3%) of y and 0 rows"),
        ("region", 25, lambda cells: "z", "'region' is 'z' in 25 rows (2.5%) of y and 0 rows"),
        ("weight", 30, lambda cells: 1000 * cells, "'weight' is at least"),
        ("price", 60, lambda cells: cells[::-1], "'price'"),
        ("m2", 200, np.round, "'m2' is a whole number"),
    ],
)
def test_a_fault_in_a_few_rows_is_found_and_named(column, rows, new, words):
    random = np.random.default_rng(2)
    x, y = orders(random), orders(random)
    y[column][:rows] = new(y[column][:rows].copy())
    result = two_sample_test(x, y, block_size=1)
    first = result.explanation.sets[0]
    assert result.p_value < 1e-3
    assert words in first.description and first.description in result.explanation.summary
    assert (first.sample, column in first.columns) == ("y", True)
    assert np.mean(np.array(first.example_rows) < rows) >= 0.8


def test_a_printed_threshold_parts_the_rows_that_were_counted():
    x, y = np.random.default_rng(3).normal(size=(2, 400, 1)) * 1e-3 + 12345
    first = two_sample_test(x, y + 1e-3).explanation.sets[0]
    side, cut = first.description.split()[3:5]
    inside = np.greater_equal if side == "least" else np.less_equal
    assert first.rows == [np.count_nonzero(inside(s, float(cut))) for s in (x, y + 1e-3)]


def test_p_values_below_the_floor_of_the_relabellings_are_valid():
    random = np.random.default_rng(4)
    options = {"permutations": 19, "explain": False, "block_size": 1}
    draws = (random.lognormal(size=(120, 2)).round(1) for _ in range(400))
    found = np.array([two_sample_test(z[:30], z[30:], **options).p_value for z in draws])
    for level in (0.002, 0.01, 0.04):
        assert np.sum(found <= level) <= stats.binom.ppf(0.99, 400, level)


def test_a_fault_in_one_of_several_groups_is_found():
    random = np.random.default_rng(5)
    table = orders(random, 1500) | {"site": np.repeat(list("pqr"), 500)}
    table["m0"][-25:] = np.nan
    result = two_sample_test(data=table, group_column="site", block_size=1)
    assert (result.verdict, result.explanation.sets[0].sample) == ("different", "r")
