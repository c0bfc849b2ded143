"""Compile the kernels that pool samples."""

import numpy as np

from edgecount.samples.options import SampleOptions
from edgecount.samples.pool import pool_samples
from edgecount.samples.scaling import scale_columns
from edgecount.work import Work


def warm_up() -> None:
    """This never runs polars, whose threads would not survive a fork."""
    x, y = np.random.default_rng(0).normal(size=(2, 20, 3))
    pool_samples(
        x=x, y=y, options=SampleOptions(), metric="euclidean", scale="standard", work=Work()
    )
    scale_columns(x, "rank")
