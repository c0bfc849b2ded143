"""The ground that the tests without a graph share."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from edgecount.base.arrays import Flags, Floats, Words
from edgecount.calibration import bit_lanes
from edgecount.calibration.column_sums import sum_columns
from edgecount.calibration.procedure import Labellings, Procedure
from edgecount.calibration.results import Statistic
from edgecount.graphs.distinct import collapse
from edgecount.kernels.fingerprint import fingerprint
from edgecount.statistics.row_layout import RowLayout
from edgecount.work import Work


class ClassicalTest(Procedure):
    def __init__(self, points: Floats, name: str, work: Work) -> None:
        distinct = collapse(points, "euclidean", work)
        self.name = name
        self.order = RowLayout(distinct).order
        self.points = points[self.order]
        self.rows = len(points)
        self.salt = fingerprint(
            np.concatenate([distinct.points[:8].ravel(), distinct.counts[:4096]])
        )

    @abstractmethod
    def describe(self, labellings: Labellings, p_value: float) -> Statistic:
        """The observed statistic in its usual form."""

    def statistics(self, labellings: Labellings, p_value: float) -> dict[str, Statistic]:
        return {self.name: self.describe(labellings, p_value)}

    def centred(self) -> Floats:
        """The points about their mean, shrunk so that squares cannot overflow."""
        points = self.points / power_of_two_above(self.points)
        points -= points[0].copy()
        points -= points.mean(axis=0)
        return np.asarray(points / power_of_two_above(points))

    def column_sums(self, bits: Words, table: Floats) -> Floats:
        return sum_columns(bits, table, np.arange(self.rows, dtype=np.int32))

    def lane_by_lane(self, bits: Words, statistic: Callable[[Flags, int], float]) -> Floats:
        """For a statistic that is no sum over rows. Unused lanes are skipped."""
        sums = np.stack([bit_lanes.count_rows(bits), np.zeros(bit_lanes.BIT_LANES)])
        for lane in map(int, np.flatnonzero((sums[0] > 0) & (sums[0] < self.rows))):
            sums[1, lane] = statistic(bit_lanes.unpack(bits, lane), lane)
        return sums


def power_of_two_above(values: Floats) -> float:
    largest = max(values.max(), -values.min())
    return float(np.ldexp(1.0, min(np.frexp(largest)[1], 1023)))


def whitened(centred: Floats) -> Floats:
    """Orthonormal columns with the same span: one for each direction in which the rows vary."""
    lengths = np.linalg.norm(centred, axis=0)
    basis, spread, _ = np.linalg.svd(centred / np.where(lengths > 0, lengths, 1), False)
    return np.ascontiguousarray(basis[:, spread > 1e-10])
