"""Data frames, records and mappings of columns as a `Table`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from edgecount.errors import InvalidInput
from edgecount.samples.cells import Dialect, Parsed, parse_text
from edgecount.samples.names import is_unnamed, name_hint
from edgecount.samples.table import Column, Table, check_size, name_key, quoted

_EXACT_INTEGERS = 2**53


def frame_table(sample: Any, name: str) -> Table:
    try:
        columns = list(_named_series(sample, name))
    except (pl.exceptions.PolarsError, TypeError, OverflowError):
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
    header: list[Column] = []
    notes = []
    for position, (name, series) in enumerate(flat):
        tidy = " ".join(name.split()) or f"Unnamed: {position}"
        parsed = _parse(tidy, series, dialect, source)
        if parsed.column.type == "empty" and is_unnamed(tidy):
            continue
        values[:, len(header)] = parsed.values
        header.append(parsed.column)
        notes += [parsed.note] if parsed.note else []
    _check_names(header, source)
    return Table(values[:, : len(header)], tuple(header), tuple(notes))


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


def _parse(name: str, series: pl.Series, dialect: Dialect, source: str) -> Parsed:
    dtype = series.dtype
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        raise InvalidInput(
            f"{source}: column {quoted(name)} does not hold numbers, text, booleans or dates"
        )
    as_text = name_key(name) in map(name_key, dialect.options.text or ()) or _long_ids(name, series)
    if as_text or not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean):
        if dtype.is_float() and (series == series.round()).all():
            series = series.cast(pl.Int64, strict=False)
        parsed = parse_text(name, series.cast(pl.String), dialect, as_text=as_text)
    elif dtype == pl.Boolean:
        column = Column(name, "boolean", ("false", "true"))
        parsed = Parsed(column, series.cast(pl.Float64).to_numpy())
    elif dtype.is_temporal():
        parsed = _temporal(name, series)
    else:
        floats = series if dtype == pl.Float32 else series.cast(pl.Float64)
        parsed = Parsed(Column(name, single=dtype == pl.Float32), floats.to_numpy())
    return _checked(parsed, dialect)


def _long_ids(name: str, series: pl.Series) -> bool:
    """Ids too long for float64, which would run into each other as numbers."""
    if series.dtype.is_float() or name_hint(name) not in ("subject", "id"):
        return False
    if series.dtype == pl.String:
        return bool(series.str.contains(r"^\d{16,}$").any())
    return series.dtype.is_integer() and bool((series.cast(pl.Float64) > _EXACT_INTEGERS).any())


def _temporal(name: str, series: pl.Series) -> Parsed:
    if series.dtype == pl.Time:
        series = series.cast(pl.Duration("us"))
    if series.dtype == pl.Duration:
        return Parsed(Column(name), series.dt.total_microseconds().to_numpy() / 1e6)
    return Parsed(Column(name, "date"), series.dt.epoch("us").to_numpy() / 1e6)


def _checked(parsed: Parsed, dialect: Dialect) -> Parsed:
    """Apply numeric codes for missing cells, and mark empty and infinite columns."""
    column, values = parsed.column, parsed.values
    if dialect.options.missing and column.type == "number":
        codes = pl.Series(dialect.options.missing).cast(pl.Float64, strict=False).to_numpy()
        values = np.where(np.isin(values, codes), np.nan, values)
    if len(values) and np.isfinite(values).all():
        return replace(parsed, values=values)
    infinite = np.isinf(values)
    if infinite.any():
        problem = (
            f"column {quoted(column.name)}: row {infinite.argmax()} (counting from 0) is "
            "infinite; correct that cell, or list its spelling in the option missing"
        )
        column = replace(column, problem=problem)
    elif np.isnan(values).all():
        column = Column(column.name, "empty")
    return replace(parsed, column=column, values=values)
