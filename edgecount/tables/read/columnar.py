"""Parquet and Arrow."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from edgecount.tables.arrow import from_arrow
from edgecount.tables.limits import Allowance, Spread
from edgecount.tables.options import FileFormat
from edgecount.tables.read.archives import first_bytes
from edgecount.tables.read.part import NamedPart, Part
from edgecount.tables.read.sources import File
from edgecount.work import Work

_ROWS_AT_ONCE = 1 << 16
_WIDE_DATES = {"coerce_int96_timestamp_unit": "us"}
"""In nanoseconds, a date such as 9999-12-31 from Spark or Hive would wrap around."""


class _Loaded(NamedTuple):
    schema: Any
    """As it was written. The table may hold text as codes instead."""
    table: Any

    def is_like(self, other: "_Loaded") -> bool:
        same = self.schema.equals(other.schema, check_metadata=True)
        return bool(same and self.table.schema == other.table.schema)


def read_columnar(
    files: list[File],
    kind: FileFormat,
    allowance: Allowance,
    explained: Callable[[File], AbstractContextManager[None]],
) -> Iterator[NamedPart]:
    """Files of one schema make one part, since converting costs as much for few rows as many."""

    def load(file: File) -> _Loaded:
        with explained(file):
            return (_load_parquet if kind == "parquet" else _load_arrow)(file.path, allowance)

    loaded = Work(pl.thread_pool_size()).map(load, files)
    changes = [k for k in range(1, len(files)) if not loaded[k].is_like(loaded[k - 1])]
    for begin, end in pairwise([0, *changes, len(files)]):
        with explained(files[begin]):
            table = pa.concat_tables([one.table for one in loaded[begin:end]])
            part = _part(loaded[begin].schema, table, allowance)
        names = [files[k].name for k in range(begin, end) if len(loaded[k].table)]
        yield names or [files[begin].name], part


def _load_parquet(path: Path, allowance: Allowance) -> _Loaded:
    with pa.memory_map(str(path)) as source:
        plain = pq.ParquetFile(source, **_WIDE_DATES)
        about, schema = plain.metadata, plain.schema_arrow
        groups = map(about.row_group, range(about.num_row_groups))
        chunks = [(j, group.column(j)) for group in groups for j in range(about.num_columns)]
        allowance.take_cells(about.num_rows, len(schema))
        entries = sum(chunk.num_values for _, chunk in chunks) - about.num_rows * len(schema)
        allowance.take_values(entries)
        allowance.take_bytes(sum(chunk.total_uncompressed_size for _, chunk in chunks))
        # Text is read as codes, so that a label is held once. Some encodings do not allow that.
        coded = {j for j, chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
        uncoded = [
            (j, chunk)
            for j, chunk in chunks
            if chunk.physical_type == "FIXED_LEN_BYTE_ARRAY"
            or any(name.endswith("BYTE_ARRAY") for name in chunk.encodings)
        ]
        coded -= {j for j, _ in uncoded}
        file = pq.ParquetFile(source, metadata=about, read_dictionary=coded, **_WIDE_DATES)
        if uncoded:
            longest = max(chunk.total_uncompressed_size for _, chunk in uncoded)
            rows = min(max(allowance.most_bytes // max(longest, 1), 1), _ROWS_AT_ONCE)
            table = _counted(file.iter_batches(rows), file.schema_arrow, allowance)
        else:
            table = file.read()
    return _Loaded(schema, table)


def _load_arrow(path: Path, allowance: Allowance) -> _Loaded:
    with pa.memory_map(str(path)) as source:
        if not first_bytes(path).startswith(b"ARROW1"):
            reader = batches = pa.ipc.open_stream(source)
        else:
            reader = pa.ipc.open_file(source)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        table = _counted(batches, reader.schema, allowance)
    allowance.take_cells(table.num_rows, table.num_columns)
    allowance.take_values(sum(map(len, _nested_arrays(table))))
    table.validate(full=True)
    return _Loaded(table.schema, table)


def _counted(batches: Iterable[Any], schema: Any, allowance: Allowance) -> Any:
    kept = []
    for batch in batches:
        allowance.take_bytes(batch.get_total_buffer_size())
        kept.append(batch)
    return pa.Table.from_batches(kept, schema)


def _nested_arrays(table: Any) -> Iterator[Any]:
    """The entries of lists and the fields of structs, at every depth."""
    columns = (column for column in table.columns if not pa.types.is_primitive(column.type))
    arrays = [chunk for column in columns for chunk in column.chunks]
    while arrays:
        array = arrays.pop()
        if isinstance(array, pa.ExtensionArray):
            arrays.append(array.storage)
        elif isinstance(array, pa.StructArray) or hasattr(array, "values"):
            inner = array.flatten() if isinstance(array, pa.StructArray) else [array.values]
            arrays += inner
            yield from inner


def _part(schema: Any, table: Any, allowance: Allowance) -> Part:
    for array in _nested_arrays(table):  # Here, unlike in a column of its own, text gets copied.
        if isinstance(array, pa.DictionaryArray) and not pa.types.is_primitive(
            array.type.value_type
        ):
            lengths = pl.Series(array.dictionary).cast(pl.Binary).bin.size().cast(pl.Int64)
            allowance.take_bytes(int(lengths.gather(pl.Series(array.indices)).sum()))
    # Parquet has no type for categories that are numbers, so pandas notes them on the side.
    described = (schema.pandas_metadata or {}).get("columns", ())
    labels = {one.get("field_name") for one in described if one.get("pandas_type") == "categorical"}
    spread = Spread("the file")
    return Part(
        [
            raw
            for field, column in zip(schema, table.columns, strict=True)
            for raw in from_arrow(
                field, column, spread, field.name in labels or pa.types.is_dictionary(field.type)
            )
        ]
    )
