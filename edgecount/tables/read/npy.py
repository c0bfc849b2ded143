"""Arrays in numpy's own format."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgecount.base.errors import InvalidInput
from edgecount.tables.convert import as_table
from edgecount.tables.frames import frame_columns
from edgecount.tables.limits import Allowance
from edgecount.tables.read.part import Part
from edgecount.tables.table import Table, check_size


def plain_matrix(path: Path) -> Table | None:
    """The file as it is, if it holds numbers and none is missing."""
    array = _mapped(path)
    if array.dtype.kind not in "fiub" or not array.size or np.isnan(array.max()):
        return None
    check_size("the file", len(array), array.size // len(array))
    return as_table(np.array(array), "the file")


def read_npy(path: Path, allowance: Allowance) -> Part:
    array = _mapped(path)
    allowance.take_cells(len(array), array.shape[1] if array.ndim == 2 else 1)
    return Part(list(frame_columns(array, "the file")))


def _mapped(path: Path) -> NDArray[Any]:
    try:
        array = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except Exception:  # numpy's header parser lets many kinds through
        raise InvalidInput(
            "the .npy file is damaged or holds pickled objects; save a numeric array"
        ) from None
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise InvalidInput("the .npy file must hold real numbers, in one or two dimensions")
    return array
