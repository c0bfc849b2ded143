"""A file as people save it reads like the clean one, or the message names the remedy."""

import json
import re

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from edgecount import InvalidInput
from edgecount.tables.storage import dump_table, load_table
from tests.support.tables import assert_same, cells, saved

CLEAN = """\
site,length,mass,adult,laid
north,39.1,3750,true,2007-11-21
south,-4.25,,false,2007-11-09
Île,0.5,4200,true,2008-01-02
north,41.75,950,false,2009-12-30
"""
LINES = CLEAN.splitlines(keepends=True)
FRAME = pl.read_csv(CLEAN.encode(), try_parse_dates=True)


def dates(pattern):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)", pattern, CLEAN)


def workbook(file, sheets=("data",)):
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("about").write(0, 0, "Measured in the field")
        for name in sheets:
            FRAME.write_excel(book, name, position="B4")
            book.get_worksheet_by_name(name).write(1, 1, "Nests, 2007 to 2009")


GERMAN = CLEAN.replace(",", ";").replace(".", ",")
VARIANTS = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "decimal commas": GERMAN,
    "grouped thousands": GERMAN.replace("3750", "3.750").replace("4200", "4.200"),
    "quoted thousands": CLEAN.replace("3750", '"3,750"').replace("4200", '"4,200"'),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "a hint for Excel": "sep=;\n" + GERMAN,
    "title": "Nests, by site\n\n" + CLEAN,
    "padded title": "Nests,,,,\nExported,2024-01-01,,,\n,,,,\n" + CLEAN,
    "comment": "# made by a logger\n" + CLEAN,
    "blank rows": "\n" + "\n".join(LINES) + ",,,,\n  \n",
    "spaces": CLEAN.replace(",", " , "),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "units row": LINES[0] + ",mm,g,,\n" + "".join(LINES[1:]),
    "dashes for units": LINES[0] + ",-,-,,\n" + "".join(LINES[1:]),
    "a code fence": f"```csv\n{CLEAN}```\n",
    "repeated header": "".join(LINES[:3] + LINES[:1] + LINES[3:]),
    "totals": CLEAN + "Total,77.1,8900,,\n\nSource: field notes\n",
    "typographic minus": CLEAN.replace("-4", "\u22124"),
    "currency": re.sub(r",(3750|4200|950),", r",$\1,", CLEAN),
    "capitals": CLEAN.replace("true", "TRUE").replace("north,41", "NORTH,41"),
    "decomposed accent": CLEAN.replace("Î", "I\u0302"),
    "day first": dates(r"\3/\2/\1"),
    "month first": dates(r"\2/\3/\1"),
    "dotted dates": dates(r"\3.\2.\1"),
    "times and zones": dates(r"\1-\2-\3T05:30:00+05:30"),
    "twelve-hour clock": dates(r"\1/\2/\3 12:00 AM"),
    "month names": FRAME.with_columns(pl.col("laid").dt.strftime("%b %d, %Y")).write_csv(),
    **{
        f"missing as {na}": CLEAN.replace(",,", f",{na},")
        for na in ("NA", "n/a", "NaN", "#N/A", "-")
    },
    "parquet": saved(FRAME.write_parquet),
    "arrow": saved(FRAME.write_ipc),
    "arrow stream": saved(FRAME.write_ipc_stream),
    "xlsx": saved(workbook),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "a Windows code page": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "no-break spaces": CLEAN.replace("north,41", "north\u00a0,41"),
    "full-width digits": CLEAN.replace("950", "\uff19\uff15\uff10"),
    "asctime": FRAME.with_columns(pl.col("laid").dt.strftime("%a %b %d 00:00:00 %Y")).write_csv(),
    "mail dates": FRAME.with_columns(
        pl.col("laid").dt.strftime("%a, %d %b %Y 01:00:00 +0100")
    ).write_csv(),
    "JSON records": json.dumps(json.loads(FRAME.write_json()), indent=2),
    "JSON records in an object": '{"count": 4, "results": ' + FRAME.write_json() + "}",
    "JSON columns": json.dumps(FRAME.to_dict(as_series=False), default=str),
    "pandas' split JSON": json.dumps({"columns": FRAME.columns, "data": FRAME.rows()}, default=str),
    "JSON Lines with NaN": FRAME.write_ndjson().replace("null", "NaN"),
    "JSON Lines from PowerShell": FRAME.write_ndjson().replace("\n", "\r\n").encode("utf-16"),
}


