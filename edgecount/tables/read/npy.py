"""Arrays in numpy's own format."""

from pathlib import Path

import numpy as np
import polars as pl

from edgecount.base.errors import InvalidInput
from edgecount.tables.convert import as_table
from edgecount.tables.frames import build_table
from edgecount.tables.options import ReadOptions
from edgecount.tables.parse.text import Dialect
from edgecount.tables.table import Table, check_size, position_names


def read_npy(path: Path, options: ReadOptions) -> Table:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception:  # numpy's header parser lets many kinds through
        raise InvalidInput(
            "the .npy file is damaged or holds pickled objects; save a numeric array"
        ) from None
    if array.dtype.kind == "f" and array.ndim in (1, 2) and array.size:
        matrix = array.reshape(len(array), -1)
        check_size("the file", *matrix.shape)
        if options.missing or np.isnan(matrix.max()):
            native = matrix.astype(np.float32 if matrix.itemsize <= 4 else np.float64, order="F")
            columns = zip(position_names(matrix.shape[1]), map(pl.Series, native.T), strict=True)
            return build_table(list(columns), "the file", Dialect(options))
    return as_table(np.array(array), "the file")
