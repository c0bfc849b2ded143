"""A JSON body as options and tables, without a Python object for every number in it."""

from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
from pydantic_core import from_json

from edgecount.base.arrays import Floats
from edgecount.base.errors import InvalidInput
from edgecount.tables.convert import as_table
from edgecount.tables.table import Table, check_size

MAX_INLINE_VALUES = 200_000_000
MAX_LOOSE_VALUES = 30_000_000
"""For anything but a matrix of finite numbers, since each value is then a Python object."""
MAX_OPTION_BYTES = 1 << 20
MAX_NESTING = 200
"""The depth at which pydantic's parser stops."""
SLICE_BYTES = 1 << 19
COUNTED_BYTES = 16 << 20
"""A longer sample is measured against the limits before it is decoded, not only after."""

_split_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_rows = msgspec.json.Decoder(list[list[float]]).decode
_decode_column = msgspec.json.Decoder(list[float]).decode


def decode_body(body: bytes, inline: Collection[str]) -> tuple[dict[str, Any], dict[str, Table]]:
    """The fields named in `inline` as tables, and the other fields as plain values."""
    body = body.removeprefix(BOM_UTF8)
    _check_values(body, MAX_INLINE_VALUES)
    try:
        raw = _split_fields(body)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        # It may be JSON with NaN in it, as Python writes it. That deserves its row and column.
        fields = _decode_loosely(body)
        if not isinstance(fields, dict):
            raise InvalidInput("the body must be a JSON object") from None
    else:
        if sum(len(value) for name, value in raw.items() if name not in inline) > MAX_OPTION_BYTES:
            known = f"; samples go in {', '.join(inline)}" if inline else ""
            raise InvalidInput(f"the options take more than {MAX_OPTION_BYTES:,} bytes{known}")
        fields = {
            name: _decode_sample(bytes(value), name) if name in inline else _decode_loosely(value)
            for name, value in raw.items()
        }
    samples = {name: fields.pop(name, None) for name in inline}
    return fields, {name: _table(rows, name) for name, rows in samples.items() if rows is not None}


def _check_values(text: bytes, limit: int, cause: str = "") -> None:
    if len(text) > limit and text.count(b",") + text.count(b"[") // 2 >= limit:
        raise InvalidInput(
            f"the body holds more than {limit:,} values{cause}; upload the samples to /v1/datasets"
        )


def _decode_loosely(text: bytes | msgspec.Raw) -> Any:
    text = bytes(text)
    _check_values(text, MAX_LOOSE_VALUES, " that are not matrices of finite numbers")
    try:
        return from_json(text, allow_inf_nan=True)
    except ValueError as error:
        if "recursion" in str(error):
            raise InvalidInput(f"the JSON is nested more than {MAX_NESTING} deep") from None
        raise InvalidInput(f"the body is not valid JSON: {error}") from None


def _decode_sample(text: bytes, name: str) -> Any:
    if text.startswith(b"[") and b'"' not in text:
        if len(text) > COUNTED_BYTES:
            rows, cells = text.count(b"[") - 1, text.count(b",") + 1
            check_size(name, rows or cells, cells // (rows or cells))
        with suppress(msgspec.DecodeError, ValueError):
            return np.concatenate(list(_slices(text, nested=text.find(b"[", 1) > 0)))
    return _decode_loosely(text)


def _slices(text: bytes, *, nested: bool) -> Iterator[Floats]:
    """The rows of a JSON array of numbers, some at a time."""
    decode = _decode_rows if nested else _decode_column
    begin, last = 1, len(text) - 1
    while begin <= last:
        row_end = text.find(b"]", begin + SLICE_BYTES) if nested else begin + SLICE_BYTES
        comma = text.find(b",", row_end) if row_end > 0 else -1
        end = comma if comma > 0 else last
        yield np.array(decode(b"[%b]" % text[begin:end]), dtype=np.float64)
        begin = end + 1


def _table(sample: Any, name: str) -> Table:
    if isinstance(sample, list) and not (sample and isinstance(sample[0], dict)):
        sample = [_numbers(row) if isinstance(row, list) else _numbers([row])[0] for row in sample]
    elif not isinstance(sample, list | np.ndarray):
        raise InvalidInput(f"{name} must be a list of rows, of numbers or of records")
    return as_table(sample, name)


def _numbers(row: list[Any]) -> list[Any]:
    """Blank all else, so that it is refused: numpy would read true as 1, and copy long text."""
    return [cell if type(cell) in (int, float) else None for cell in row]
