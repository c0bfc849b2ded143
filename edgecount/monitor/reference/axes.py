"""Where wide rows, such as embeddings, lie along the history's principal axes.

Foreign or garbled rows stand out by their Mahalanobis distance, since they have weight along axes
that the history hardly uses. A shift shows in the halves of the main axes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from edgecount.base.arrays import Floats, Singles
from edgecount.monitor.reference.sets import Rule, Subject, beyond

_MOST_COORDINATES, _ROWS_PER_COORDINATE = 768, 3
_MAIN_AXES = 16
_RIDGE = 1e-3
_MISFITS, _OUTER = (0.25, 0.08, 0.02, 0.005, 0.001), (0.25, 0.05, 0.01)


@dataclass(frozen=True)
class Axes:
    mean: Floats
    scatter: Floats
    rows: int
    whitening: Singles
    main: Singles

    @classmethod
    def fit(cls, points: Singles) -> "Axes":
        width = min(points.shape[1] - 1, _MOST_COORDINATES, len(points) // _ROWS_PER_COORDINATE)
        mean = points[:, :width].mean(axis=0, dtype=np.float64)
        scatter = _scatter(points, mean)
        main = np.linalg.eigh(scatter)[1][:, : -_MAIN_AXES - 1 : -1].astype(np.float32)
        return cls(mean, scatter, len(points), _whitening(scatter, len(points)), main)

    def measures(self, points: Singles, own: Singles) -> list[Floats]:
        """`own` are the batch's rows among those that were fitted."""
        whitening = self.whitening
        if len(own):
            whitening = _whitening(self.scatter - _scatter(own, self.mean), self.rows - len(own))
        centred = (points[:, : len(self.mean)] - self.mean).astype(np.float32)
        lengths = [np.linalg.norm(rows, axis=1) for rows in (centred @ whitening, centred)]
        return list(np.vstack([*lengths, (centred @ self.main).T], dtype=np.float64))

    def subjects(self, measures: list[Floats], first_line: int) -> list[Subject]:
        misfit, outer = (
            "do not fit how the history's columns go together",
            "are far from the history's centre",
        )
        halves = [
            beyond(
                first_line + line,
                measures[line],
                0.5,
                f"are high on the history's main axis {line - 1}",
            )
            for line in range(2, len(measures))
        ]
        rules: list[list[Rule]] = [
            [beyond(first_line, measures[0], share, misfit, only_more=True) for share in _MISFITS],
            [beyond(first_line + 1, measures[1], share, outer) for share in _OUTER],
            halves,
        ]
        return [Subject((), own) for own in rules]


def _scatter(points: Singles, mean: Floats) -> Floats:
    centred = points[:, : len(mean)] - mean
    return np.asarray(centred.T @ centred)


def _whitening(scatter: Floats, rows: int) -> Singles:
    identity = np.eye(len(scatter))
    root = np.linalg.cholesky(scatter / rows + _RIDGE * identity)
    return np.asarray(solve_triangular(root, identity, lower=True).T, np.float32, order="C")
