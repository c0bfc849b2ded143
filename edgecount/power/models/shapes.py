"""Standard densities, which the location and scale families move and stretch."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator

from edgecount.base.arrays import Floats
from edgecount.power.models.family import row_dots


class Shape(Protocol):
    def sample(self, rows: int, rng: Generator) -> Floats: ...

    def log_density(self, z: Floats) -> Floats: ...

    def gradient(self, z: Floats) -> Floats:
        """Of the log density."""


@dataclass(frozen=True)
class Gaussian:
    dimension: int

    def sample(self, rows: int, rng: Generator) -> Floats:
        return rng.standard_normal((rows, self.dimension))

    def log_density(self, z: Floats) -> Floats:
        return -0.5 * (row_dots(z, z) + self.dimension * math.log(2 * math.pi))

    def gradient(self, z: Floats) -> Floats:
        return -z


@dataclass(frozen=True)
class Student:
    """Multivariate t: a standard normal vector over one sqrt(chi^2 / freedom)."""

    dimension: int
    freedom: float

    def sample(self, rows: int, rng: Generator) -> Floats:
        z = rng.standard_normal((rows, self.dimension))
        return z * np.sqrt(self.freedom / rng.chisquare(self.freedom, (rows, 1)))

    def log_density(self, z: Floats) -> Floats:
        power = (self.freedom + self.dimension) / 2
        constant = math.lgamma(power) - math.lgamma(self.freedom / 2)
        constant -= self.dimension / 2 * math.log(self.freedom * math.pi)
        return constant - power * np.log1p(row_dots(z, z) / self.freedom)

    def gradient(self, z: Floats) -> Floats:
        return -z * ((self.freedom + self.dimension) / (self.freedom + row_dots(z, z)))[:, None]


@dataclass(frozen=True)
class Mixture:
    """Spherical normals, one per row of `means`. The weights add up to 1."""

    means: Floats
    sds: Floats
    weights: Floats

    def sample(self, rows: int, rng: Generator) -> Floats:
        chosen = rng.choice(len(self.weights), rows, p=self.weights)
        z = rng.standard_normal((rows, self.means.shape[1]))
        return self.means[chosen] + self.sds[chosen, None] * z

    def log_density(self, z: Floats) -> Floats:
        total = np.full(len(z), -np.inf)
        for index in np.flatnonzero(self.weights).tolist():
            total = np.logaddexp(total, math.log(self.weights[index]) + self.component(index, z))
        return total

    def gradient(self, z: Floats) -> Floats:
        total, gradient = self.log_density(z), np.zeros_like(z)
        for index in np.flatnonzero(self.weights).tolist():
            share = self.weights[index] * np.exp(self.component(index, z) - total)
            gradient -= share[:, None] * (z - self.means[index]) / self.sds[index] ** 2
        return gradient

    def component(self, index: int, z: Floats) -> Floats:
        """The log density of one component."""
        dimension, sd = int(z.shape[1]), float(self.sds[index])
        standard = Gaussian(dimension).log_density((z - self.means[index]) / sd)
        return standard - dimension * math.log(sd)
