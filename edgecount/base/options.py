"""The base of every set of options, and how a refusal of them is worded."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edgecount.base.errors import InvalidInput

Seed = Annotated[int, Field(ge=0, lt=2**53, strict=True)]


def describe_errors(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's first few complaints as one line that holds none of the input values."""
    lines = []
    for error in list(errors)[:3]:
        place = ".".join(str(step)[:40] for step in error["loc"])
        message = error["msg"].removeprefix("Value error, ")
        lines.append(f"{place}: {message}" if place else message)
    return "; ".join(lines)


class Options(BaseModel):
    """Immutable, and closed to unknown fields."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def parse(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InvalidInput(describe_errors(error.errors())) from None
