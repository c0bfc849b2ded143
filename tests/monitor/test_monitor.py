"""What a monitor does with each kind of batch."""

import copy
import doctest

import numpy as np
import pandas as pd
import pytest

from edgecount import InvalidInput, Monitor, replay
from edgecount.monitor import monitor as module
from edgecount.tables.table import Column, Table
from tests.support.batches import HEADER, history, orders, records, table


@pytest.fixture(scope="module")
def learned():
    return Monitor(history(56), batch_column="day")


@pytest.fixture
def monitor(learned):
    return copy.copy(learned)


def in_miles(seed, rows=300):
    return table(orders(seed, rows) / [1, 1, 1, 1.609])


def changed(column, rows, new):
    def plant(values):
        values[:rows, column] = new(values[:, column]) if callable(new) else new
        return table(values)

    return plant


def new_shop(values):
    values[:20, 2] = 4
    shops = Column("shop", "category", (*HEADER[2].labels, "zoo"))
    return Table(values, (*HEADER[:2], shops, HEADER[3]))


FAULTS = {
    "'shop' is 'north' in 0% of rows, usually 2": lambda v: table(
        orders(5, 400)[orders(5, 400)[:, 2] != 1]
    ),
    "'price' repeats one value (such as 1.37) in 11% of rows, usually 1": changed(0, 30, 1.37),
    "'weight' is missing in 10% of rows, usually 0%": changed(1, 30, np.nan),
    "'shop' has a new label (such as 'zoo') in 6.7% of rows, usually 0%": new_shop,
    "'km' is a multiple of 0.1 in 100% of rows": changed(3, 300, np.round),
    "'km' is above 37.9": changed(3, 300, lambda km: 1.609 * km),
    "'shop' and 'km' do not fit each other (such as ": changed(2, 60, lambda shops: shops[-60:]),
    "the batch has 40 rows, usually 300": lambda values: table(values[:40]),
    "the batch has 1 row, usually 300": lambda values: table(values[:1]),
    "20% of rows repeat another row of the batch": lambda v: table(np.vstack([v[:240], v[:60]])),
    "the batch has no rows": lambda values: [],
    "column 'km' is absent": lambda values: Table(values[:, :3], HEADER[:3]),
    "the batch's 2 column(s) match none of the 4 watched": lambda values: values[:, :2],
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_alarms_and_is_named_first(monitor, words):
    result = monitor.check(FAULTS[words](orders(1)))
    assert result.alarm and result.p_value <= 0.05 and not result.entered_history
    assert result.unusual[0].description.startswith(words) and words in result.summary
    assert result.columns[:1] == words.split("'")[1:2] * ("batch's" not in words)


def test_a_finding_is_true_of_the_rows_that_it_shows(monitor):
    values = orders(1)
    values[:, 3] *= 1.609
    [found] = [one for one in monitor.check(table(values)).unusual if one.columns == ["km"]]
    limit = float(found.description.split()[3])
    assert found.value == pytest.approx(np.mean(values[:, 3] > limit))
    assert found.example_rows == tuple(np.flatnonzero(values[:, 3] > limit)[:5])


def test_text_in_a_column_of_numbers_is_an_alarm_and_no_error(monitor):
    rows = records(orders(1))
    rows[7]["km"] = "oops"
    result = monitor.check(rows)
    assert (result.alarm, result.columns[0]) == (True, "km") and "row 7" in result.summary


@pytest.mark.parametrize("rows", [270, 300, 5000])
def test_an_ordinary_batch_of_any_larger_size_enters_the_history(monitor, rows):
    result = monitor.check(table(orders(2, rows)))
    assert (result.verdict, result.method, result.entered_history) == ("no_alarm", "learned", True)
    assert result.score < 1 and not result.unusual and monitor.baseline.history_batches == 56


def test_a_batch_gives_one_result_however_it_is_written(learned):
    frame = pd.DataFrame(records(orders(3)))
    written = [
        table(orders(3)),
        frame.rename(columns=str.upper).iloc[:, ::-1].assign(day=99, extra=1),
        frame.assign(shop=frame.shop.str.title()).astype({"price": "float32", "km": "float32"}),
    ]
    results = [copy.copy(learned).check(batch) for batch in written]
    assert [one.score for one in results] == pytest.approx([results[0].score] * 3, rel=1e-3)
    assert "no column 'extra'" in results[1].warnings[0].message


def test_a_lasting_fault_alarms_until_it_is_accepted(monitor):
    results = [monitor.check(in_miles(day)) for day in range(70)]
    assert {(one.alarm, one.alarm_since, one.columns[0]) for one in results} == {(True, 1, "km")}
    monitor.accept()
    assert sum(monitor.check(in_miles(day)).alarm for day in range(100, 120)) <= 2
    assert monitor.check(table(orders(0))).columns[0] == "km"


def test_one_batch_is_enough_to_accept_and_the_monitor_still_sees_faults(monitor):
    def without_km(values):
        return Table(values[:, :3], HEADER[:3])

    assert monitor.check(without_km(orders(0))).p_value == 0
    monitor.accept()
    assert copy.copy(monitor).check(without_km(orders(1) * [1, 3, 1, 1])).columns[0] == "weight"
    assert sum(monitor.check(without_km(orders(day))).alarm for day in range(2, 12)) <= 1


def test_a_retry_enters_once_and_a_stuck_feed_alarms(monitor):
    first, _, again = (
        monitor.check(table(orders(k)), name) for k, name in [(1, "a"), (2, "b"), (1, "a")]
    )
    assert (again.number, again.p_value, again.warnings[0].code) == (1, first.p_value, "sent_again")
    assert [entry.number for entry in monitor.history.entries[-3:]] == [0, 1, 2]
    assert "the very same rows as batch 2" in monitor.check(table(orders(2)), "c").summary


def test_a_fixed_history_learns_nothing():
    monitor = Monitor(history(20, rows=50), batch_column="day", history="fixed")
    before = monitor.history.entries
    assert not monitor.check(table(orders(1, 50))).entered_history
    assert monitor.history.entries == before


def test_faults_in_the_first_history_do_not_blind_it():
    past = history(56)
    past.values[np.isin(past.values[:, 4], (10, 40)), 1] = 0
    monitor = Monitor(past, batch_column="day")
    assert monitor.baseline.warnings[0].message.endswith("left out: '10', '40'.")
    assert monitor.check(changed(1, 30, np.nan)(orders(1))).alarm


def test_a_saved_monitor_goes_on_as_it_would_have(monitor, tmp_path):
    monitor.check(in_miles(0))
    monitor.save(tmp_path / "orders")
    assert Monitor.load(tmp_path / "orders").check(in_miles(1)) == monitor.check(in_miles(1))
    (tmp_path / "orders").write_bytes((tmp_path / "orders").read_bytes()[:1000])
    with pytest.raises(InvalidInput, match="damaged"):
        Monitor.load(tmp_path / "orders")


def test_embeddings_alarm_on_a_small_new_topic_and_on_a_small_shift():
    random = np.random.default_rng(0)
    mix = random.normal(size=(8, 128))

    def embed(rows):
        return random.normal(size=(rows, 8)) @ mix + random.normal(size=(rows, 128))

    past = np.column_stack([embed(4000), np.arange(4000) // 200])
    monitor, topic, shift = Monitor(past, batch_column="128"), embed(200), embed(200)
    topic[:20] += 2 * random.normal(size=128)
    assert monitor.check(topic).unusual[0].example_rows == (0, 1, 2, 3, 4)
    assert monitor.check(shift + 0.4 * mix[0]).alarm
    assert not monitor.check(embed(200)).alarm


def plain(**options):
    return Monitor(table(orders(0, 1000, drift=0)), alpha=0.1, **options)


def test_a_plain_reference_gets_the_ordinary_test_until_there_are_enough_batches():
    monitor = plain()
    results = [monitor.check(table(orders(day, 150, drift=0.3))) for day in range(1, 16)]
    assert "has 0 batches, and alpha = 0.1 needs 9" in results[0].warnings[0].message
    assert results[0].test.p_value == results[0].p_value
    assert [one.method for one in (results[8], results[-1])] == ["test", "learned"]
    assert not results[-1].warnings


def test_a_plain_reference_takes_a_margin_and_survives_saving(tmp_path):
    plain(margin=0.4, history="fixed").save(tmp_path / "plain")
    result = Monitor.load(tmp_path / "plain").check(
        table(orders(1, 600) + np.array([0, 0.2, 0, 0]))
    )
    assert result.test.reject and (result.test.verdict, result.alarm) == ("equivalent", False)


def test_a_fault_that_is_there_from_the_first_batch_is_never_learned():
    monitor = plain()
    results = [monitor.check(in_miles(day, 100)) for day in range(1, 13)]
    assert all(one.alarm and one.columns[0] == "km" for one in results)
    assert results[-1].warnings[0].code == "reference_differs"
    accepting = copy.copy(monitor)
    accepting.accept()
    later = [accepting.check(in_miles(day, 100)) for day in range(20, 30)]
    assert later[0].method == "learned" and sum(one.alarm for one in later) <= 2
    assert not monitor.check(table(orders(21, 100, drift=0))).alarm
    assert monitor.baseline.history_batches == 1


def stamped(days):
    random = np.random.default_rng(len(days))
    at = pd.Series(np.repeat(days, 40)) + pd.to_timedelta(
        random.integers(0, 86_400, 40 * len(days)), "s"
    )
    at = at.sort_values(ignore_index=True)
    epoch = (at - pd.Timestamp(0)).dt.total_seconds()
    stamps = {"at": at, "year": at.dt.year, "Month": at.dt.month, "dayOfWeek": at.dt.day_name()}
    stamps |= {"s": epoch + 0.5, "due": at + pd.to_timedelta(random.integers(0, 20, len(at)), "D")}
    born = pd.Timestamp("1960") + pd.to_timedelta(random.integers(0, 9000, len(at)), "D")
    kept = {"hour": at.dt.hour, "joined": born, "version": 3, "size": random.normal(size=len(at))}
    return pd.DataFrame(stamps | kept)


def test_columns_that_only_stamp_the_time_do_not_alarm():
    monitor = Monitor(
        stamped(pd.date_range("2023-12-01", periods=30)), time_column="at", period="1d"
    )
    assert monitor.baseline.columns == ["hour", "joined", "version", "size"]
    later = stamped(pd.date_range("2024-03-05", periods=1))
    assert not monitor.check(later).alarm
    assert monitor.check(later.assign(version=4)).columns == ["version"]


def test_a_replay_says_when_each_change_began():
    frame = stamped(pd.date_range("2024-01-01", periods=80))
    frame.loc[frame["at"] >= "2024-02-20", "size"] += 3
    frame.loc[frame["at"] >= "2024-03-10", "version"] = 4
    frame = frame[frame["at"].dt.strftime("%m-%d") != "01-07"].sample(frac=1, random_state=0)
    found = replay(frame, time_column="at", period="1d", accept_after=3)
    lasting = [(run[0].name, run[0].columns[0]) for run in found.runs if run[-1].accepted]
    assert lasting == [("2024-02-20", "size"), ("2024-03-10", "version")]
    assert found.learned_from == ("2024-01-01", "2024-02-09")
    assert "skipped, from '2024-01-07'" in found.baseline.warnings[0].message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"batch_column": "week"}, "batch_column: no column is named 'week'"),
        ({"time_column": "day", "period": "1d"}, "has type number, not date"),
        ({"time_column": "day"}, "go together"),
        ({"batch_column": "weight"}, "2 in most batches"),
        ({"alpha": 0.01, "window": 56}, "at least 99 batches"),
        ({"batch_column": "day", "columns": ["day"]}, "no column is left"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(InvalidInput, match=cause):
        Monitor(history(3), **options)


def test_the_example_in_the_docstring():
    assert doctest.testmod(module) == (0, 5)


def test_an_odd_batch_is_learned_from_only_if_the_oddity_soon_passes(learned):
    def odd(day):
        return changed(1, 10, np.nan)(orders(day))

    for days, learned_from in ((2, [1, 2, 3]), (4, [0, 0, 5])):
        monitor = copy.copy(learned)
        results = [monitor.check(odd(day)) for day in range(days)]
        assert all(one.alarm and not one.entered_history for one in results)
        assert not monitor.check(table(orders(2))).alarm
        assert [entry.number for entry in monitor.history.entries[-3:]] == learned_from


def test_labels_that_are_mostly_new_do_not_make_rows_look_repeated():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"family": random.integers(3000, size=2600), "flag": random.random(2600) < 0.5}
    )
    monitor = Monitor(
        rows[:2000].assign(k=np.arange(2000) // 100), batch_column="k", categorical=["family"]
    )
    assert sum(monitor.check(rows[k : k + 100]).alarm for k in range(2000, 2600, 100)) <= 1


def test_labels_that_look_like_numbers_in_one_batch_are_no_error():
    grades = ["1", "2", "pass", "fail", "absent"]
    result = Monitor({"grade": grades * 40}).check({"grade": ["1", "2", "3"] * 20})
    assert (result.alarm, result.columns) == (True, ["grade"])


def test_one_new_label_stands_out_among_many_rare_ones():
    random = np.random.default_rng(0)

    def breeds(rows):
        return [f"breed {k}" for k in random.zipf(1.4, rows)]

    monitor = Monitor({"breed": breeds(6000), "week": np.arange(6000) // 300}, batch_column="week")
    summary = monitor.check({"breed": breeds(276) + ["unknown"] * 24}).summary
    assert "repeats one new or rare label (such as 'unknown') in 8% of rows" in summary
