"""Seeded data of many shapes for the graph benchmarks."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from edgecount.base.arrays import Floats, Singles


def _clustered(rng: Generator, rows: int, width: int, gap: float = 4.0) -> Floats:
    centres = gap * rng.normal(size=(100, width))
    return centres[rng.integers(0, 100, rows)] + rng.normal(size=(rows, width))


def _curved(rng: Generator, rows: int, width: int, intrinsic: int) -> Floats:
    return np.tanh(rng.normal(size=(rows, intrinsic)) @ rng.normal(size=(intrinsic, width)) / 4)


def _topics(rng: Generator, rows: int, width: int) -> Floats:
    """Overlapping clusters that each vary mostly in 16 directions, as embeddings do."""
    points, topic = 0.2 * rng.normal(size=(rows, width)), rng.integers(0, 100, rows)
    for members in (np.flatnonzero(topic == t) for t in range(100)):
        spread = rng.normal(size=(len(members), 16)) @ rng.normal(size=(16, width)) / 4
        points[members] += spread + 0.5 * rng.normal(size=width)
    return points


def embeddings(rows: int, width: int) -> Singles:
    """Topics as float32 unit vectors, made in place so that they set no peak of memory."""
    rng, points = np.random.default_rng(0), np.empty((rows, width), np.float32)
    for members in np.array_split(rng.permutation(rows), 100):
        own = 0.2 * rng.standard_normal((len(members), width), np.float32)
        own += rng.normal(size=(len(members), 16)) @ rng.normal(size=(16, width)) / 4
        own += 0.5 * rng.normal(size=width)
        points[members] = own / np.linalg.norm(own, axis=1, keepdims=True)
    return points


def _copies(rng: Generator, rows: int, width: int) -> Floats:
    return rng.normal(size=(rows // 100, width))[rng.integers(0, rows // 100, rows)]


SHAPES: dict[str, Callable[[Generator, int, int], Floats]] = {
    "gaussian": lambda rng, rows, width: rng.normal(size=(rows, width)),
    "clustered": _clustered,
    "far-clusters": lambda rng, rows, width: _clustered(rng, rows, width, 1e7),
    "topics": _topics,
    "cauchy": lambda rng, rows, width: rng.standard_cauchy((rows, width)),
    "lognormal": lambda rng, rows, width: rng.lognormal(0, 2, (rows, width)),
    "surface": lambda rng, rows, width: _curved(rng, rows, width, 3),
    "copies": _copies,
    "lattice": lambda rng, rows, width: rng.integers(0, 5, (rows, width)).astype(float),
    "binary": lambda rng, rows, width: (rng.random((rows, width)) < 0.1).astype(float),
    "sorted": lambda rng, rows, width: np.cumsum(rng.normal(size=(rows, width)), axis=0),
}


def make(shape: str, rows: int, width: int, seed: int = 0) -> Floats:
    return SHAPES[shape](np.random.default_rng(seed), rows, width)
