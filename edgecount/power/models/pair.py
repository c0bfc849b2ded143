"""The two distributions of a model, ready to sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from edgecount.base.arrays import Floats
from edgecount.power.models.family import Family
from edgecount.power.models.parametric import (
    Exponential,
    GeneralNormal,
    Location,
    MixtureWeights,
    Scale,
    StudentTails,
)
from edgecount.power.models.shapes import Gaussian, Mixture, Shape, Student
from edgecount.power.models.spec import ModelSpec
from edgecount.power.models.truncated import Ball, Box, Truncated

# Past this, a row's sample is certain to within rounding, and odds still fit in a float.
_LARGEST_LOG_RATIO = 200.0


@dataclass(frozen=True)
class Pair:
    """f is the family at `theta1`, and g at `theta2`."""

    family: Family
    theta1: Floats
    theta2: Floats

    @classmethod
    def of(cls, model: ModelSpec) -> Self:
        given = (model.theta1, model.theta2 or model.theta1)
        thetas = [np.full(model.theta_length, theta, dtype=np.float64) for theta in given]
        if model.family == "normal":
            thetas = [np.append(*parts) for parts in zip(thetas, model.covariances(), strict=True)]
        if model.meaning == "weights":
            thetas = [theta / theta.sum() for theta in thetas]
        return cls(_family(model), *thetas)

    @property
    def difference(self) -> Floats:
        return self.theta2 - self.theta1

    def sample(self, n1: int, n2: int, rng: Generator) -> Floats:
        """The rows of x, then the rows of y."""
        x = self.family.sample(self.theta1, n1, rng)
        return np.concatenate([x, self.family.sample(self.theta2, n2, rng)])

    def log_ratio(self, points: Floats) -> Floats:
        """log f - log g."""
        ratio = self.family.log_density(self.theta1, points)
        ratio -= self.family.log_density(self.theta2, points)
        return np.clip(ratio, -_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)


def _family(model: ModelSpec) -> Family:
    if model.family == "normal":
        return GeneralNormal(model.dimension)
    if model.meaning == "degrees_of_freedom":
        return StudentTails(model.dimension)
    if model.meaning == "weights":
        return MixtureWeights(_mixture(model))
    shape, power = _shape(model), 0.5 if model.meaning == "variance" else 1.0
    family = Location(shape) if model.meaning == "location" else Scale(shape, power)
    if (region := model.truncation) is not None:
        centre = np.full(model.dimension, region.centre, dtype=np.float64)
        return Truncated(family, (Box if region.shape == "box" else Ball)(centre, region.radius))
    return Exponential(family) if model.family == "lognormal" else family


def _shape(model: ModelSpec) -> Shape:
    if model.family == "student_t":
        return Student(model.dimension, model.degrees_of_freedom or 5.0)
    return _mixture(model) if model.components else Gaussian(model.dimension)


def _mixture(model: ModelSpec) -> Mixture:
    components = model.components or []
    means = np.array([np.full(model.dimension, one.mean, dtype=np.float64) for one in components])
    weights = np.array([one.weight for one in components])
    return Mixture(means, np.array([one.sd for one in components]), weights / weights.sum())
