"""Arrow columns, including the types that polars refuses or would take for plain numbers."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast
from uuid import UUID

import polars as pl
import pyarrow as pa

from edgecount.tables.limits import Spread
from edgecount.tables.raw import RawColumn, from_objects, from_series, pandas_objects

# For each frequency of a pandas Period: numpy's unit, units in a period, and the start of period 0.
_PERIODS = {
    **{unit: (unit, 1, 0) for unit in ("M", "D", "h", "s", "ms", "us")},
    **dict.fromkeys(("Y-DEC", "A-DEC"), ("Y", 1, 0)),
    "Q-DEC": ("M", 3, 0),
    "W-SUN": ("D", 7, -10),
    "H": ("h", 1, 0),
    "min": ("m", 1, 0),
}


def from_arrow(field: Any, column: Any, spread: Spread, categorical: bool) -> Iterator[RawColumn]:
    """`categorical` is the caller's to say, since a reader may hand any text over as codes."""
    extension, details = _extension(field)
    at_once = not isinstance(column, pa.ChunkedArray) or pa.types.is_primitive(column.type)
    chunks = [column] if at_once else column.chunks
    try:
        cells = pl.concat([_series(chunk) for chunk in chunks] or [pl.Series([])], rechunk=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):  # such as a union
        yield from from_objects(field.name, column.to_pylist(), spread)
        return
    if extension == "arrow.uuid":
        yield from from_objects(field.name, [cell and UUID(bytes=cell) for cell in cells], spread)
        return
    if extension == "pandas.period" and (period := _PERIODS.get(json.loads(details)["freq"])):
        unit, length, start = period
        starts = (cells.fill_null(0).to_numpy() * length + start).astype(f"datetime64[{unit}]")
        cells = pl.Series(starts.astype("datetime64[us]")).set(cells.is_null(), None)
    if extension == "pandas.interval" and categorical:
        cells = pl.select(pl.format("{} to {}", *cells.struct.unnest())).to_series()
    for raw in from_series(field.name, cells, spread):
        yield replace(raw, categorical=True) if categorical else raw


def _extension(field: Any) -> tuple[str, bytes]:
    """An extension is part of the type if its library is loaded, and otherwise of the metadata."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if isinstance(kind, pa.ExtensionType):
        return kind.extension_name, kind.__arrow_ext_serialize__()
    metadata = field.metadata or {}
    name = getattr(kind, "extension_name", metadata.get(b"ARROW:extension:name", b"").decode())
    return name, metadata.get(b"ARROW:extension:metadata", b"")


def _series(array: Any) -> pl.Series:
    # Gathered cells share their text, so a long label is held once however often it occurs.
    if isinstance(array, pa.DictionaryArray):
        return _series(array.dictionary).gather(pl.Series(array.indices))
    if isinstance(array, pa.ExtensionArray):
        return _series(array.storage)
    plain = _without_zones(array.type)
    cells = pl.from_arrow(array if plain == array.type else array.cast(plain), rechunk=False)
    return cast(pl.Series, cells)


def _without_zones(kind: Any) -> Any:
    """Moments are stored in UTC, and polars refuses a zone such as +05:30."""
    if pa.types.is_timestamp(kind):
        return pa.timestamp(kind.unit)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_zones(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        inner = _without_zones(kind.value_type)
        return kind if inner == kind.value_type else pa.large_list(inner)
    return pa.float64() if pa.types.is_decimal256(kind) else kind


def from_typed_array(name: str, cells: Any, spread: Spread) -> Iterator[RawColumn]:
    """An Arrow array, or a pandas Series, Index or array of a type that numpy lacks."""
    try:
        array = cells if isinstance(cells, pa.ChunkedArray) else pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError):  # sparse, or categories of several types
        for raw in from_objects(name, pandas_objects(cells), spread):
            yield replace(raw, categorical=cells.dtype == "category")
    else:
        categorical = pa.types.is_dictionary(array.type)
        yield from from_arrow(pa.field(name, array.type), array, spread, categorical)


def from_arrow_table(table: Any, spread: Spread) -> Iterator[RawColumn]:
    for field, column in zip(table.schema, table.columns, strict=True):
        yield from from_arrow(field, column, spread, pa.types.is_dictionary(field.type))
