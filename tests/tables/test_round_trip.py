"""Random tables, written in every format and dialect, read back cell for cell."""

import bz2
import csv
import gzip
import io
import json
import lzma
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter

from tests.support.tables import cells, saved, zipped

LABELS = ["Zürich", "None", "left at door", 'a 5" disk', "one, two; three", "São Paulo", "#7b"]
START = datetime(1995, 1, 1)


def random_table(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([25, 60, 260]))
    draws = {
        "ratio": lambda: float(random.normal() * 10.0 ** random.integers(-12, 9)),
        "price": lambda: round(float(random.uniform(-50, 5000)), 2),
        "count": lambda: int(random.integers(-5, 10**6)),
        "place": lambda: str(random.choice(LABELS)),
        "adult": lambda: bool(random.random() < 0.5),
        "seen": lambda: START + timedelta(seconds=int(random.integers(10**9))),
        "took": lambda: timedelta(seconds=int(random.integers(3 * 86400))),
    }
    names = ["price", *random.permutation([name for name in draws if name != "price"])]
    table = {}
    for name in random.permutation(names[: random.integers(2, 8)]).tolist():
        gaps = 0 if name == "price" else random.choice([0, 0.15])
        table[name] = [None if random.random() < gaps else draws[name]() for _ in range(rows)]
    # A workbook keeps 16 digits.
    return {
        name: [float(f"{c:.15g}") if type(c) is float else c for c in column]
        for name, column in table.items()
    }


def expected(cell):
    if isinstance(cell, datetime):
        return cell.replace(tzinfo=UTC).timestamp()
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return str(cell).lower() if isinstance(cell, bool) else cell


def spelled(table, mark=".", missing="", dates="%Y-%m-%d %H:%M:%S", durations=str):
    def spell(cell):
        if isinstance(cell, datetime):
            return cell.strftime(dates)
        if isinstance(cell, timedelta):
            return durations(cell)
        if isinstance(cell, float):
            return repr(cell).replace(".", mark)
        return missing if cell is None else str(cell)

    return [list(table), *([spell(c) for c in row] for row in zip(*table.values(), strict=True))]


def delimited(table, delimiter=",", end="\n", quoting=csv.QUOTE_MINIMAL, **spelling):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=quoting)
    writer.writerows(spelled(table, **spelling))
    return text.getvalue().encode()


def aligned(table):
    rows = spelled(table, missing="NA")
    rows = [['"{}"'.format(c.replace('"', '""')) if " " in c else c for c in row] for row in rows]
    return "".join("".join(cell.rjust(26) for cell in row) + "\n" for row in rows)


def records(table):
    rows = zip(*table.values(), strict=True)
    return [{k: c for k, c in zip(table, row, strict=True) if c is not None} for row in rows]


def json_lines(table):
    return "".join(json.dumps(record, default=str) + "\n" for record in records(table)).encode()


def workbook(table, remark=False, stray=False):
    def write(file):
        with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
            sheet, elapsed = book.add_worksheet(), book.add_format({"num_format": "[h]:mm:ss"})
            for j, (name, column) in enumerate(table.items()):
                sheet.write(0, j, name)
                sheet.write_column(1, j, column, elapsed if name == "took" else None)
            if remark:
                sheet.write(len(column) + 2, j, "Checked by the lab")
            if stray:
                sheet.write("ZZ5000", "x")

    return saved(write)


def in_two_parts(table, first, second):
    top, bottom = ({k: c[span] for k, c in table.items()} for span in (slice(9), slice(9, None)))
    return zipped({"part-2": first(top), "part-10": second(dict(reversed(bottom.items())))})


def parquet(table):
    return saved(lambda file: pd.DataFrame(table).to_parquet(file))


WRITERS = {
    "csv": delimited,
    "quoted, crlf": lambda t: delimited(t, end="\r\n", quoting=csv.QUOTE_ALL, missing="NA"),
    "german": lambda t: delimited(t, ";", mark=",", dates="%d.%m.%Y %H:%M:%S"),
    "american": lambda t: delimited(t, missing="#N/A", dates="%m/%d/%Y %I:%M:%S %p"),
    "tabs": lambda t: delimited(t, "\t", dates="%c", durations=lambda d: str(pd.Timedelta(d))),
    "pipes": lambda t: delimited(t, "|", durations=lambda d: pd.Timedelta(d).isoformat()),
    "spaces": lambda t: delimited(t, " ", missing="NA", dates="%Y-%m-%dT%H:%M:%SZ"),
    "aligned": aligned,
    "utf-16": lambda t: delimited(t, "\t").decode().encode("utf-16"),
    "cp1252": lambda t: delimited(t, ";", "\r\n").decode().encode("cp1252"),
    "gz": lambda t: gzip.compress(delimited(t)),
    "bz2": lambda t: bz2.compress(delimited(t)),
    "xz": lambda t: lzma.compress(delimited(t)),
    "zip": lambda t: zipped({"t.csv": delimited(t), "__MACOSX/._t.csv": b"\0\5"}),
    "jsonl.zst": lambda t: pa.compress(json_lines(t), "zstd", asbytes=True),
    "json": lambda t: json.dumps(records(t), default=str, indent=1),
    "parquet": parquet,
    "arrow": lambda t: saved(pd.DataFrame(t).to_feather),
    "xlsx": workbook,
    "xlsx with a remark": lambda t: workbook(t, remark=True),
    "xlsx with a stray cell": lambda t: workbook(t, stray=True),
    "parquet parts": lambda t: in_two_parts(t, parquet, parquet),
    "mixed parts": lambda t: in_two_parts(t, parquet, lambda rest: delimited(rest, ";", mark=",")),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_cell_comes_back(writer, read):
    for seed in range(3):
        original = random_table(seed + 100 * list(WRITERS).index(writer))
        table = read(WRITERS[writer](original))
        found = {column.name: cells(table, j) for j, column in enumerate(table.columns)}
        assert found == {name: list(map(expected, column)) for name, column in original.items()}
        assert not any(column.problem for column in table.columns)
