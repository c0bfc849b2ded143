"""Request bodies: the library's options, and the samples that they apply to."""

from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from edgecount.base.options import Options
from edgecount.design.options import SampleOptions
from edgecount.options import TwoSampleOptions
from edgecount.power.spec import PowerSpec, SimulationSpec
from edgecount_schemas import examples

Matrix = list[list[float]]
Sample = list[list[float] | float | dict[str, float | str | bool | None]]
"""A list of a union, because generated clients cannot tell the lists of a union apart."""
DatasetId = Annotated[str, Field(max_length=64)]

INLINE_FIELDS = ("x", "y", "data", "distances")
DATASET_FIELDS = {"x_dataset": "x", "y_dataset": "y", "dataset": "data"}
"""Each field that names a data set, and the sample that the data set stands for."""


class SampleFields(Options):
    x: Sample | None = None
    """Rows of numbers, a flat list for one column, or records with named columns."""
    y: Sample | None = None
    """The second sample, in the same forms as `x`."""
    x_dataset: DatasetId | None = None
    """The id of a stored data set, in place of `x`. To try it, use `example-before` and
    `example-after`, which hold made-up orders."""
    y_dataset: DatasetId | None = None
    """The id of a stored data set, in place of `y`."""
    data: Sample | None = None
    """Both samples in one table, told apart by `group_column`."""
    dataset: DatasetId | None = None
    """The id of a stored data set, in place of `data`."""

    @property
    def samples_given(self) -> set[str]:
        """Which of the library's sample arguments this request fills."""
        fields = {name: name for name in INLINE_FIELDS} | DATASET_FIELDS
        return {sample for name, sample in fields.items() if getattr(self, name, None) is not None}

    @model_validator(mode="after")
    def _check_one_source_each(self) -> Self:
        for stored, inline in DATASET_FIELDS.items():
            if getattr(self, stored) is not None and getattr(self, inline) is not None:
                raise ValueError(f"give {inline} or {stored}, not both")
        return self


class TestRequest(TwoSampleOptions, SampleFields):
    """Two samples to compare. Only the samples are required."""

    model_config = ConfigDict(json_schema_extra={"examples": [examples.TEST]})

    distances: Matrix | None = None
    """In place of samples, the square matrix of distances between all their rows. It goes with
    `n1`, or with a table of labels in `data` or `dataset`, one row for each."""
    n1: Annotated[int, Field(ge=0, strict=True)] | None = None
    """How many leading rows of `distances` belong to the first sample."""

    @model_validator(mode="after")
    def _check_sample_fields(self) -> Self:
        if self.samples_given not in ({"x", "y"}, {"data"}, {"distances"}, {"distances", "data"}):
            raise ValueError(
                "give the samples in one way: x and y (or x_dataset, y_dataset); "
                "data or dataset with group_column; or distances with n1 or with a table of labels"
            )
        if (self.n1 is None) == (self.samples_given == {"distances"}):
            raise ValueError(
                "distances and n1 go together, unless data or dataset labels the rows; give "
                "distances with one of them"
            )
        return self


class PowerRequest(PowerSpec, SampleOptions, SampleFields):
    """What would a test detect? Give a model, pilot samples, or a table and `plant`."""

    model_config = ConfigDict(json_schema_extra={"examples": [examples.POWER]})

    @model_validator(mode="after")
    def _check_sample_fields(self) -> Self:
        self.check_source(self.samples_given)
        if self.samples_given not in (set(), {"x", "y"}, {"data"}):
            raise ValueError("give pilot samples as x and y, or as one table with group_column")
        self.check_cost()
        return self


class SimulationRequest(SimulationSpec):
    """The power of several tests, on the same draws, at each point of a grid."""

    model_config = ConfigDict(json_schema_extra={"examples": [examples.SIMULATION]})

    @model_validator(mode="after")
    def _check_cost(self) -> Self:
        self.check_cost()
        return self