def test_a_clean_file_is_understood(read):
    table = read(CLEAN)
    types = [column.type for column in table.describe().columns]
    assert types == ["category", "number", "number", "boolean", "date"]
    np.testing.assert_array_equal(table.values[1], [1, -4.25, np.nan, 0, 1194566400])


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_like_the_clean_file(variant, read):
    assert_same(read(VARIANTS[variant]), read(CLEAN))


@pytest.mark.parametrize(
    ("content", "option", "value", "expected"),
    [
        ('a,b\n"1,234",1\n"5,678",2\n', "decimal", ",", [1.234, 5.678]),
        ("a;b\n1.234;1\n5.678;2\n", "decimal", ",", [1234, 5678]),
        ("a,b\n01/02/1970,1\n02/01/1970,2\n", "date_order", "mdy", [86400, 31 * 86400]),
        ("a,b\n1,1\n2,1\nlost,2\n", "missing", ["lost"], [1, 2, np.nan]),
        ("a,b\n25:10,1\n03:45,2\n", "clock", "m:ss", [1510, 225]),
        ("a,b\n12:07,1\n1:02:10,2\n", "clock", "h:mm", [43620, 3730]),
    ],
    ids=lambda value: value if str(value).isidentifier() else "",
)
def test_an_ambiguity_names_the_option_that_settles_it(content, option, value, expected, read):
    doubtful = read(content)
    assert f"option {option}" in doubtful.describe().columns[0].problem
    assert doubtful.columns[1].problem is None
    np.testing.assert_array_equal(read(content, **{option: value}).values[:, 0], expected)


def test_one_of_several_sheets_must_be_chosen(read):
    content = saved(lambda file: workbook(file, ("a", "b")))
    with pytest.raises(InvalidInput, match="option sheet"):
        read(content)
    assert_same(read(content, sheet="b"), read(CLEAN))


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1252", ["Köln", "São Paulo", "Besançon"]),
        ("cp1251", ["Москва", "Казань", "Пермь"]),
        ("cp932", ["東京", "さいたま", "大阪"]),
    ],
)
def test_a_code_page_is_read_and_named_however_late_it_shows(encoding, labels, read):
    text = "a,b\n" + "plain,1\n" * 40_000 + "".join(f"{label},2\n" for label in labels)
    table = read(text.encode(encoding))
    assert cells(table)[-3:] == labels
    assert encoding[2:] in table.notes[0]
    assert cells(read("a,b\nŁódź,1\n".encode("cp1250"), encoding="cp1250")) == ["Łódź"]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("    a       b\n  1.500 -20.250\n300.000   4.000\n", {}),
        ("    a       b\n  1.500 -20.250\n300.000   4.000\n", {"delimiter": " "}),
        ("a b\n1.5 -20.25\n300 4\n", {}),
        ("a   b  \r\n1,5 -20,25  \r\n300,0 4,0\r\n\r\n", {}),
        ("# made by a logger\n# a b\n1.5 -20.25\n300.0 4.0\n", {}),
        ("Run 7\n\n  a  \t b\n  1.5  -20.25\n  300.0    4\n", {}),
    ],
)
def test_aligned_text(content, options, read):
    table = read(content, **options)
    assert [column.name for column in table.columns] == ["a", "b"]
    np.testing.assert_array_equal(table.values, [[1.5, -20.25], [300, 4]])


