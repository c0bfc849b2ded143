import itertools
import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from edgecount import two_sample_test
from edgecount.design.rows.units import Units
from edgecount.explain.columns import score_tests
from edgecount.explain.columns.correlations import study_pairs
from edgecount.explain.columns.numbers import Margins, study_margins
from tests.cases.nulls import messy, with_ids
from tests.support.level import holds_its_level


def normal(seed, n1=300, n2=200, width=6):
    random = np.random.default_rng(seed)
    return random.normal(size=(n1, width)), random.normal(size=(n2, width))


def explained(x, y, **options):
    return two_sample_test(x, y, **{"permutations": 255, "threads": 1} | options).explanation


def test_score_moments_equal_enumeration_with_units_in_strata():
    values = np.random.default_rng(0).exponential(size=11)
    unit_of_row = np.array([0, 0, 1, 2, 2, 3, 4, 4, 4, 5, 6])
    units = Units(unit_of_row, np.array([0, 0, 1, 0, 0, 0, 1]))
    shuffle = score_tests.plan_shuffle([np.arange(5), np.arange(5, 11)], units)
    out = np.zeros((1, 2))
    score_tests.test_scores(values, 0.0, shuffle, out)
    totals = np.bincount(unit_of_row, values - values.mean())
    picks = itertools.product(itertools.combinations([0, 1, 3, 4, 5], 3), [2, 6])
    law = np.array([totals[[*free, paired]].sum() for free, paired in picks])
    assert out[0] == pytest.approx([(totals[3:].sum() - law.mean()) / law.std(), stats.skew(law)])


def test_ranks_agree_with_scipy():
    x, y = (side.round(2) for side in normal(1, 61, 40, 2))
    shuffle = score_tests.plan_shuffle([np.arange(61), np.arange(61, 101)], None)
    margins = Margins.blank(x.shape[1], shuffle)
    study_margins(np.vstack([x, y]).T.copy(), shuffle, margins)
    wilcoxon = stats.mannwhitneyu(x[:, 0], y[:, 0], method="asymptotic", use_continuity=False)
    assert score_tests.two_sided_p(margins.tests)[0, 0, 0] == pytest.approx(
        wilcoxon.pvalue, abs=0.01
    )
    assert margins.quartiles[1, 1, :3] == pytest.approx(np.quantile(y[:, 1], [0.25, 0.5, 0.75]))
    correlations = study_pairs(margins.own_ranks, margins.steps, shuffle).correlations[0]
    assert correlations == pytest.approx([stats.spearmanr(side)[0] for side in (x, y)])


@pytest.mark.parametrize(("ones", "hits"), [(1, 1), (3, 2), (5, 3), (20, 6), (150, 18)])
def test_a_rare_score_is_not_far_from_its_exact_tail(ones, hits):
    values = np.zeros(320)
    values[: ones - hits] = values[300 : 300 + hits] = 1
    out = np.zeros((1, 2))
    score_tests.test_scores(
        values, 1.0, score_tests.plan_shuffle(np.split(np.arange(320), [300]), None), out
    )
    assert score_tests.two_sided_p(out)[0] / 2 >= 0.8 * stats.hypergeom.sf(hits - 1, 320, ones, 20)


def shifted(y):
    y[:, 2] += 1


def widened(y):
    y[:, 2] *= 2.5


def two_humped(y):
    y[:, 2] = np.sign(y[:, 2]) * 0.7 + 0.1 * y[:, 2]


@pytest.mark.parametrize(
    ("change", "name"), [(shifted, "shift"), (widened, "spread"), (two_humped, "shape")]
)
def test_a_changed_column_ranks_first_and_its_change_is_named(change, name):
    x, y = normal(2)
    change(y)
    found = explained(x, y)
    assert (found.columns[0].name, found.significant_columns) == ("2", 1)
    assert found.columns[0].change == name
    # Two humps leave x a region of its own between them, which also reads as local.
    assert found.pattern == name or (name, found.pattern) == ("shape", "local")
    assert "column '2'" in found.summary


@pytest.mark.parametrize(("before", "after"), [(0, 0.7), (0.7, -0.7), (0.97, 0.8)])
@pytest.mark.parametrize("width", [3, 10, 200])
def test_a_changed_correlation_ranks_its_two_columns_first(before, after, width):
    x, y = normal(3, 200, 100, width)
    for side, r in ((x, before), (y, after)):
        side[:, 2] = r * side[:, 0] + np.sqrt(1 - r * r) * side[:, 2]
    top = explained(x, y).columns[:2]
    assert {(c.name, c.partner, c.change) for c in top} == {
        ("0", "2", "correlation"),
        ("2", "0", "correlation"),
    }


def beside_a_shift(random):
    x, y = (random.normal(size=(n, 1)) + 0.5 * random.normal(size=(n, 5)) for n in (150, 40))
    return x, y + np.array([4, 0, 0, 0, 0])


