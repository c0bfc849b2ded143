"""A table as bytes that load with no parsing: a preamble, a JSON header, then the raw array."""

import struct
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from edgecount.base.errors import InvalidInput
from edgecount.tables.table import Column, Table

_MAGIC = b"ECTABLE\0"
_VERSION = 1
_PREAMBLE = struct.Struct("<8sII")
_ALIGNMENT = 64


@dataclass(frozen=True)
class _Header:
    rows: int
    width: int
    dtype: Literal["<f4", "<f8"]
    order: Literal["C", "F"]
    columns: tuple[Column, ...] | None
    notes: tuple[str, ...]


def dump_table(table: Table) -> list[memoryview]:
    """Pieces to write one after another. The array is not copied."""
    values = table.values
    dtype: Literal["<f4", "<f8"] = "<f4" if values.itemsize == 4 else "<f8"
    order: Literal["C", "F"] = "F" if np.isfortran(values) else "C"
    header = msgspec.json.encode(
        _Header(len(values), values.shape[1], dtype, order, table.header, table.notes)
    )
    header += b" " * (-(len(header) + _PREAMBLE.size) % _ALIGNMENT)
    cells = values.astype(dtype, copy=False).ravel(order).view(np.uint8)
    return [memoryview(_PREAMBLE.pack(_MAGIC, _VERSION, len(header)) + header), cells.data]


def load_table(stored: bytes | bytearray | memoryview) -> Table:
    """The table, as a view of `stored`."""
    try:
        magic, version, size = _PREAMBLE.unpack_from(stored)
        if (magic, version) != (_MAGIC, _VERSION):
            raise ValueError
        start = _PREAMBLE.size + size
        header = msgspec.json.decode(stored[_PREAMBLE.size : start], type=_Header)
        cells = np.frombuffer(stored, header.dtype, offset=start)
        values = cells.reshape((header.rows, header.width), order=header.order)
    except (ValueError, struct.error, msgspec.DecodeError):
        raise InvalidInput(
            "the stored table is damaged or from another version; upload it again"
        ) from None
    return Table(values, header.columns, header.notes)
