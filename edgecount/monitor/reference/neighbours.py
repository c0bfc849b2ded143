"""The graph's evidence: where a batch's rows find their nearest neighbours.

A two-sample test counts the edges that stay within a sample. Here a row's nearest neighbour among
the n - 1 others of its batch is nearer than all but r of the N reference rows. Among n - 1 random
reference rows none would be nearer with chance (1 - r / N)^(n - 1), which is uniform if batch and
reference are alike, whatever n is. Rows with a high chance are those whose edge stays in the batch.
"""

from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Longs, Singles
from edgecount.monitor.reference.sample import some_rows
from edgecount.monitor.reference.sets import Rule, Subject, beyond
from edgecount.work import Work, spans

_ROWS_AT_ONCE = 128
_ANCHORS = 64
_FAR, _AROUND = (0.25, 0.08, 0.02, 0.005), (0.25, 0.06)
_EDGE_CHANCES = (0.5, 0.8, 0.95)


@dataclass(frozen=True)
class Neighbours:
    points: Singles
    """The sample's rows."""
    half_norms: Singles
    anchors: Longs
    """In wide data, the points around which rows are counted."""

    @classmethod
    def fit(cls, points: Singles, *, wide: bool) -> "Neighbours":
        return cls(points, _half_norms(points), some_rows(len(points), _ANCHORS * wide))

    def measures(self, points: Singles, own: slice, work: Work) -> list[Floats]:
        """`own` are the batch's rows in the sample, which it may not have for neighbours."""
        half_norms = _half_norms(points)

        def search(span: tuple[int, int]) -> Floats:
            # Half a squared distance, less the row's own half norm.
            rows = np.arange(*span)
            within = half_norms - points[rows] @ points.T
            within[rows - span[0], rows] = np.inf
            across = points[rows] @ self.points.T
            np.subtract(self.half_norms, across, out=across)
            across[:, own] = np.inf
            gaps = within.min(axis=1)
            nearer = [np.count_nonzero(row < gap) for row, gap in zip(across, gaps, strict=True)]
            return np.array([across.min(axis=1) + half_norms[rows], nearer], np.float64)

        found = work.map(search, spans(len(points), _ROWS_AT_ONCE))
        distances, nearer = np.concatenate([np.empty((2, 0)), *found], axis=1)
        others = len(self.points) - len(self.points[own])
        chances = (1 - (nearer + 0.5) / (others + 1)) ** (len(points) - 1) * (len(points) > 1)
        return [chances, distances, *(self.points[self.anchors] @ points.T).astype(np.float64)]

    def subjects(
        self, measures: list[Floats], first_line: int, row_numbers: Longs, *, tied: bool
    ) -> list[Subject]:
        """`measures` are those of the sample, whose rows have these numbers in the history.

        Where many rows are `tied`, float32 cannot tell which is nearest.
        """
        edges = "lie closer to one another than to the history's rows"
        far = "are far from any row of the history"
        rules = [
            [Rule(first_line, chance, 1, edges, True) for chance in _EDGE_CHANCES if not tied],
            [beyond(first_line + 1, measures[1], share, far, only_more=True) for share in _FAR],
            [
                beyond(
                    first_line + line, measures[line], share, f"resemble row {row} of the history"
                )
                for line, row in enumerate(row_numbers[self.anchors], 2)
                for share in _AROUND
            ],
        ]
        return [Subject((), own) for own in rules]


def _half_norms(points: Singles) -> Singles:
    return np.asarray(np.einsum("ij,ij->i", points, points) / 2)
