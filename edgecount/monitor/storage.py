"""A monitor's parts as bytes: a version, then MessagePack in which each array is a .npy file."""

from io import BytesIO
from typing import Any, TypeVar

import msgspec
import numpy as np

from edgecount.base.errors import InvalidInput
from edgecount.base.options import Options

Part = TypeVar("Part")

_PREAMBLE = b"ECMONITOR1"


def dump(part: object) -> bytes:
    return _PREAMBLE + msgspec.msgpack.encode(part, enc_hook=_plain)


def load(stored: bytes | bytearray | memoryview, kind: type[Part]) -> Part:
    try:
        if stored[: len(_PREAMBLE)] != _PREAMBLE:
            raise ValueError
        return msgspec.msgpack.decode(
            memoryview(stored)[len(_PREAMBLE) :], type=kind, dec_hook=_rich
        )
    except (ValueError, msgspec.DecodeError):
        raise InvalidInput(
            "this is no saved monitor, or a damaged one; make the monitor again"
        ) from None


def _plain(value: Any) -> object:
    if isinstance(value, Options):
        return value.model_dump()
    if isinstance(value, np.generic):
        return value.item()
    file = BytesIO()
    np.save(file, value, allow_pickle=False)
    return file.getbuffer()


def _rich(kind: Any, value: Any) -> object:
    if isinstance(value, dict):
        return kind.parse(value)
    return None if value is None else np.load(BytesIO(value), allow_pickle=False)
