"""The two integrals that govern small differences: the information and the curvature.

With s the score along h, l = log f and gamma = 1 - 2/d, the paper's integral (4.6) is

    J = integral of (Laplacian s + 2 grad s . grad l) f^gamma.

It measures how far s at a row's neighbours exceeds s at the row. Near the edge of a truncated
family the neighbours lie inwards, which adds a term of the same order:

    boundary = -d (2^(2/d) - 1) * surface integral of (ds / dn) f^gamma.

By the divergence theorem that surface integral is the integral of (Laplacian s +
gamma grad s . grad l) f^gamma. It vanishes with no edge, so that J = (2 - gamma) times the
integral of (grad s . grad l) f^gamma. docs/paper.md derives the boundary term.

`unit` is the length, in each coordinate, that the test's column scaling turns into 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats
from edgecount.power.models.pair import Pair
from edgecount.power.models.parametric import Exponential, GeneralNormal, Location, Scale
from edgecount.power.models.shapes import Gaussian, Student
from edgecount.power.models.truncated import Truncated
from edgecount.power.theory.overlap import integration_rows


@dataclass(frozen=True)
class Curvature:
    interior: float
    boundary: float = 0.0
    standard_error: float = 0.0
    """Of the sum, where it is a Monte Carlo integral."""

    @property
    def total(self) -> float:
        """0 where noise hides the sign."""
        total = self.interior + self.boundary
        return total if abs(total) > 4 * self.standard_error else 0.0


def information(pair: Pair, dimension: int) -> float:
    """h'Ih, the variance of the score."""
    family, theta, h = pair.family, pair.theta1, pair.difference
    if isinstance(family, GeneralNormal):
        shift, stretch = family.split(h)
        precision = np.linalg.inv(family.split(theta)[1])
        relative = precision @ stretch
        return float(shift @ precision @ shift + np.trace(relative @ relative) / 2)
    if (normal := _independent_normal(pair)) is not None:
        _, sd, shift, stretch = normal
        return float(np.sum((shift**2 + 2 * stretch**2) / sd**2))
    points = family.sample(theta, 2 * integration_rows(dimension), np.random.default_rng(1))
    return float(np.var(family.score(theta, h, points)))


def curvature(pair: Pair, unit: Floats) -> Curvature | None:
    """None where the integral diverges: in dimension 1 or 2 with unbounded support."""
    family, dimension = pair.family, len(unit)
    if isinstance(family, Location) and isinstance(family.shape, Gaussian | Student):
        return Curvature(0.0)  # The integrand is odd.
    if dimension <= 2 and not isinstance(family, Truncated):
        return None
    gamma = 1 - 2 / dimension
    if isinstance(family, GeneralNormal):
        return Curvature((2 - gamma) * _general_normal_slope(pair, family, unit, gamma))
    if (normal := _independent_normal(pair)) is not None:
        slope = _independent_slope(*normal, unit, gamma, isinstance(family, Exponential))
        return Curvature((2 - gamma) * slope)
    return _integrate(pair, unit, gamma)


def _independent_normal(pair: Pair) -> tuple[Floats, Floats, Floats, Floats] | None:
    """Mean, sd and their changes along h, if the points or their logarithms are normal."""
    family = pair.family.logs if isinstance(pair.family, Exponential) else pair.family
    if not (isinstance(family, Location | Scale) and isinstance(family.shape, Gaussian)):
        return None
    theta, h, zero = pair.theta1, pair.difference, np.zeros_like(pair.theta1)
    if isinstance(family, Location):
        return theta, zero + 1, h, zero
    sd = theta**family.power
    return zero, sd, zero, family.power * sd * h / theta


