"""Files in memory, and tables as plain cells."""

import io
import zipfile

import numpy as np


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def cells(table, position=0):
    """One column as labels or numbers, with None for a missing cell."""
    column = table.columns[position]
    return [
        None if np.isnan(value) else column.labels[int(value)] if column.labels else value
        for value in table.values[:, position].tolist()
    ]


def assert_same(table, expected):
    assert table.header == expected.header
    np.testing.assert_array_equal(table.values, expected.values)
