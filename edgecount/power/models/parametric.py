"""The families with unbounded support."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.special import digamma

from edgecount.base.arrays import Flags, Floats
from edgecount.power.models.family import Family, row_dots
from edgecount.power.models.shapes import Gaussian, Mixture, Shape, Student


@dataclass(frozen=True)
class Location(Family):
    """theta + z."""

    shape: Shape

    def sample(self, theta: Floats, rows: int, rng: Generator) -> Floats:
        return self.shape.sample(rows, rng) + theta

    def log_density(self, theta: Floats, points: Floats) -> Floats:
        return self.shape.log_density(points - theta)

    def score(self, theta: Floats, h: Floats, points: Floats) -> Floats:
        return -self.shape.gradient(points - theta) @ h


@dataclass(frozen=True)
class Scale(Family):
    """theta^power z, by coordinate: power 1 makes theta a scale, and power 1/2 a variance."""

    shape: Shape
    power: float = 1.0

    def sample(self, theta: Floats, rows: int, rng: Generator) -> Floats:
        return self.shape.sample(rows, rng) * theta**self.power

    def log_density(self, theta: Floats, points: Floats) -> Floats:
        stretch = self.power * float(np.log(theta).sum())
        return self.shape.log_density(points * theta**-self.power) - stretch

    def score(self, theta: Floats, h: Floats, points: Floats) -> Floats:
        z = points * theta**-self.power
        return -(1 + z * self.shape.gradient(z)) @ (self.power * h / theta)


@dataclass(frozen=True)
class Exponential(Family):
    """exp of another family, by coordinate. Of a normal family, it is the lognormal."""

    logs: Family

    def sample(self, theta: Floats, rows: int, rng: Generator) -> Floats:
        return np.exp(self.logs.sample(theta, rows, rng))

    def log_density(self, theta: Floats, points: Floats) -> Floats:
        logs = np.log(points)
        jacobian: Floats = logs.sum(axis=1)
        return self.logs.log_density(theta, logs) - jacobian

    def score(self, theta: Floats, h: Floats, points: Floats) -> Floats:
        return self.logs.score(theta, h, np.log(points))

    def contains(self, points: Floats) -> Flags:
        return np.asarray((points > 0).all(axis=1))


@dataclass(frozen=True)
class GeneralNormal(Family):
    """theta is the mean, followed by the rows of the covariance."""

    dimension: int

    def split(self, theta: Floats) -> tuple[Floats, Floats]:
        return theta[: self.dimension], theta[self.dimension :].reshape(self.dimension, -1)

    def sample(self, theta: Floats, rows: int, rng: Generator) -> Floats:
        mean, covariance = self.split(theta)
        return mean + Gaussian(self.dimension).sample(rows, rng) @ np.linalg.cholesky(covariance).T

    def log_density(self, theta: Floats, points: Floats) -> Floats:
        mean, covariance = self.split(theta)
        root = np.linalg.cholesky(covariance)
        standard = Gaussian(self.dimension).log_density((points - mean) @ np.linalg.inv(root).T)
        return standard - float(np.log(np.diag(root)).sum())

    def score(self, theta: Floats, h: Floats, points: Floats) -> Floats:
        (mean, covariance), (shift, stretch) = self.split(theta), self.split(h)
        precision = np.linalg.inv(covariance)
        pulled = (points - mean) @ precision
        trace = float(np.vdot(precision, stretch))
        return pulled @ shift + (row_dots(pulled @ stretch, pulled) - trace) / 2


@dataclass(frozen=True)
class StudentTails(Family):
    """theta is the degrees of freedom of a multivariate t."""

    dimension: int

    def sample(self, theta: Floats, rows: int, rng: Generator) -> Floats:
        return Student(self.dimension, theta[0]).sample(rows, rng)

    def log_density(self, theta: Floats, points: Floats) -> Floats:
        return Student(self.dimension, theta[0]).log_density(points)

    def score(self, theta: Floats, h: Floats, points: Floats) -> Floats:
        freedom, squares = float(theta[0]), row_dots(points, points)
        constant = float(digamma((freedom + self.dimension) / 2) - digamma(freedom / 2))
        varying = (squares - self.dimension) / (freedom + squares) - np.log1p(squares / freedom)
        return float(h[0]) / 2 * (constant + varying)


@dataclass(frozen=True)
class MixtureWeights(Family):
    """theta holds the weights of fixed components, in any common unit."""

    mixture: Mixture

    def sample(self, theta: Floats, rows: int, rng: Generator) -> Floats:
        return replace(self.mixture, weights=theta / theta.sum()).sample(rows, rng)

    def log_density(self, theta: Floats, points: Floats) -> Floats:
        return replace(self.mixture, weights=theta / theta.sum()).log_density(points)

    def score(self, theta: Floats, h: Floats, points: Floats) -> Floats:
        unnormalised = self.log_density(theta, points) + math.log(theta.sum())
        score = np.full(len(points), -h.sum() / theta.sum())
        for index in np.flatnonzero(h).tolist():
            score += h[index] * np.exp(self.mixture.component(index, points) - unnormalised)
        return score
