"""Bring the samples into one table: columns matched by name, and a sample for each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgecount.arrays import Floats, Indices, Longs
from edgecount.errors import InvalidInput
from edgecount.notice import Notice
from edgecount.samples.options import SampleOptions
from edgecount.samples.summary import LeftOut
from edgecount.samples.table import Column, check_size, name_key, quoted
from edgecount.samples.validate import as_table, check_rows


@dataclass(frozen=True)
class Gathered:
    """The pooled rows before encoding. `values` is a new array, which later steps may change."""

    values: Floats
    columns: tuple[Column, ...]
    named: bool
    """False for plain matrices, which have no ids, categories or missing cells."""
    group_of_row: Indices
    group_names: tuple[str, ...]
    row_numbers: Longs | None = None
    """With one table, where each row stood in it."""
    left_out: tuple[LeftOut, ...] = ()
    warnings: tuple[Notice, ...] = ()


def find_column(columns: tuple[Column, ...], name: str, option: str) -> int:
    names = [column.name for column in columns]
    if name in names:
        return names.index(name)
    keys = [name_key(other) for other in names]
    if name_key(name) not in keys:
        raise InvalidInput(f"{option}: no column is named {quoted(name)}; found {quoted(*names)}")
    return keys.index(name_key(name))


def two_groups(n1: int, n2: int) -> Indices:
    group_of_row = np.zeros(n1 + n2, np.int32)
    group_of_row[n1:] = 1
    return group_of_row


def gather_pair(x: Any, y: Any, options: SampleOptions) -> Gathered:
    first, second = as_table(x, "x"), as_table(y, "y")
    check_rows("x", len(first))
    check_rows("y", len(second))
    check_size("x and y together", len(first) + len(second), first.values.shape[1])
    groups = two_groups(len(first), len(second))
    if first.values.shape[1] != second.values.shape[1]:
        raise InvalidInput(
            f"x has {first.values.shape[1]} columns and y has {second.values.shape[1]}; "
            "both samples need the same columns"
        )
    values = np.empty((len(groups), first.values.shape[1]))
    np.concatenate([first.values, second.values], out=values)
    columns = (first if first.values.dtype == np.float32 else second).columns
    return Gathered(values, columns, False, groups, ("x", "y"))
