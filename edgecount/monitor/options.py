"""How a monitor reads its history, and when it alarms."""

import math
from typing import Annotated, Literal, Self, TypedDict

from pydantic import Field, model_validator

from edgecount.base.options import Options
from edgecount.tables.options import Name

MAX_WINDOW = 1000
MAX_COLUMNS = 5000
_USUAL_WINDOW = 56
"""Eight weeks of days."""


class MonitorOptions(Options):
    batch_column: Name | None = None
    """The column that says which batch each row of the history is in. Without this or
    `time_column`, the table is one plain reference."""
    time_column: Name | None = None
    """A column of dates or times, by which `period` cuts the history into batches."""
    period: Annotated[str, Field(pattern=r"^[1-9][0-9]{0,3}(s|m|h|d|w|mo|q|y)$")] | None = None
    """The length of a batch, such as 15m, 6h, 1d, 1w or 1mo. Days are UTC, and weeks begin on
    Monday."""
    alpha: Annotated[float, Field(ge=1 / MAX_WINDOW, lt=1, strict=True)] = 0.05
    """The share of ordinary batches that may alarm."""
    margin: Annotated[float, Field(gt=0, lt=1, strict=True)] | None = None
    """For the ordinary test, which stands in until there are enough batches: a share of rows,
    such as 0.05, below which a difference does not matter."""
    history: Literal["rolling", "fixed"] = "rolling"
    """A rolling history takes in each ordinary batch, and forgets its oldest one."""
    window: Annotated[int, Field(ge=2, le=MAX_WINDOW, strict=True)] | None = None
    """How many of the latest batches the history holds. Left out: 56 if it rolls, or more for an
    alpha under 0.05; and up to 1,000 if it is fixed."""
    columns: Annotated[list[Name], Field(min_length=1)] | None = None
    """Watch just these columns, even if they look like ids or time stamps."""
    exclude: list[Name] | None = None
    """Columns to leave out."""
    categorical: list[Name] | None = None
    """Columns to treat as categories although they hold numbers."""

    @property
    def batches_needed(self) -> int:
        """With fewer, no batch's rank among them gives a p-value as small as alpha."""
        return max(math.ceil(1 / self.alpha - 1e-9) - 1, 4)

    @property
    def batches_kept(self) -> int:
        if self.history == "fixed":
            return self.window or MAX_WINDOW
        return self.window or min(max(_USUAL_WINDOW, 3 * self.batches_needed - 1), MAX_WINDOW)

    @property
    def splitting_column(self) -> str | None:
        return self.time_column if self.batch_column is None else self.batch_column

    @model_validator(mode="after")
    def _check_batches(self) -> Self:
        if self.batch_column is not None and self.time_column is not None:
            raise ValueError("give batch_column or time_column, not both")
        if (self.time_column is None) != (self.period is None):
            raise ValueError("time_column and period go together; give both")
        if self.batches_kept < self.batches_needed:
            raise ValueError(
                f"alpha = {self.alpha:g} needs a window of at least {self.batches_needed} batches"
            )
        return self


class MonitorKeywords(TypedDict, total=False):
    """The fields of `MonitorOptions`."""

    batch_column: str | None
    time_column: str | None
    period: str | None
    alpha: float
    margin: float | None
    history: Literal["rolling", "fixed"]
    window: int | None
    columns: list[str] | None
    exclude: list[str] | None
    categorical: list[str] | None
