"""A small input costs little memory, or is refused before it would."""

import bz2
import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from edgecount import InvalidInput
from edgecount.tables.convert import as_table
from tests.support.tables import saved

READ_ALL = """
import json, sys
from edgecount import InvalidInput, read_table
outcomes = {}
for name in sys.argv[1:]:
    try:
        outcomes[name] = len(read_table(name))
    except InvalidInput as error:
        outcomes[name] = str(error)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([outcomes, int(peak.split()[1]) * 1024]))
"""


def parquet(column, **options):
    table = pa.table({"a": column})
    settings = {"compression": "zstd", "store_schema": False, "row_group_size": len(table)}
    return saved(lambda file: pq.write_table(table, file, **settings, **options))


def stray_cell(file):
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["a", *range(30)])
        sheet.write("ZZ50000", "x")


def small_files():
    one_label = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 10_000])
    nulls = pa.LargeListArray.from_arrays([0, 10**9], pa.nulls(10**9))
    keys = "".join(f'{{"k{i}":1}}\n' for i in range(3000))
    return {
        "label.parquet": (parquet(one_label), 100_000),
        "stray.xlsx": (saved(stray_cell), 30),
        "rows.parquet": (parquet(pa.nulls(5_000_000), max_rows_per_page=10**7), "too many cells"),
        "list.arrow": (
            saved(lambda f: pa.feather.write_feather(pa.table([nulls], "a"), f)),
            "cells",
        ),
        "bytes.zst": (pa.compress(b"1" * 30_000_000, "zstd", asbytes=True), "too many bytes"),
        "cells.bz2": (
            bz2.compress((b"1," * 999 + b"1\n") * 300 + b"1\n" * 10**5),
            "too many cells",
        ),
        "keys.jsonl": (keys.encode(), "the same keys"),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_small_files_stay_small(tmp_path):
    files = small_files()
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", READ_ALL, *files]
    outcomes, peak = json.loads(subprocess.check_output(command, cwd=tmp_path))
    for name, (_, expected) in files.items():
        assert outcomes[name] == expected or expected in outcomes[name], name
    assert peak < 300e6


@pytest.mark.parametrize(
    "records",
    [
        [{f"k{i}": 1} for i in range(12_000)],
        [{"inner": {f"k{i}": 1}} for i in range(12_000)],
        [{"v": [1] * 12_000}, *[{"v": None}] * 12_000],
    ],
    ids=["keys", "nested keys", "one long list"],
)
def test_records_that_would_spread_out_are_refused(records):
    with pytest.raises(InvalidInput, match="12,000 columns; the limit"):
        as_table(records, "x")
