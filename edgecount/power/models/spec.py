"""Two distributions from one family, described as data."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from edgecount.base.options import Options

FamilyName = Literal[
    "normal_location", "normal_scale", "normal", "student_t", "lognormal", "normal_mixture"
]
Parameter = Literal["location", "scale", "variance", "weights", "degrees_of_freedom"]

MAX_DIMENSION = 10_000
MAX_COVARIANCE_DIMENSION = 500
LARGEST = 1e9
SMALLEST = 1e-9

Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST, strict=True)]
Positive = Annotated[float, Field(ge=SMALLEST, le=LARGEST, strict=True)]
Vector = Annotated[list[Number], Field(min_length=1, max_length=MAX_DIMENSION)]
Matrix = Annotated[list[Vector], Field(min_length=1, max_length=MAX_COVARIANCE_DIMENSION)]
Dimension = Annotated[int, Field(ge=1, le=MAX_DIMENSION, strict=True)]

# What theta can stand for in each family, the default first.
_PARAMETERS: dict[FamilyName, tuple[Parameter, ...]] = {
    "normal_location": ("location",),
    "normal_scale": ("scale", "variance"),
    "normal": ("location",),
    "student_t": ("location", "scale", "degrees_of_freedom"),
    "lognormal": ("location", "scale"),
    "normal_mixture": ("weights", "location", "scale"),
}
_FAMILIES_OF_FIELD = {
    "truncation": ("normal_location", "normal_scale"),
    "covariance1": ("normal",),
    "covariance2": ("normal",),
    "degrees_of_freedom": ("student_t",),
    "components": ("normal_mixture",),
}


class Truncation(Options):
    """The region to which both distributions are confined."""

    shape: Literal["box", "ball"]
    """A cube whose sides follow the axes, or a ball."""
    radius: Positive
    """The ball's radius, or half the side of the box."""
    centre: Vector = Field(default=[0.0])
    """One entry per coordinate; a single entry stands for all."""


class MixtureComponent(Options):
    """A spherical normal."""

    mean: Vector
    """One entry per coordinate; a single entry stands for all."""
    sd: Positive = 1.0
    """The standard deviation of every coordinate."""
    weight: Positive = 1.0
    """Relative to the other components. Not used when theta holds the weights."""


