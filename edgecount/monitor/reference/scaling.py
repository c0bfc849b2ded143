"""Rows as points, in coordinates that the history fixed."""

from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Longs, Singles, ratio
from edgecount.monitor.reference.sample import Sample

_ONE_HOT_LEVELS = 12
_FARTHEST = 8.0
_CHARACTERS_WEIGHT = 0.5
_JITTER = 0.05
"""One more coordinate, which is random, breaks ties."""


@dataclass(frozen=True)
class Scaling:
    numbers: Longs
    """The lines that are one coordinate each."""
    centre: Floats
    factor: Floats
    labels: list[tuple[int, Longs]]
    """Lines of labels, and the codes that have a coordinate."""

    @classmethod
    def fit(cls, sample: Sample) -> "Scaling":
        numbers, weights, labels = [], [], []
        for line, (own, cells) in enumerate(zip(sample.watched, sample.lines, strict=True)):
            if own.labels:
                counts = np.bincount(cells[cells < np.inf].astype(np.int64))
                labels.append((line, np.argsort(-counts, stable=True)[:_ONE_HOT_LEVELS]))
            elif own.aspect != "presence":
                numbers.append(line)
                weights.append(_CHARACTERS_WEIGHT if own.aspect == "characters" else 1.0)
        factor = ratio(np.array(weights), sample.spread[numbers])
        return cls(np.array(numbers, np.int64), sample.quantiles(0.5)[0, numbers], factor, labels)

    def points(self, lines: Floats) -> Singles:
        """A missing number is at the centre."""
        cells = lines[self.numbers]
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (cells - self.centre[:, None]) * self.factor[:, None]
        scaled[np.isinf(cells) | np.isnan(scaled)] = 0
        scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)
        jitter = np.random.default_rng(lines.shape[1]).normal(0, _JITTER, (1, lines.shape[1]))
        marks = [lines[line] == codes[:, None] for line, codes in self.labels]
        return np.ascontiguousarray(np.concatenate([scaled, *marks, jitter], dtype=np.float32).T)
