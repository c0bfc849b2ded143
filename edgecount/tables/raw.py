"""A column as its source holds it, before its meaning is worked out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.limits import Spread
from edgecount.tables.table import name_key

_LISTS = (list, tuple, np.ndarray)
_RAGGED = "its lists differ in length; make them equally long"
_BINARY = "it holds bytes; decode them to text"
_OBJECTS = "its cells are not numbers, text, booleans or dates; write each as one of those"


@dataclass(frozen=True)
class RawColumn:
    name: str
    cells: pl.Series
    numbers: pl.Series | None = None
    """In a column of text, the cells that were stored as numbers. No dialect applies to them."""
    categorical: bool = False
    """True if the source declares the cells to be labels."""
    problem: str | None = None

    def filter(self, keep: pl.Series) -> "RawColumn":
        numbers = None if self.numbers is None else self.numbers.filter(keep)
        return replace(self, cells=self.cells.filter(keep), numbers=numbers)


def cell_text(cells: pl.Series) -> pl.Series:
    """Cells of any plain type as text, with 3.0 written as 3."""
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("iso")
    text = cells.cast(pl.String)
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text


def from_series(name: str, cells: pl.Series, spread: Spread) -> Iterator[RawColumn]:
    """Structs and equally long lists, such as embeddings, become one column per entry."""
    if isinstance(cells.dtype, pl.BaseExtension):
        cells = cells.ext.storage()
    if isinstance(cells.dtype, pl.List):
        lengths = cells.list.len().drop_nulls().unique()
        if len(lengths) > 1:
            yield _unusable(name, cells.to_list(), _RAGGED)
            return
        width = lengths.sum()
        spread.add(len(cells), int(width), int(width) * cells.count())
        cells = cells.list.to_array(int(width)) if width else pl.Series([None] * len(cells))
    if isinstance(cells.dtype, pl.Array):
        spread.add(len(cells), cells.dtype.size, len(cells) * cells.dtype.size)
        for j in range(cells.dtype.size):
            yield from from_series(f"{name}[{j}]", cells.arr.get(j), spread)
    elif isinstance(cells.dtype, pl.Struct):
        for field in cells.struct.unnest():
            yield from from_series(f"{name}.{field.name}", field, spread)
    elif cells.dtype == pl.Binary:
        distinct = cells.unique()
        raw = _unusable(name, distinct.to_list(), _BINARY)
        codes = cells.hash().replace_strict(distinct.hash(), range(len(distinct)))
        yield replace(raw, cells=raw.cells.gather(codes))
    elif cells.dtype.is_nested() or cells.dtype == pl.Object:
        yield from from_objects(name, cells.to_list(), spread)
    else:
        yield RawColumn(name, cells, categorical=cells.dtype in (pl.Categorical, pl.Enum))


def from_objects(name: str, cells: Sequence[Any], spread: Spread) -> Iterator[RawColumn]:
    """Python objects, which may be of several types."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int, float} and float in kinds:
        yield RawColumn(name, pl.Series(cells, dtype=pl.Float64, strict=False))
    elif kinds == {bool} or (kinds == {int} and max(abs(cell or 0) for cell in cells) < 2**63):
        yield RawColumn(name, pl.Series(cells))
    elif kinds <= {str}:
        yield RawColumn(name, pl.Series(cells, dtype=pl.String))
    elif kinds == {np.timedelta64}:
        yield RawColumn(name, pl.Series(np.array(cells, "timedelta64[ns]")))
    elif any(issubclass(kind, (Mapping, *_LISTS, set, frozenset)) for kind in kinds):
        yield from _from_containers(name, cells, spread)
    elif any(issubclass(kind, bytes | bytearray) for kind in kinds):
        yield _unusable(name, cells, _BINARY)
    else:
        numeric = {kind for kind in kinds if issubclass(kind, Real | Decimal)} - {bool}
        numbers = [_float(cell) if type(cell) in numeric else None for cell in cells]
        text = [written(cell) for cell in cells]
        stored = pl.Series(numbers, dtype=pl.Float64) if numeric else None
        yield RawColumn(name, pl.Series(text, dtype=pl.String), stored)


def from_records(
    records: Sequence[Mapping[Any, Any]], spread: Spread, prefix: str = ""
) -> Iterator[RawColumn]:
    """Keys such as `Mass` and `mass` are one column, unless some record has both."""
    keys: dict[Any, Any] = {}
    for record in records:
        keys.update(record)
    spread.add(len(records), len(keys), sum(map(len, records)))
    spellings: dict[str, list[Any]] = {}
    for key in keys:
        spellings.setdefault(name_key(str(key)), []).append(key)
    for alike in spellings.values():
        spread.add(len(records), len(alike) - 1, 0)
        columns = [[record.get(key) for record in records] for key in alike]
        if len(alike) > 1:
            rows = [[c for c in row if c is not None] for row in zip(*columns, strict=True)]
            if all(len(row) < 2 for row in rows):
                columns = [[row[0] if row else None for row in rows]]
        for key, cells in zip(alike, columns, strict=False):
            yield from from_objects(f"{prefix}{key}", cells, spread)


def pandas_objects(cells: Any) -> list[Any]:
    """With None for each of pandas' missing values."""
    objects = np.array(cells.astype(object))
    objects[np.asarray(cells.isna())] = None
    return list(objects.tolist())


def check_records(records: Sequence[Any], source: str) -> None:
    if not all(issubclass(kind, Mapping) for kind in set(map(type, records))):
        row = next(i for i, record in enumerate(records) if not isinstance(record, Mapping))
        raise InvalidInput(f"{source}: row {row} (counting from 0) is not a record, unlike row 0")


def _from_containers(name: str, cells: Sequence[Any], spread: Spread) -> Iterator[RawColumn]:
    cells = [None if isinstance(cell, float) and cell != cell else cell for cell in cells]
    present = [cell for cell in cells if cell is not None]
    if all(isinstance(cell, Mapping) for cell in present):
        yield from from_records([cell or {} for cell in cells], spread, f"{name}.")
    elif not all(isinstance(cell, _LISTS) and getattr(cell, "ndim", 1) for cell in present):
        yield _unusable(name, cells, _OBJECTS)
    elif len(set(map(len, present))) > 1:
        yield _unusable(name, cells, _RAGGED)
    elif not (width := len(present[0])):
        yield RawColumn(name, pl.Series([None] * len(cells)))
    else:
        spread.add(len(cells), width, len(present) * width)
        if all(isinstance(cell, np.ndarray) and cell.dtype.kind in "fiub" for cell in cells):
            yield from from_series(name, pl.Series(np.stack(cells)), spread)
            return
        rows = [(None,) * width if cell is None else cell for cell in cells]
        for j, entries in enumerate(zip(*rows, strict=True)):
            yield from from_objects(f"{name}[{j}]", entries, spread)


def _unusable(name: str, cells: Sequence[Any], problem: str) -> RawColumn:
    text = pl.Series([written(cell) for cell in cells], dtype=pl.String)
    return RawColumn(name, text, categorical=True, problem=problem)


def _float(number: Any) -> float:
    """By way of text, so that a whole number past the range of floats is infinite."""
    return float(str(number)) if isinstance(number, int | Decimal) else float(number)


def written(cell: Any) -> str | None:
    if isinstance(cell, bytes | bytearray):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, float | np.floating):
        return str(cell).removesuffix(".0")
    return None if cell is None else str(cell)
