"""How a statistic becomes a p-value."""

import math
from typing import Annotated, Literal

from pydantic import Field

from edgecount.base.options import Options, Seed

Calibration = Literal["auto", "asymptotic", "permutation"]

MAX_PERMUTATIONS = 1_000_000
_COSTLY = 10_000_000
"""Rows times relabellings."""


class CalibrationOptions(Options):
    calibration: Calibration = "auto"
    """`auto` permutes unless that is costly and the normal approximation is safe."""
    permutations: Annotated[int, Field(ge=1, le=MAX_PERMUTATIONS, strict=True)] | None = None
    """Random relabellings. Left out: max(999, 20 / alpha), or fewer if they settle it."""
    alpha: Annotated[float, Field(gt=0, lt=1, strict=True)] = 0.05
    """The false-alarm rate at which `reject` turns true."""
    seed: Seed = 0
    """Of the random relabellings. The same request always gives the same answer."""

    @property
    def relabellings(self) -> int:
        return self.permutations or max(999, math.ceil(min(20 / self.alpha, MAX_PERMUTATIONS)))

    @property
    def convincing(self) -> int:
        """So many relabellings end a test that stops when settled, if none matches the data."""
        return self.relabellings

    def stops_when_settled(self, rows: int) -> bool:
        return self.permutations is None and (rows + 1) * (self.relabellings + 1) > _COSTLY

    @property
    def relabels(self) -> bool:
        """False if the caller asked for a formula, which takes rows to be independent."""
        return self.calibration != "asymptotic"
