"""Work out what each raw column means, and lay the values out as a `Table`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import count, islice

import numpy as np
import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.names import is_unnamed, name_hint
from edgecount.tables.parse.dialect import Dialect
from edgecount.tables.parse.text import parse_text
from edgecount.tables.raw import RawColumn, cell_text
from edgecount.tables.table import (
    MAX_COLUMNS,
    MAX_TEXT,
    Cells,
    Column,
    Table,
    check_size,
    name_key,
    quoted,
)
from edgecount.work import Work

_EXACT_INTEGERS = 2**53
_ROWS_WORTH_THREADS = 10_000


def build_table(columns: Iterable[RawColumn], source: str, dialect: Dialect) -> Table:
    raws, notes = named_apart(columns, source)
    if len({len(raw.cells) for raw in raws}) > 1:
        raise InvalidInput(f"the columns of {source} differ in length")
    rows = len(raws[0].cells) if raws else 0
    check_size(source, rows, len(raws))
    single = all(raw.cells.dtype in (pl.Float16, pl.Float32) for raw in raws)
    values = np.empty((rows, len(raws)), np.float32 if single else np.float64, order="F")

    def fill(position: int) -> tuple[Column, str | None]:
        cells = values[:, position]
        column, note = _parse_into(cells, raws[position], dialect)
        if dialect.missing and column.type == "number":
            codes = pl.Series(dialect.missing).cast(pl.Float64, strict=False).to_numpy()
            cells[np.isin(cells, codes)] = np.nan
        empty = np.isnan(cells[:1]).all() and np.isnan(cells).all()
        return (Column(column.name, "empty"), None) if empty else (column, note)

    threads = pl.thread_pool_size() if rows > _ROWS_WORTH_THREADS else 1
    parsed = Work(threads).map(fill, range(len(raws)))
    kept = [j for j, (c, _) in enumerate(parsed) if c.type != "empty" or not is_unnamed(c.name)]
    if not kept:
        raise InvalidInput(f"{source} has no columns")
    values = values if len(kept) == len(raws) else values.T[kept].T
    notes += [note for _, note in parsed if note]
    return Table(values, tuple(parsed[j][0] for j in kept), tuple(notes))


def named_apart(columns: Iterable[RawColumn], source: str) -> tuple[list[RawColumn], list[str]]:
    """The columns with tidy names that all differ, and a note on those that had to change."""
    raws = list(islice(columns, MAX_COLUMNS + 1))
    if len(raws) > MAX_COLUMNS:
        raise InvalidInput(f"{source} has too many columns; the limit is {MAX_COLUMNS:,}")
    for j, raw in enumerate(raws):
        if len(raw.name) > MAX_TEXT:
            raise InvalidInput(
                f"{source}: the name of column {j} (counting from 0) has {len(raw.name):,} "
                f"characters; the limit is {MAX_TEXT:,}"
            )
    names = [" ".join(raw.name.split()) or f"Unnamed: {j}" for j, raw in enumerate(raws)]
    taken, seen, renamed = set(names), Counter[str](), []
    for j, name in enumerate(names):
        if seen[name]:  # as pandas does, so that its copy of the file has the same names
            names[j] = next(new for k in count(seen[name]) if (new := f"{name}.{k}") not in taken)
            taken.add(names[j])
            renamed.append(names[j])
        seen[name] += 1
    notes = [f"Columns that repeat a name are now called {quoted(*renamed)}."] if renamed else []
    return [replace(raw, name=name) for raw, name in zip(raws, names, strict=True)], notes


def _parse_into(out: Cells, raw: RawColumn, dialect: Dialect) -> tuple[Column, str | None]:
    name, cells, dtype = raw.name, raw.cells, raw.cells.dtype
    as_labels = raw.categorical or name_key(name) in dialect.text or _long_ids(name, cells)
    if as_labels or not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean):
        text = cells if dtype in (pl.Categorical, pl.Enum) else cell_text(cells)
        parsed = parse_text(replace(raw, cells=text, categorical=as_labels), dialect)
        out[:] = parsed.values
        return parsed.column, parsed.note
    if dtype.is_temporal():
        return _temporal(out, name, cells), None
    single, start = dtype in (pl.Float16, pl.Float32), 0
    for chunk in cells.cast(pl.Float32 if single else pl.Float64).get_chunks():
        out[start : start + len(chunk)] = chunk.to_numpy()
        start += len(chunk)
    if dtype == pl.Boolean:
        return Column(name, "boolean", ("false", "true")), None
    return Column(name, single=single), None


def _long_ids(name: str, cells: pl.Series) -> bool:
    """Ids too long for float64, which would run into each other as numbers."""
    if cells.dtype.is_float() or name_hint(name) not in ("subject", "id"):
        return False
    if cells.dtype == pl.String:
        return bool(cells.str.contains(r"^\d{16,}$").any())
    return cells.dtype.is_integer() and bool((cells.cast(pl.Float64).abs() > _EXACT_INTEGERS).any())


def _temporal(out: Cells, name: str, cells: pl.Series) -> Column:
    """Dates become Unix seconds. Durations and times of day become numbers of seconds."""
    if cells.dtype == pl.Time:
        cells = cells.cast(pl.Duration("ns"))
    if isinstance(cells.dtype, pl.Duration):
        per_second = {"ms": 1e3, "us": 1e6, "ns": 1e9}[cells.dtype.time_unit]
        np.divide(cells.to_physical().to_numpy(), per_second, out=out)
        return Column(name)
    np.divide(cells.dt.epoch("us").to_numpy(), 1e6, out=out)
    return Column(name, "date")
