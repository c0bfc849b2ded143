"""Data frames, records and mappings of columns as a `Table`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.names import is_unnamed, name_hint
from edgecount.tables.parse.text import Dialect, parse_text
from edgecount.tables.table import Cells, Column, Table, check_size, name_key, quoted
from edgecount.work import Work

_EXACT_INTEGERS = 2**53
_ROWS_WORTH_THREADS = 10_000


def frame_table(sample: Any, name: str) -> Table:
    try:
        columns = list(_named_series(sample, name))
    except (pl.exceptions.PolarsError, TypeError, OverflowError, UnicodeError):
        raise InvalidInput(
            f"{name} holds cells that are not numbers, text, booleans or dates"
        ) from None
    if len({len(series) for _, series in columns}) > 1:
        raise InvalidInput(f"the columns of {name} differ in length")
    return build_table(columns, name, Dialect())


def build_table(columns: Sequence[tuple[str, pl.Series]], source: str, dialect: Dialect) -> Table:
    """Type each column, and lay the values out column by column."""
    flat = [pair for name, series in columns for pair in _flattened(name, series, source)]
    if not flat:
        raise InvalidInput(f"{source} has no columns")
    rows = len(flat[0][1])
    check_size(source, rows, len(flat))
    single = all(series.dtype == pl.Float32 for _, series in flat)
    values = np.empty((rows, len(flat)), np.float32 if single else np.float64, order="F")

    def fill(position: int) -> tuple[Column, str | None]:
        name, series = flat[position]
        tidy = " ".join(name.split()) or f"Unnamed: {position}"
        column, note = _parse_into(values[:, position], tidy, series, dialect, source)
        return _checked(column, values[:, position], dialect), note

    threads = pl.thread_pool_size() if rows > _ROWS_WORTH_THREADS else 1
    parsed = Work(threads).map(fill, range(len(flat)))
    kept = [j for j, (c, _) in enumerate(parsed) if c.type != "empty" or not is_unnamed(c.name)]
    header = [parsed[j][0] for j in kept]
    _check_names(header, source)
    values = values if len(kept) == len(flat) else values.T[kept].T
    return Table(values, tuple(header), tuple(note for _, note in parsed if note))


def _check_names(header: list[Column], source: str) -> None:
    if not header:
        raise InvalidInput(f"{source} has no columns")
    repeated = [name for name, count in Counter(c.name for c in header).items() if count > 1]
    if repeated:
        raise InvalidInput(
            f"{source} has more than one column named {quoted(*repeated)}; rename or remove one"
        )


def _named_series(sample: Any, name: str) -> Iterator[tuple[str, pl.Series]]:
    if isinstance(sample, pl.LazyFrame):
        sample = sample.collect()
    if isinstance(sample, list | tuple):
        sample = _record_columns(sample, name)
    elif isinstance(sample, np.ndarray):
        sample = {field: sample[field] for field in sample.dtype.names or ()}
    if isinstance(sample, pl.Series) or getattr(sample, "ndim", None) == 1:
        yield "0", _series(sample)
    elif hasattr(sample, "items"):
        yield from ((str(key), _series(cells)) for key, cells in sample.items())
    else:
        yield from ((series.name, series) for series in pl.DataFrame(sample))


def _record_columns(records: Sequence[Any], name: str) -> dict[str, list[Any]]:
    keys: dict[Any, Any] = {}
    for i, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise InvalidInput(f"{name}: row {i} (counting from 0) is not a record, unlike row 0")
        keys.update(record)
    check_size(name, len(records), len(keys))
    columns: dict[str, list[Any]] = {}
    spelling: dict[str, str] = {}
    for key in keys:
        cells = [record.get(key) for record in records]
        first = spelling.setdefault(name_key(str(key)), str(key))
        pairs = list(zip(columns[first], cells, strict=True)) if first in columns else []
        if pairs and all(old is None or new is None for old, new in pairs):
            columns[first] = [new if old is None else old for old, new in pairs]
        else:
            columns[str(key)] = cells
    return columns


def _series(cells: Any) -> pl.Series:
    if isinstance(cells, pl.Series):
        return cells
    if hasattr(cells, "isna"):  # pandas, which polars converts only with pyarrow installed
        if getattr(cells.dtype, "tz", None) is not None:
            cells = cells.dt.tz_convert(None)
        if isinstance(cells.dtype, np.dtype) and cells.dtype != object:
            cells = cells.to_numpy()
        elif cells.dtype.kind == "f":
            cells = cells.to_numpy(cells.dtype.numpy_dtype, na_value=np.nan)
        else:
            cells = cells.astype(object).where(cells.notna(), None).tolist()
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        unit = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(cells.dtype.kind)
        return pl.Series(cells.astype(unit) if unit else cells)
    if isinstance(cells, str):
        raise TypeError
    return _list_series(list(cells))


def _list_series(cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int, float} or kinds == {float}:
        return pl.Series(cells, dtype=pl.Float64, strict=False)
    if kinds and kinds <= {list, tuple, np.ndarray}:
        rows = [None if cell is None else list(cell) for cell in cells]
        return pl.Series(rows, dtype=pl.List(pl.Float64))
    if kinds & {dict, list}:
        raise TypeError
    if kinds in ({str}, {bool}) or (kinds == {int} and max(abs(c or 0) for c in cells) < 2**63):
        return pl.Series(cells)
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def _flattened(name: str, series: pl.Series, source: str) -> Iterator[tuple[str, pl.Series]]:
    """A column of equally long lists, such as embeddings, becomes one column per entry."""
    if isinstance(series.dtype, pl.List):
        lengths = series.list.len().drop_nulls().unique()
        if len(lengths) != 1:
            raise InvalidInput(f"{source}: the lists in column {quoted(name)} differ in length")
        series = series.list.to_array(lengths[0])
    if isinstance(series.dtype, pl.Array):
        check_size(source, len(series), series.dtype.size)
        for j in range(series.dtype.size):
            yield f"{name}[{j}]", series.arr.get(j)
    elif isinstance(series.dtype, pl.Struct):
        for field in series.struct.unnest():
            yield from _flattened(f"{name}.{field.name}", field, source)
    else:
        yield name, series


def _parse_into(
    out: Cells, name: str, series: pl.Series, dialect: Dialect, source: str
) -> tuple[Column, str | None]:
    dtype = series.dtype
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        raise InvalidInput(
            f"{source}: column {quoted(name)} does not hold numbers, text, booleans or dates"
        )
    as_text = name_key(name) in map(name_key, dialect.options.text or ()) or _long_ids(name, series)
    if as_text or not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean):
        if dtype.is_float() and (series.abs() % 1 == 0).all() and (series.abs() < 1e18).all():
            series = series.cast(pl.Int64)
        parsed = parse_text(name, series.cast(pl.String), dialect, as_text=as_text)
        out[:] = parsed.values
        return parsed.column, parsed.note
    if dtype.is_temporal():
        return _temporal(out, name, series), None
    start = 0
    for chunk in (series if dtype == pl.Float32 else series.cast(pl.Float64)).get_chunks():
        out[start : start + len(chunk)] = chunk.to_numpy()
        start += len(chunk)
    if dtype == pl.Boolean:
        return Column(name, "boolean", ("false", "true")), None
    return Column(name, single=dtype == pl.Float32), None


def _long_ids(name: str, series: pl.Series) -> bool:
    """Ids too long for float64, which would run into each other as numbers."""
    if series.dtype.is_float() or name_hint(name) not in ("subject", "id"):
        return False
    if series.dtype == pl.String:
        return bool(series.str.contains(r"^\d{16,}$").any())
    return series.dtype.is_integer() and bool((series.cast(pl.Float64) > _EXACT_INTEGERS).any())


def _temporal(out: Cells, name: str, series: pl.Series) -> Column:
    if series.dtype == pl.Time:
        series = series.cast(pl.Duration("us"))
    span = series.dtype == pl.Duration
    microseconds = series.dt.total_microseconds() if span else series.dt.epoch("us")
    np.divide(microseconds.to_numpy(), 1e6, out=out)
    return Column(name, "number" if span else "date")


def _checked(column: Column, values: Cells, dialect: Dialect) -> Column:
    """Apply numeric codes for missing cells, and mark empty and infinite columns."""
    if dialect.options.missing and column.type == "number":
        codes = pl.Series(dialect.options.missing).cast(pl.Float64, strict=False).to_numpy()
        values[np.isin(values, codes)] = np.nan
    if len(values) and np.isfinite(values).all():
        return column
    infinite = np.isinf(values)
    if infinite.any():
        problem = (
            f"column {quoted(column.name)}: row {infinite.argmax()} (counting from 0) is "
            "infinite; correct that cell, or list its spelling in the option missing"
        )
        return replace(column, problem=problem)
    return Column(column.name, "empty") if np.isnan(values).all() else column
