import numpy as np
import pytest
from scipy import stats

from edgecount import InvalidInput, predict_power
from edgecount.power.planted.batches import Batches
from edgecount.power.planted.spec import PlantSpec
from edgecount.tables.convert import as_table

random = np.random.default_rng(0)
TABLE = {
    "row": np.arange(3000),
    "price": random.normal(50, 10, 3000).round(1),
    "shop": random.choice(["north", "south", "web"], 3000),
    "customer": random.permutation(3000) // 6,
}
PRICES = {"price": random.normal(50, 10, 20_000)}
T_TEST = {"statistic": "hotelling", "calibration": "asymptotic"}


def drawn(subjects=None, **plant):
    spec = PlantSpec(**plant)
    batches = Batches(as_table(TABLE, "data"), spec, subjects)
    x, y = batches.draw(500, 800, spec.share, np.random.default_rng(1))
    rows = [sample.values[:, 0].astype(int) for sample in (x, y)]
    assert len({*rows[0], *rows[1]}) == 1300
    assert (x.values[:, 1] == TABLE["price"][rows[0]]).all()
    return y, *rows


def test_a_shift_keeps_its_mean_and_the_column_s_decimals():
    y, _, rows = drawn(change="shift", column="Price", amount=0.25)
    assert np.mean(y.values[:, 1] - TABLE["price"][rows]) == pytest.approx(0.25, abs=0.01)
    assert (y.values[:, 1] == y.values[:, 1].round(1)).all()


def test_each_change_touches_its_share_of_the_rows():
    y, *_ = drawn(change="blank", column="price", share=0.2)
    assert np.isnan(y.values[:, 1]).mean() == pytest.approx(0.2, abs=0.04)
    y, *_ = drawn(change="fill", column="shop", value="n/a", share=0.5)
    assert np.mean(y.values[:, 2] == y.columns[2].labels.index("n/a")) == pytest.approx(
        0.5, abs=0.05
    )
    *_, rows = drawn(change="lose", column="shop", value="web", share=0.5)
    assert np.mean(TABLE["shop"][rows] == "web") == pytest.approx(1 / 5, abs=0.04)


def test_no_subject_is_in_both_samples():
    _, first, second = drawn("customer", change="scale", column="price", amount=2)
    assert not set(TABLE["customer"][first]) & set(TABLE["customer"][second])


def t_power(rows, shift):
    return stats.ncf.sf(stats.f.isf(0.05, 1, 2 * rows - 2), 1, 2 * rows - 2, shift**2 * rows / 2)


def test_the_power_and_the_rows_are_those_of_a_t_test():
    plant = {"change": "shift", "column": "price", "amount": 5}
    result = predict_power(data=PRICES, plant=plant, n1=30, n2=30, target_power=0.8, test=T_TEST)
    assert result.method == "planted"
    assert result.power_interval[0] < t_power(30, 0.5) < result.power_interval[1]
    assert t_power(result.solution.n1, 0.5) == pytest.approx(0.8, abs=0.07)


def test_the_smallest_share_has_the_target_power():
    question = {"target_power": 0.8, "solve_for": "share", "precision": 0.1}
    plant = {"change": "blank", "column": "price"}
    solution = predict_power(data=PRICES, plant=plant, n1=200, n2=200, **question).solution
    assert 0.03 < solution.share < 0.08
    assert solution.power == pytest.approx(0.8, abs=0.15)


@pytest.mark.parametrize(
    ("plant", "rows", "cause"),
    [
        ({"change": "blank", "column": "price"}, 2000, "without repeating"),
        ({"change": "blank", "column": "cost"}, 50, "no column is named 'cost'"),
        ({"change": "shift", "column": "shop", "amount": 1}, 50, "no numbers"),
        ({"change": "shift", "column": "price"}, 50, "needs amount"),
        ({"change": "lose", "column": "shop", "value": "east"}, 50, "no row has 'east'"),
        ({"change": "fill", "column": "price", "value": "none"}, 50, "not a number"),
    ],
)
def test_a_change_that_cannot_be_planted_is_refused(plant, rows, cause):
    with pytest.raises(InvalidInput, match=cause):
        predict_power(data=TABLE, plant=plant, n1=rows, n2=rows)