def _independent_slope(
    mean: Floats,
    sd: Floats,
    shift: Floats,
    stretch: Floats,
    unit: Floats,
    gamma: float,
    lognormal: bool,
) -> float:
    """The integral of (grad s . grad l) f^gamma. It is Gaussian in u = x, or in u = log x.

    For the lognormal, f^gamma dx gains the factor exp(tilt u), and each derivative exp(-u).
    """
    tilt, own_tilt = (1 - gamma, -1 - gamma) if lognormal else (0.0, 0.0)
    variance = sd**2 / gamma
    log_masses = (1 - gamma) * np.log(math.sqrt(2 * math.pi) * sd / unit) - math.log(gamma) / 2
    log_mass = np.sum(log_masses + tilt * mean + tilt**2 * variance / 2)
    log_terms = log_mass + (own_tilt - tilt) * mean + (own_tilt**2 - tilt**2) * variance / 2
    first, second = own_tilt * variance, variance + (own_tilt * variance) ** 2
    products = shift * (first / sd**2 + lognormal)
    products += 2 * stretch / sd * (second / sd**2 + lognormal * first)
    return -float(np.sum(np.exp(log_terms) * (unit / sd) ** 2 * products))


def _general_normal_slope(pair: Pair, family: GeneralNormal, unit: Floats, gamma: float) -> float:
    units = np.outer(unit, unit)
    covariance, stretch = (family.split(part)[1] / units for part in (pair.theta1, pair.difference))
    precision = np.linalg.inv(covariance)
    volume = math.exp(np.linalg.slogdet(covariance)[1] / len(unit))
    terms = precision @ precision * stretch
    trace = terms.sum() if abs(terms.sum()) > 1e-9 * np.abs(terms).sum() else 0.0
    return float(-2 * math.pi * volume * gamma ** (-len(unit) / 2 - 1) * trace)


def _integrate(pair: Pair, unit: Floats, gamma: float) -> Curvature:
    """Monte Carlo, with differences along one random direction per point for the derivatives."""
    family, theta, dimension = pair.family, pair.theta1, len(unit)
    rng = np.random.default_rng(2)
    points, log_weights, spread = _sample_tempered(pair, dimension, gamma, rng)
    weights = np.exp(log_weights + (gamma - 1) * np.log(unit).sum())
    size = 1e-3 * float(np.min(spread / unit)) / math.sqrt(dimension)
    step = size * unit * rng.choice([-1.0, 1.0], points.shape)
    ahead, behind = points + step, points - step
    up, here, down = (family.score(theta, pair.difference, at) for at in (ahead, points, behind))
    rise = family.log_density(theta, ahead) - family.log_density(theta, behind)
    slopes = weights * (up - down) * rise / (2 * size) ** 2
    interior, boundary = (2 - gamma) * slopes, np.zeros_like(slopes)
    if isinstance(family, Truncated):
        flux = weights * (up - 2 * here + down) / size**2 + gamma * slopes
        interior, boundary = interior + flux, -dimension * (2 ** (2 / dimension) - 1) * flux
    error = np.std(interior + boundary) / math.sqrt(len(points))
    return Curvature(float(interior.mean()), float(boundary.mean()), float(error))


def _sample_tempered(
    pair: Pair, dimension: int, gamma: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Points, log weights that turn averages into integrals against f^gamma, and f's spread.

    f^gamma is wider than f, so half of the points are stretched away from the centre.
    """
    family, theta, half = pair.family, pair.theta1, integration_rows(dimension)
    points = family.sample(theta, 2 * half, rng)
    low, centre, high = np.quantile(points[:1000], [0.25, 0.5, 0.75], axis=0)
    widening = max(gamma, 0.2) ** -0.5
    points[half:] = centre + widening * (points[half:] - centre)
    own, narrowed = family.log_density(theta, points), centre + (points - centre) / widening
    stretched = family.log_density(theta, narrowed) - dimension * math.log(widening)
    proposal = np.logaddexp(own, np.where(family.contains(narrowed), stretched, -np.inf))
    log_weights = np.where(family.contains(points), gamma * own - proposal + math.log(2), -np.inf)
    return points, log_weights, high - low