def test_spaces_within_cells_and_empty_cells_of_spaced_text(read):
    wide = read("home town   mean age\nNew York        41.5\nOslo            38.0\n")
    assert (wide.columns[1].name, cells(wide)) == ("mean age", ["New York", "Oslo"])
    gaps = read("  1.0  2.0  3.0\n  4.0       6.0\n  7.0  8.0  9.0\n  1.0  2.0  3.0\n")
    assert cells(gaps, 1) == [2, None, 8, 2]
    assert cells(read(" n Group   Ca\n 1  M No 14.5\n 2  F No  9.0\n"), 1) == ["M No", "F No"]
    quoted = read('18.0   8\t"ford torino"\n15.0   6\t"amc rebel sst"\n')
    assert (cells(quoted, 1), cells(quoted, 2)) == ([8, 6], ["ford torino", "amc rebel sst"])
    assert cells(read("a b c\n1  3\n4 5 6\n", delimiter=" "), 1) == [None, 5]
    sprayed = read("order  response\n2,4-D    cancer\n2,4-D no cancer\n2,4-D no cancer\n")
    assert (cells(sprayed), cells(sprayed, 1)[:2]) == (["2,4-D"] * 3, ["cancer", "no cancer"])
    assert cells(read("title\nRocky 2\nAlien 3\n")) == ["Rocky 2", "Alien 3"]


def test_a_file_of_labels_loses_no_row(read):
    assert cells(read("red,a\nblue,a\nred,b\nred,a\n")) == ["red", "blue", "red", "red"]
    assert cells(read("colour,grade\nblue,a\nred,b\n")) == ["blue", "red"]
    assert len(read("4 Jan 2021\n5 Feb 2021\n")) == 2
    for doubtful in (
        "red,a\nblue,b\nred,a\n",
        "ann,a\nbob,b\ncy,a\n",
        "red\nblue\nred\n",
        "2C\n3C\nKD\n",
    ):
        with pytest.raises(InvalidInput, match="option header"):
            read(doubtful)
        assert len(read(doubtful, header=False)) == 3


def test_a_sparse_first_row_of_data_is_no_title(read):
    table = read(",,No,,,16\n" + "8,1,Yes,a,1,17\n5,0,No,b,1,15\n" * 3)
    assert (len(table), cells(table, 2)[0]) == (7, "no")


def test_repeated_names_are_told_apart(read):
    table = read("a,b,a,a.1\n1,2,3,4\n")
    assert [column.name for column in table.columns] == ["a", "b", "a.2", "a.1"]
    assert "'a.2'" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "names", "values"),
    [
        ("1.5,2\n3,4.5\n", ["0", "1"], [[1.5, 2], [3, 4.5]]),
        ("1.5 2.0\n3.0 4.5\n", ["0", "1"], [[1.5, 2], [3, 4.5]]),
        ("0,1\n1.5,2.5\n3.5,4.5\n", ["0", "1"], [[1.5, 2.5], [3.5, 4.5]]),
        ("0,1\n1,0\n1,1\n", ["0", "1"], [[0, 1], [1, 0], [1, 1]]),
        (",a\n0,1.5\n1,2.5\n", ["Unnamed: 0", "a"], [[0, 1.5], [1, 2.5]]),
        ('"a"\t"b"\n"1"\t5\t6\n"2"\t7\t8\n', ["Unnamed: 0", "a", "b"], [[1, 5, 6], [2, 7, 8]]),
        ("a\n1,5\n2,25\n", ["a"], [[1.5], [2.25]]),
        ('a\n1\n""\n\nNA\n2\n', ["a"], [[1], [np.nan], [np.nan], [2]]),
        ("Two columns\na,b\n1,2\nNA,NA\n\n3,4\n", ["a", "b"], [[1, 2], [np.nan] * 2, [3, 4]]),
        ("a,b\n1,2\n,NA\n\n3,4\n", ["a", "b"], [[1, 2], [np.nan] * 2, [3, 4]]),
        ("1940,1945,1950\n0.5,1.5,2.5\n", ["1940", "1945", "1950"], [[0.5, 1.5, 2.5]]),
        ("1,3+\n2,0\n3,3+\n4,1\n5,1\n", ["0", "1"], [[1, 2], [2, 0], [3, 2], [4, 1], [5, 1]]),
        ("a,b\n12.5%,(3)\n7%,4\n", ["a", "b"], [[0.125, -3], [0.07, 4]]),
        ("a,b\n1e-3,00:01:30\n2E2,01:00:00\n", ["a", "b"], [[0.001, 90], [200, 3600]]),
    ],
)
def test_small_layouts(content, names, values, read):
    table = read(content)
    assert [column.name for column in table.columns] == names
    np.testing.assert_array_equal(table.values, values)


