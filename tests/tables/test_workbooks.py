"""A cell of a workbook keeps its own value, whatever else is in its column."""

from datetime import date, datetime, time, timedelta

import pytest
import xlsxwriter

from tests.support.tables import cells, saved


def workbook(column, **others):
    def write(file):
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["n", 1, 2, 3])
            sheet.write_column("B1", ["dose", *column])
            for place, cell in others.items():
                sheet.write(place, cell)

    return saved(write)


@pytest.mark.parametrize("stray", [{}, {"ZZ50000": "x"}, {"H2": 5}])
@pytest.mark.parametrize(
    ("column", "others", "expected"),
    [
        ([1.23e-10, "-", 0.123456789012345], {}, [1.23e-10, None, 0.123456789012345]),
        ([1.23e-10, 2, 3], {"B5": "measured twice"}, [1.23e-10, 2, 3]),
        ([1.23e-10, 2, 3], {"B7": "checked"}, [1.23e-10, 2, 3]),
        ([2.234, "-", 1.125], {"A3": "1,5"}, [2.234, None, 1.125]),
        ([2.234, "1,5", "2.000,5"], {}, [2.234, 1.5, 2000.5]),
        ([135, "136A", 137], {}, ["135", "136A", "137"]),
    ],
)
def test_numbers_beside_text(column, others, expected, stray, read):
    table = read(workbook(column, **others, **stray))
    assert [one.name for one in table.columns] == ["n", "dose"]
    assert cells(table, 1) == expected


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize(
    ("cell", "shown", "kind", "seconds"),
    [
        (date(1970, 2, 1), "dd/mm/yyyy", "date", 31 * 86400),
        (datetime(1970, 1, 2, 0, 30), "m/d/yy h:mm", "date", 86400 + 1800),
        (time(1, 30), "hh:mm", "number", 5400),
        (timedelta(hours=25), "[h]:mm:ss", "number", 90000),
    ],
)
def test_numbers_shown_as_dates_and_times(cell, shown, kind, seconds, from_1904, streamed, read):
    def write(file):
        with xlsxwriter.Workbook(file, {"date_1904": from_1904}) as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["when", cell, cell], book.add_format({"num_format": shown}))
            sheet.write("ZZ50000", "x" if streamed else None)

    table = read(saved(write))
    assert (table.columns[0].type, table.values.tolist()) == (kind, [[seconds]] * 2)