class ModelSpec(Options):
    """x is drawn from the family at `theta1` and y at `theta2`."""

    family: FamilyName
    """The kind of distribution that both samples are drawn from."""
    dimension: Dimension
    """How many columns a row has."""
    theta1: Vector
    """One entry per coordinate (or per mixture weight); a single entry stands for all."""
    theta2: Vector | None = None
    """Required, unless a simulation's grid sets it through `h` and `b`."""
    parameter: Parameter | None = None
    """What theta is. Left out: `scale` (the standard deviation) for `normal_scale`, `weights` for
    `normal_mixture`, else `location`. For `lognormal` it refers to the logarithms."""
    truncation: Truncation | None = None
    """For `normal_location` and `normal_scale`."""
    covariance1: Matrix | None = None
    """For `normal`: the covariance of x. Left out, the identity."""
    covariance2: Matrix | None = None
    """For `normal`: the covariance of y. Left out, that of x."""
    degrees_of_freedom: Annotated[float, Field(ge=1, le=1e6, strict=True)] | None = None
    """For `student_t`, which is multivariate. Left out: 5."""
    components: Annotated[list[MixtureComponent], Field(min_length=2, max_length=100)] | None = None
    """For `normal_mixture`."""

    @property
    def meaning(self) -> Parameter:
        return self.parameter or _PARAMETERS[self.family][0]

    @property
    def theta_length(self) -> int:
        if self.meaning == "weights":
            return len(self.components or ())
        return 1 if self.meaning == "degrees_of_freedom" else self.dimension

    def covariances(self) -> tuple[Any, Any]:
        first = np.eye(self.dimension) if self.covariance1 is None else np.array(self.covariance1)
        return first, first if self.covariance2 is None else np.array(self.covariance2)

    def changed(self, **fields: Any) -> Self:
        """A checked copy with other values."""
        return self.parse(dict(self) | fields)

    def with_effect(self, effect: float) -> Self:
        """The model whose difference is `effect` times this one's."""
        first = np.array(self.theta1)
        theta2 = first + effect * (np.array(self.theta2 or self.theta1) - first)
        if self.covariance2 is None:
            return self.changed(theta2=theta2.tolist())
        one, two = self.covariances()
        covariance2 = one + effect * (two - one)
        return self.changed(theta2=theta2.tolist(), covariance2=covariance2.tolist())

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_fields()
        for name in ("theta1", "theta2"):
            if (theta := getattr(self, name)) is not None:
                _check_length(name, theta, self.theta_length)
                self._check_range(name, theta)
                self._check_truncation(name, theta)
        for name in ("covariance1", "covariance2"):
            if (matrix := getattr(self, name)) is not None:
                _check_covariance(name, matrix, self.dimension)
        for component in self.components or ():
            _check_length("a component's mean", component.mean, self.dimension)
        return self

    def _check_fields(self) -> None:
        for name, families in _FAMILIES_OF_FIELD.items():
            if getattr(self, name) is not None and self.family not in families:
                raise ValueError(f"{name} belongs to family {' or '.join(families)}; leave it out")
        if self.meaning not in _PARAMETERS[self.family]:
            choices = ", ".join(_PARAMETERS[self.family])
            raise ValueError(f"for family {self.family}, parameter must be one of: {choices}")
        if self.family == "normal_mixture" and self.components is None:
            raise ValueError("family normal_mixture needs components, each with a mean")
        if self.family == "normal" and self.dimension > MAX_COVARIANCE_DIMENSION:
            raise ValueError(
                f"family normal allows dimension {MAX_COVARIANCE_DIMENSION} at most; "
                "use normal_location or normal_scale"
            )
        if self.meaning == "degrees_of_freedom" and self.degrees_of_freedom is not None:
            raise ValueError("theta holds the degrees of freedom; leave degrees_of_freedom out")

    def _check_range(self, name: str, theta: list[float]) -> None:
        if self.meaning in ("scale", "variance") and min(theta) < SMALLEST:
            raise ValueError(f"{name} is a {self.meaning} and must be positive (at least 1e-9)")
        if self.meaning == "degrees_of_freedom" and not 1 <= theta[0] <= 1e6:
            raise ValueError(f"{name} holds degrees of freedom and must be from 1 to 1e6")
        if self.meaning == "weights" and (min(theta) < 0 or max(theta) == 0):
            raise ValueError(f"{name} holds weights: none may be negative, and not all zero")
        if self.family == "lognormal" and max(map(abs, theta)) > 10:
            raise ValueError(f"{name} is on the log scale and must be within 10 of zero")

    def _check_truncation(self, name: str, theta: list[float]) -> None:
        if (region := self.truncation) is None:
            return
        _check_length("truncation.centre", region.centre, self.dimension)
        values = np.broadcast_to(theta, self.dimension)
        located = self.meaning == "location"
        sd = 1.0 if located else np.sqrt(values) if self.meaning == "variance" else values
        offset = np.abs((values if located else 0 * values) - region.centre) / sd
        radius = region.radius / np.asarray(sd)
        if region.shape == "box":
            remote = np.max(offset - radius) > 20 or radius.min() < 1e-6
        elif np.ptp(radius) > 0:
            raise ValueError(f"a ball needs one scale for all coordinates; give {name} one entry")
        else:
            # Chernoff's bound on the logarithm of the ball's probability.
            ratio = min(radius.max() ** 2 / self.dimension, 1.0)
            log_mass = self.dimension / 2 * (math.log(ratio) + 1 - ratio)
            remote = log_mass < -200 or np.linalg.norm(offset) - radius.max() > 20
        if remote:
            raise ValueError(
                f"the truncation region has almost no probability under {name}; "
                "enlarge it or move its centre"
            )


def _check_length(name: str, values: list[float], length: int) -> None:
    if len(values) not in (1, length):
        allowed = "1" if length == 1 else f"{length}, or 1 that stands for all"
        raise ValueError(f"{name} has {len(values)} entries; give {allowed}")


def _check_covariance(name: str, matrix: list[list[float]], dimension: int) -> None:
    if len(matrix) != dimension or any(len(row) != dimension for row in matrix):
        raise ValueError(f"{name} must have {dimension} rows of {dimension} numbers")
    values = np.array(matrix)
    if np.diag(values).min() >= SMALLEST**2:
        sd = np.sqrt(np.diag(values))
        correlation = values / np.outer(sd, sd)
        if np.allclose(correlation, correlation.T) and np.linalg.eigvalsh(correlation)[0] > 1e-10:
            return
    raise ValueError(f"{name} must be symmetric and positive definite")
