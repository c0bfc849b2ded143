"""A cell of a workbook keeps its own value, whatever else is in its column."""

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
