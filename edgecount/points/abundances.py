"""Bray-Curtis and Jaccard distances between rows of counts, by scipy."""

import numpy as np

from edgecount.base.arrays import Floats
from edgecount.base.errors import InvalidInput
from edgecount.points.options import Metric
from edgecount.work import Work, spans

_CELLS_PER_TASK = 1 << 25


def abundance_distances(points: Floats, metric: Metric, work: Work) -> Floats:
    """Jaccard counts a cell as present if it is above zero. Two empty rows are equal."""
    from scipy.spatial.distance import cdist  # slow to import, and rarely needed

    if points.min() < 0:
        raise InvalidInput(
            f"metric '{metric}' compares counts or abundances, and some cells are negative; "
            "exclude those columns, or use another metric"
        )
    rows = points > 0 if metric == "jaccard" else points
    distances = np.empty((len(rows), len(rows)))

    def fill(span: tuple[int, int]) -> None:
        begin, end = span
        block = np.nan_to_num(cdist(rows[begin:end], rows[:end], metric))
        distances[begin:end, :end], distances[:end, begin:end] = block, block.T

    work.map(fill, spans(len(rows), max(_CELLS_PER_TASK // points.size, 1)))
    return distances
