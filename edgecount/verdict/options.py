"""A test's options, and what its verdict needs besides."""

from typing import Annotated

from pydantic import Field

from edgecount.statistics.options import TestOptions


class VerdictOptions(TestOptions):
    margin: Annotated[float, Field(gt=0, lt=1, strict=True)] | None = None
    """A share of rows, such as 0.05, below which a difference does not matter. The verdict is then
    `different`, `equivalent` or `inconclusive`, by `effect.gap_interval`."""
