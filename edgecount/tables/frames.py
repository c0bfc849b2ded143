"""Data frames, records and mappings of columns as a `Table`."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.build import build_table
from edgecount.tables.limits import Spread
from edgecount.tables.parse.dialect import Dialect
from edgecount.tables.raw import (
    RawColumn,
    check_records,
    from_objects,
    from_records,
    from_series,
    pandas_objects,
)
from edgecount.tables.table import Table, check_size, quoted


def frame_table(sample: Any, name: str) -> Table:
    try:
        return build_table(frame_columns(sample, name), name, Dialect())
    except (pl.exceptions.PolarsError, TypeError, OverflowError, UnicodeError):
        raise InvalidInput(
            f"{name} holds cells that are not numbers, text, booleans or dates"
        ) from None
    except RecursionError:
        raise InvalidInput(f"{name} holds cells that are nested too deeply") from None


def frame_columns(sample: Any, source: str) -> Iterator[RawColumn]:
    spread = Spread(source)
    if isinstance(sample, pl.LazyFrame):
        sample = sample.collect()
    if isinstance(sample, list | tuple):
        check_records(sample, source)
        yield from from_records(sample, spread)
    elif _library(sample) == "pyarrow" and hasattr(sample, "schema"):
        from edgecount.tables.arrow import from_arrow_table

        table = sample.read_all() if hasattr(sample, "read_all") else sample
        yield from from_arrow_table(table, spread)
    else:
        for name, cells in _named_cells(sample, source):
            yield from _columns(str(name), cells, spread)


def _library(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def _named_cells(sample: Any, source: str) -> Iterator[tuple[Any, Any]]:
    if isinstance(sample, np.ndarray) and sample.dtype.names:
        return ((field, sample[field]) for field in sample.dtype.names)
    if isinstance(sample, np.ndarray) and sample.ndim == 2:
        check_size(source, *sample.shape)
        return enumerate(sample.T)
    if not isinstance(sample, Mapping) and not hasattr(sample, "columns"):
        return enumerate([sample])
    if hasattr(sample, "items"):
        return ((name, cells) for name, cells in sample.items())
    return ((series.name, series) for series in pl.DataFrame(sample))


def _columns(name: str, cells: Any, spread: Spread) -> Iterator[RawColumn]:
    if isinstance(cells, pl.Series):
        return from_series(name, cells, spread)
    if _library(cells) == "pandas" and isinstance(cells.dtype, np.dtype):
        if cells.dtype == object:
            return _from_pandas_objects(name, cells, spread)
        cells = cells.to_numpy()
    if _library(cells) in ("pandas", "pyarrow"):
        from edgecount.tables.arrow import from_typed_array

        return from_typed_array(name, cells, spread)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiubmMU":
        return from_series(name, _numpy_series(cells), spread)
    if isinstance(cells, str | Mapping) or not hasattr(cells, "__iter__"):
        raise InvalidInput(f"{spread.source}: column {quoted(name)} must be a list of cells")
    objects = cells.tolist() if isinstance(cells, np.ndarray) else list(cells)
    return from_objects(name, objects, spread)


def _from_pandas_objects(name: str, cells: Any, spread: Spread) -> Iterator[RawColumn]:
    """Arrow converts a column that is all text several times as fast as Python can look at it."""
    import pyarrow as pa

    if len(cells) and type(cells.to_numpy()[0]) is str:
        with suppress(pa.ArrowException):
            if (text := pa.array(cells, from_pandas=True)).type == pa.string():
                return from_series(name, pl.Series(text), spread)
    return from_objects(name, pandas_objects(cells), spread)


def _numpy_series(cells: Any) -> pl.Series:
    kind, plain = cells.dtype.kind, np.ma.getdata(cells)
    if kind in "mM" and np.datetime_data(cells.dtype)[0] != "ns":
        plain = plain.astype(f"{kind}8[us]")
    elif kind == "f":
        plain = plain.astype(np.float32 if cells.itemsize <= 4 else np.float64, copy=False)
    series = pl.Series(plain.astype(plain.dtype.newbyteorder("="), copy=False).ravel())
    if np.ma.is_masked(cells):
        series = series.set(pl.Series(cells.mask.ravel()), None)
    return series.reshape(cells.shape) if cells.ndim > 1 else series
