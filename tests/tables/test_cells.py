"""What a column of text means."""

from datetime import UTC, datetime

import numpy as np
import pytest

from edgecount import InvalidInput, two_sample_test
from edgecount.tables.convert import as_table
from tests.support.tables import cells


def column(*texts):
    return as_table({"a": list(texts)}, "x")


def moment(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("texts", "seconds"),
    [
        (["59:59", "1:02:10"], [3599, 3730]),
        (["14:30", "9:05", "24:00"], [52200, 32700, 86400]),
        (["2:30 PM", "12:05:30 am", None], [52200, 330, None]),
        (["1:23.5", "59:59"], [83.5, 3599]),
        (["100:00:00", "-0:00:01.25"], [360000, -1.25]),
        (["0 days 00:12:07", "2 days", "-1 days +23:00:00"], [727, 172800, -3600]),
        (["1 day, 2:03:04", "0:00:05"], [93784, 5]),
        (["PT12M7S", "P1DT2H", "PT0.5S"], [727, 93600, 0.5]),
        (["1h 2m 3s", "45s", "2 min"], [3723, 45, 120]),
    ],
)
def test_durations(texts, seconds):
    assert cells(column(*texts)) == seconds


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Mon Jan 04 00:00:00 2021", (2021, 1, 4)),
        ("Mon Jan  4 13:05:09 UTC 2021", (2021, 1, 4, 13, 5, 9)),
        ("1949-01", (1949, 1, 1)),
        ("March 1949", (1949, 3, 1)),
        ("03/1949", (1949, 3, 1)),
        ("Tuesday, September 3rd, 2024", (2024, 9, 3)),
        ("3 Sept 2024, 2:05pm", (2024, 9, 3, 14, 5)),
        ("04JAN2021", (2021, 1, 4)),
        ("4-Oct-99", (1999, 10, 4)),
        ("31.01.24 08:00", (2024, 1, 31, 8)),
        ("2024-03-01 10:00 -0230", (2024, 3, 1, 12, 30)),
    ],
)
def test_dates(text, parts):
    table = column(text, None)
    assert (table.columns[0].type, cells(table)) == ("date", [moment(*parts), None])


@pytest.mark.parametrize(
    "texts",
    [
        ["None", "Minor", "Medium", "Substantial"],
        ["None", "None"],
        ["nil", "trace", "missing"],
        ["Na", "K", "Ca"],
        ["Bailey", "Null", "Nan"],
        ["-", "+", "++"],
        ["2009-10", "2010-11", "2011-12", "2012-13"],
        ["1.2.3", "1.2.4"],
        ["99:99", "88:88"],
        ["5 m", "10 m"],
    ],
)
def test_labels_stay_labels(texts):
    table = column(*texts, "", "N/A")
    assert (cells(table), table.columns[0].problem) == ([*texts, None, None], None)


def test_none_is_missing_among_numbers_and_booleans():
    assert cells(column("1.5", "None", "2")) == [1.5, None, 2]
    assert cells(column("True", "None", "False")) == ["true", None, "false"]


def test_na_among_country_codes_is_reported_and_can_be_kept(read):
    text = "land,n\nZA,1\nNA,2\n,3\n"
    assert cells(read(text)) == ["ZA", None, None]
    assert "option text" in read(text).notes[0]
    assert cells(read(text, text=["land"])) == ["ZA", "NA", None]


def test_invisible_differences_make_no_category():
    spellings = ["left at door", "left\u00a0at door", " left  at\tdoor", "left at door\u200b"]
    assert column(*spellings).columns[0].labels == ("left at door",)


def test_a_long_label_is_cut_and_stays_distinct():
    labels = column("x" * 5000 + "a", "x" * 5000 + "b").columns[0].labels
    assert list(map(len, labels)) == [1000, 1000]


@pytest.mark.parametrize(
    "texts",
    [
        ["0", "1", "2", "3+"],
        ["135", "136", "136A"],
        ["02134", "94110", "SW1A 1AA"],
        ["10:30", "11:45", "99:99"],
        ["2024-02-28", "2024-02-29", "2024-02-30"],
        ["1,234", "5,678"],
        ["01/02/2024", "03/04/2024"],
        ["25:10", "03:45"],
    ],
)
def test_a_doubtful_column_keeps_its_labels_and_offers_no_option_of_files(texts):
    table = column(*texts)
    assert cells(table) == texts
    assert "column 'a'" in table.columns[0].problem
    assert "option" not in table.columns[0].problem


def test_a_doubtful_column_stops_only_a_test_that_compares_it(read):
    sizes = np.random.default_rng(0).normal(size=40)
    rows = (f"{size},{['0', '1.5', '2', '3+'][i % 4]}\n" for i, size in enumerate(sizes))
    table = read("size,children\n" + "".join(rows))
    with pytest.raises(InvalidInput, match="column 'children'"):
        two_sample_test(table, table)
    assert not two_sample_test(table, table, exclude=["children"]).reject
    assert not two_sample_test(table, table, categorical=["children"]).reject
    assert two_sample_test(data=table, group_column="children", groups=["0", "3+"]).p_value > 0


@pytest.mark.parametrize("text", ["a;b\n1,5;1\nInf;2\n-inf;3\n", "a,b\n1.5,1\n∞,2\n-Infinity,3\n"])
def test_infinite_cells_are_kept(text, read):
    table = read(text)
    assert (cells(table), table.columns[0].problem) == ([1.5, np.inf, -np.inf], None)
