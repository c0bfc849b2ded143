"""JSON Lines, and JSON that holds records, rows or columns."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.json
from pydantic_core import from_json

from edgecount.base.errors import InvalidInput
from edgecount.tables.arrow import from_arrow_table
from edgecount.tables.frames import frame_columns
from edgecount.tables.limits import Allowance, Spread
from edgecount.tables.read.layout import HEAD_ROWS
from edgecount.tables.read.part import Part
from edgecount.tables.read.text.encoding import Text
from edgecount.tables.table import name_key

_MANY_RECORDS = 2000
_BLOCK = 1 << 21
_SHAPES = (
    "the JSON is not a table; write a list of records, one record a line, a list of rows, or an "
    "object with a list for each column"
)


def read_json(text: Text, allowance: Allowance) -> Part:
    objects, lists = text.count(b"{[")
    allowance.take_values(3 * (objects + lists))  # each may be a Python object
    # Each record gets a cell for every key, however short it is.
    if (table := _regular_records(text, allowance.most_cells // max(objects, 1))) is not None:
        allowance.take_cells(table.num_rows, table.num_columns)
        return Part(list(from_arrow_table(table, Spread("the file"))), text.notes, keyed=True)
    with text.lines() as file:
        first, *more = [*islice(filter(str.strip, file), 2)] or [""]
    try:
        value = from_json(first)
    except ValueError:
        value = None
    if value is None or not more:
        with text.lines() as file:
            return _document(_parsed(file.read()) if value is None else value, text, allowance)
    return _document(list(_lines(text)), text, allowance)


def _parsed(json: str, line: int = 1) -> Any:
    try:
        return from_json(json, cache_strings="keys")
    except ValueError as error:
        cause = re.sub(r"line (\d+)", lambda found: f"line {int(found[1]) + line - 1}", str(error))
        raise InvalidInput(
            f"the JSON is not valid: {cause}; correct it, or set the option format to csv"
        ) from None


def _lines(text: Text) -> Iterator[Any]:
    with text.lines() as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield _parsed(line.rstrip(), number)


def _regular_records(text: Text, most_keys: int) -> Any:
    """A quick way for many records whose keys and types are all among those of the first ones."""
    with suppress(ValueError, TypeError, OverflowError, msgspec.DecodeError, pa.ArrowException):
        if re.match(rb"\s*\[\s*\{", text.head()):
            flat = text.head(-1).replace(b"\n", b"").replace(b"\r", b"")
            text = Text(b"\n".join(msgspec.json.decode(flat, type=list[msgspec.Raw])))
        with text.open() as file:
            lines = sum(1 for _ in islice(file, _MANY_RECORDS))
        head = list(islice(_lines(text), HEAD_ROWS)) if lines == _MANY_RECORDS else []
        if not head or not all(isinstance(record, dict) for record in head):
            return None
        keys = set().union(*head)
        if len(keys) > min(len(set(map(name_key, keys))), 2 * min(map(len, head)), most_keys):
            return None
        schema = pa.schema(_widened(field, head) for field in pa.array(head).type)
        strict = pa.json.ParseOptions(schema, unexpected_field_behavior="error")
        source = text.source
        opened = (
            pa.BufferReader(source) if isinstance(source, bytes) else pa.memory_map(str(source))
        )
        with opened as file:
            return pa.json.read_json(file, pa.json.ReadOptions(block_size=_BLOCK), strict)
    return None


def _widened(field: Any, head: list[dict[str, Any]]) -> Any:
    """Fractions may follow whole numbers, and text may follow nulls. Long ids keep every digit."""
    if field.type == pa.int64() and all(abs(one.get(field.name) or 0) < 1e14 for one in head):
        return field.with_type(pa.float64())
    return field.with_type(pa.string()) if field.type == pa.null() else field


def _document(value: Any, text: Text, allowance: Allowance) -> Part:
    notes, names = list(text.notes), None
    if isinstance(value, dict):
        lists = {key: cells for key, cells in value.items() if isinstance(cells, list)}
        records = [key for key, cells in lists.items() if cells and isinstance(cells[0], dict)]
        if {"columns", "data"} <= lists.keys() <= {"columns", "index", "data"}:  # pandas' "split"
            value, names = value["data"], value["columns"]
        elif len(records) == 1 and (len(lists) < len(value) or len(value) == 1):
            notes.append("Read the one list of records in the JSON object.")
            value = value[records[0]]
        elif not any(isinstance(cells, list | dict) for cells in value.values()):
            value = [value]
        elif len(lists) < len(value) or len(set(map(len, lists.values()))) > 1:
            raise InvalidInput(_SHAPES)
    elif not isinstance(value, list):
        raise InvalidInput(_SHAPES)
    if isinstance(value, list) and value and not isinstance(value[0], dict):
        value = _row_columns(value, names)
    part = Part(list(frame_columns(value, "the file")), notes, keyed=isinstance(value, list))
    allowance.take_cells(part.rows, len(part.columns))
    return part


def _row_columns(rows: list[Any], names: list[Any] | None) -> dict[str, Any]:
    if not isinstance(rows[0], list):
        return {"0": rows}
    width = len(names or rows[0])
    for i, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != width:
            raise InvalidInput(f"row {i} (counting from 0) is not a list of {width} cells")
    if names and len(set(map(str, names))) < width:
        raise InvalidInput("two columns have the same name; rename one")
    return dict(zip(map(str, names or range(width)), zip(*rows, strict=True), strict=True))
