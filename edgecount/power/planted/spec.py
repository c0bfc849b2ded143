"""The change to plant in a table."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from edgecount.base.options import Options
from edgecount.power.models.spec import Number


class PlantSpec(Options):
    change: Literal["shift", "scale", "blank", "fill", "lose"]
    """Add `amount` to a cell, multiply it by `amount`, empty it, write `value` in it, or drop its
    row if it holds `value`."""
    column: Annotated[str, Field(max_length=1000)]
    """The column to change."""
    amount: Number | None = None
    """A shift is in the column's own units, and in days for a date."""
    value: Annotated[str, Field(max_length=1000)] | None = None
    """A label or a number, as text."""
    share: Annotated[float, Field(gt=0, le=1, strict=True)] = 1.0
    """Each row of y is changed with this chance."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        needs = {"amount": ("shift", "scale"), "value": ("fill", "lose")}
        for name, changes in needs.items():
            if (self.change in changes) != (getattr(self, name) is not None):
                verb = "needs" if self.change in changes else "takes no"
                raise ValueError(f"change '{self.change}' {verb} {name}")
        return self
