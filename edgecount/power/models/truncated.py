"""Normal families confined to a box or a ball, sampled exactly however small the region is."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import gammainc, gammaincinv, ndtr, ndtri

from edgecount.base.arrays import Flags, Floats
from edgecount.power.models.family import Family, row_dots
from edgecount.power.models.parametric import Location, Scale

_SLICES = 8192


@dataclass(frozen=True)
class Box:
    centre: Floats
    radius: float

    def contains(self, points: Floats) -> Flags:
        return np.asarray((np.abs(points - self.centre) <= self.radius).all(axis=1))

    def log_mass(self, mean: Floats, sd: Floats) -> float:
        low, high = self._ends(mean, sd)
        return float(np.log(high - low).sum())

    def sample(self, mean: Floats, sd: Floats, rows: int, rng: Generator) -> Floats:
        low, high = self._ends(mean, sd)
        z: Floats = ndtri(low + (high - low) * rng.random((rows, len(mean))))
        return mean + np.where(self.centre > mean, -sd, sd) * z

    def _ends(self, mean: Floats, sd: Floats) -> tuple[Floats, Floats]:
        """Phi at each side, with the box mirrored into the lower tail, where Phi is accurate."""
        offset = -np.abs(self.centre - mean)
        return ndtr((offset - self.radius) / sd), ndtr((offset + self.radius) / sd)


@dataclass(frozen=True)
class Ball:
    """For spherical normals. It is cut into thin slices across the axis from centre to mean."""

    centre: Floats
    radius: float

    def contains(self, points: Floats) -> Flags:
        offsets = points - self.centre
        return row_dots(offsets, offsets) <= self.radius**2

    def log_mass(self, mean: Floats, sd: Floats) -> float:
        return math.log(self._slices(mean, sd[0])[1][-1])

    def sample(self, mean: Floats, sd: Floats, rows: int, rng: Generator) -> Floats:
        dimension, offset = len(mean), mean - self.centre
        axis = offset / np.linalg.norm(offset) if offset.any() else np.eye(1, dimension)[0]
        positions, masses = self._slices(mean, sd[0])
        along = np.interp(masses[-1] * rng.random(rows), masses, positions)
        points: Floats = along[:, None] * axis
        if dimension > 1:
            across = rng.standard_normal((rows, dimension))
            across -= (across @ axis)[:, None] * axis
            share = self._slice_share(along, sd[0]) * rng.random(rows)
            squares = 2 * gammaincinv((dimension - 1) / 2, share)
            points += np.sqrt(squares / row_dots(across, across))[:, None] * across
        return self.centre + sd * points

    def _slice_share(self, along: Floats, sd: float) -> Floats:
        """The chance that the other coordinates stay inside: a chi-square distribution function."""
        if len(self.centre) == 1:
            return np.ones_like(along)
        room = np.maximum((self.radius / sd) ** 2 - along**2, 0)
        share: Floats = gammainc((len(self.centre) - 1) / 2, room / 2)
        return share

    def _slices(self, mean: Floats, sd: float) -> tuple[Floats, Floats]:
        """Positions on the axis, in standard deviations, and the probability up to each."""
        distance, radius = float(np.linalg.norm(mean - self.centre)) / sd, self.radius / sd
        edges = np.linspace(max(-radius, distance - 40), min(radius, distance + 40), _SLICES + 1)
        middles = (edges[1:] + edges[:-1]) / 2
        density = np.exp(-0.5 * (middles - distance) ** 2) / math.sqrt(2 * math.pi)
        masses = density * self._slice_share(middles, sd) * np.diff(edges)
        return edges, np.concatenate([[0.0], np.cumsum(masses)])


@dataclass(frozen=True)
class Truncated(Family):
    """A normal location or scale family, given that it falls in the region."""

    normal: Location | Scale
    region: Box | Ball

    def sample(self, theta: Floats, rows: int, rng: Generator) -> Floats:
        return self.region.sample(*self._mean_and_sd(theta), rows, rng)

    def log_density(self, theta: Floats, points: Floats) -> Floats:
        return self.normal.log_density(theta, points) - self._log_mass(theta)

    def score(self, theta: Floats, h: Floats, points: Floats) -> Floats:
        unit = 1.0 if isinstance(self.normal, Location) else theta
        step = 1e-4 / (float(np.abs(h / unit).max()) or 1.0)
        slope = (self._log_mass(theta + step * h) - self._log_mass(theta - step * h)) / (2 * step)
        return self.normal.score(theta, h, points) - slope

    def contains(self, points: Floats) -> Flags:
        return self.region.contains(points)

    def _log_mass(self, theta: Floats) -> float:
        return self.region.log_mass(*self._mean_and_sd(theta))

    def _mean_and_sd(self, theta: Floats) -> tuple[Floats, Floats]:
        if isinstance(self.normal, Location):
            return theta, np.ones_like(theta)
        return np.zeros_like(theta), theta**self.normal.power