@pytest.mark.parametrize(("late", "value"), [("NA", np.nan), ("?", np.nan), ('"1,234.5 "', 1234.5)])
def test_an_odd_cell_far_down_is_read_like_one_at_the_top(late, value, read):
    table = read("a,b\n" + "1.5,k\n2,l\n" * 6000 + f"{late},m\n")
    assert [column.type for column in table.columns] == ["number", "category"]
    np.testing.assert_array_equal(table.values[-2:], [[2, 1], [value, 2]])


def test_numbers_are_never_silently_categories(read):
    long = "a,b\n" + "".join(f"{i / 7},1\n" for i in range(12_000))
    problem = read(long + "secret,1\n").columns[0].problem
    assert "row 12000" in problem and "secret" not in problem
    units = read("a,b\n" + "".join(f"{i} {'kg' if i % 2 else 'g'},1\n" for i in range(20)))
    assert "units" in units.columns[0].problem
    assert read("a,b\n1,1\n2,1\n2b,2\n", text=["A"]).columns[0].problem is None
    assert read("a,b\n" + "".join(f"{i} kg,1\n" for i in range(20))).values[7, 0] == 7
    assert "mostly text" in read("a,b\nlow,1\nhigh,2\n3,3\n").notes[0]


def test_time_stamps_read_alike_by_the_quick_and_the_general_way(read):
    quick = read("a,b\n2024-03-01T10:00:00.25+01:00,1\n2024-03-02T10:00:00.5-02:30,2\n")
    general = read("a,b\n1 Mar 2024 9:00:00.25,1\n2024-03-02 12:30:00.5 pm,2\n")
    assert_same(quick, general)


def test_npy_keeps_float32_and_takes_nan_as_missing(read):
    matrix = np.arange(6, dtype=np.float32).reshape(3, 2)
    table = read(saved(lambda file: np.save(file, matrix)))
    assert (table.header, table.values.dtype) == (None, np.float32)
    matrix[0, 1] = np.nan
    assert read(saved(lambda file: np.save(file, matrix))).describe().columns[1].missing == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n1,1\n", "line 4 has 3 cells"),
        ("a,b\nx,May 3, 2020\nx,May 4, 2020\n", "line 2 has 3 cells"),
        ('a,b\n1,2\n3,4\n5,"6\n', "quotation mark"),
        (
            ",".join(f"c{j}" for j in range(9000))
            + ("\n1.5" + ",2.5" * 8999) * 20
            + "\n1" * 200_000,
            "cells; the limit",
        ),
        ("   1.000   2.000\n1234.567-123.456\n   7.000   8.000\n   1.0   2.0\n", "row 1 .* fewer"),
        ("a b\n" + "1.5 2.5\n" * 300 + "3.5\n1.5 2.5\n", "row 300 .* fewer"),
        ("x" * 1001 + ",b\n1,2\n", "limit is 1,000"),
        ('{"a": 1}\n{"a": 2}\n{"a": 3,}\n', "JSON is not valid.* line 3"),
        ('{"a": {"0": 1}}', "not a table"),
        ("<html><table></table></html>", "HTML"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old .xls"),
        (bytes(range(256)), "is not .* text"),
        (saved(lambda file: np.save(file, np.array([{}, {}]))), "pickled"),
        (saved(lambda file: np.save(file, np.ones((9, 9))))[:200], "damaged"),
        *[(VARIANTS[kind][:300], "damaged") for kind in ("parquet", "arrow", "xlsx")],
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_unusable_file_is_refused(content, message, read):
    with pytest.raises(InvalidInput, match=message):
        read(content)


def test_the_stored_form_loads_as_it_was_and_knows_its_version(read):
    table = read(VARIANTS["title"])
    stored = b"".join(dump_table(table))
    assert_same(load_table(stored), table)
    assert load_table(stored).notes == table.notes
    for damaged in (stored[:-8], stored[:5], stored[:8] + b"\xff" + stored[9:]):
        with pytest.raises(InvalidInput, match="damaged or from another version"):
            load_table(damaged)