@pytest.mark.parametrize(
    "draw",
    [
        beside_a_shift,
        lambda random: (messy(random, 200), messy(random, 20)),
        lambda random: (with_ids(random, 20, 5, 0), with_ids(random, 10, 5, 50)),
    ],
)
def test_unchanged_columns_are_flagged_no_more_often_than_alpha(draw):
    def false_alarm(run):
        ranking = explained(*draw(np.random.default_rng(run)), k=2, permutations=19).columns
        return any(column.significant and column.name != "0" for column in ranking)

    assert holds_its_level(false_alarm)


def with_cluster(seed):
    x, y = normal(seed)
    y[100:130] = 1.2 + 0.2 * y[100:130]
    return x, y


@pytest.mark.parametrize("graph", [{}, {"kind": "mst", "k": 3}])
def test_a_cluster_is_named_and_its_rows_are_listed(graph):
    found = explained(*with_cluster(5), graph=graph)
    assert found.pattern == "local"
    assert sum(row.sample == "y" and 100 <= row.row < 130 for row in found.rows[:15]) >= 13


def test_rows_keep_their_numbers_in_one_table():
    x, y = with_cluster(6)
    rows = np.vstack([np.c_[x, np.zeros(300)], np.c_[y, np.ones(200)], np.c_[x, np.full(300, 2)]])
    order = np.random.default_rng(0).permutation(800)
    found = two_sample_test(data=rows[order], group_column="6", groups=["0", "1"]).explanation
    assert all(400 <= order[row.row] < 430 for row in found.rows[:10])


def test_the_explanation_ignores_row_order_and_threads():
    x, y = with_cluster(7)
    order = np.random.default_rng(0).permutation(200)
    first, second = explained(x, y), explained(x[::-1], y[order], threads=2)
    assert replace(first, rows=[], sets=[]) == replace(second, rows=[], sets=[])
    assert [one.p_value for one in first.sets] == [one.p_value for one in second.sets]
    moved = [order[r.row] if r.sample == "y" else 299 - r.row for r in second.rows]
    assert moved == [row.row for row in first.rows]


@pytest.mark.parametrize(("copied", "noise"), [(200, 0.0), (200, 0.05), (25, 0.01)])
def test_copies_are_found_with_their_originals(copied, noise):
    x, y = normal(8)
    y[:copied] = x[50 : 50 + copied] + noise * y[:copied]
    found = explained(x, y)
    assert found.copy_check.suspected
    assert "copied" in found.summary
    assert len(found.copy_check.closest) == 10
    assert all(pair.row == pair.other_row + 50 for pair in found.copy_check.closest)


def test_independent_samples_are_not_called_copies():
    assert sum(explained(*normal(seed, 80, 60)).copy_check.suspected for seed in range(100)) <= 3


def test_a_small_shift_in_many_rows_reads_as_small():
    x, y = normal(9, 50_000, 50_000, 2)
    found = explained(x, y + np.array([0.15, 0]), threads=2)
    assert "is small" in found.summary
    assert (found.pattern, found.columns[0].name) == ("shift", "0")
    assert len(found.view.sample) <= 360


def test_the_group_that_differs_is_named():
    x, y = normal(10, 200, 100)
    y[:, 4] += 2
    rows = np.c_[np.vstack([x, y]), np.repeat([0, 1, 2], 100)]
    top = two_sample_test(data=rows, group_column="6").explanation.columns[0]
    assert (top.name, top.sample, top.change) == ("4", "2", "shift")


def test_given_distances_get_rows_and_a_view():
    rows = np.vstack(with_cluster(11))
    found = two_sample_test(distances=cdist(rows, rows), n1=300).explanation
    assert (found.columns, found.pattern) == ([], "local")
    assert np.ptp(found.view.vertical) == 1


ODD_SAMPLES = {
    "two rows": ([1, 2], [3, 5]),
    "one value": ([1] * 5, [1] * 5),
    "two values": ([1] * 5, [2] * 5),
    "huge": tuple(side * 1e300 for side in normal(12, 20, 20)),
    "tiny": tuple(side * 1e-300 for side in normal(13, 20, 20)),
    "categories": ({"k": list("aabbc") * 4}, {"k": list("abccd") * 4}),
    "mostly missing": ({"a": [1.5, None, None, None]}, {"a": [None] * 4}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD_SAMPLES)
@pytest.mark.parametrize(
    "options", [{}, {"scale": "none"}, {"graph": "mst"}, {"graph": "matching"}]
)
def test_odd_samples_give_valid_json(name, options):
    found = asdict(two_sample_test(*ODD_SAMPLES[name], **options).explanation)
    assert json.loads(json.dumps(found, allow_nan=False))["summary"].endswith(".")


def test_a_classical_statistic_gets_columns_but_no_rows():
    x, y = normal(14)
    found = explained(x, y + np.eye(6)[1], statistic="hotelling")
    assert (found.columns[0].name, found.rows, found.copy_check) == ("1", [], None)


def test_a_flag_that_differs_is_not_called_a_cluster():
    x, y = ({"late": 1.0 * (np.arange(400) % every == 0)} for every in (20, 4))
    explanation = two_sample_test(x, y, block_size=1).explanation
    assert explanation.columns[0].significant and explanation.pattern != "local"
    assert "cluster" not in explanation.summary
