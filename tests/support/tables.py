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


LONG_NAMES = [
    f"how_satisfied_were_you_with_the_service_that_you_received_at_your_visit_{k:02}"
    for k in (1, 2)
]


def awkward_trial(arms):
    """Long names, groups named with numbers, incomes, and a column that is half missing."""
    random, arm = np.random.default_rng(0), np.repeat(np.arange(arms), 40)
    names = np.array([*(f"{10 * k} mg twice a day" for k in range(1, arms)), "No treatment"])
    first, second, log_income = random.normal(size=(3, len(arm))) + 4 * arm / arms
    return {
        LONG_NAMES[0]: first,
        LONG_NAMES[1]: np.where(random.random(len(arm)) < 0.5, np.nan, second),
        "income": np.exp(10.5 + log_income / 3).round(),
        "arm": names[arm],
    }
