"""The depth rank test of Liu and Singh.

Q is the chance that an x row lies less deep in the x sample than a y row does (ties count half).
It is near 1/2 under the null, lower when y is shifted or wider, and higher when y is narrower.
"""

import numpy as np
from scipy.special import ndtr

from edgecount.base.arrays import Flags, Floats, Words, ratio
from edgecount.calibration import bit_lanes
from edgecount.calibration.procedure import SMALLEST_P, Labellings
from edgecount.calibration.results import Statistic
from edgecount.statistics.classical.classical_test import ClassicalTest, whitened
from edgecount.work import Work, spans

_RIDGE = 1e-12
_BLOCK_CELLS = 1 << 21


class DepthTest(ClassicalTest):
    def _z(self, labellings: Labellings) -> Floats:
        """x rows look deep in their own sample, so relabellings centre Q better than 1/2 does."""
        n1, index = labellings.sums[:, 0], labellings.sums[:, 1]
        centre = 0.5 if labellings.chances is None else labellings.null_mean(index)
        return np.asarray((index - centre) / np.sqrt((1 / n1 + 1 / (self.rows - n1)) / 12))

    def evidence(self, labellings: Labellings) -> Floats:
        return np.asarray(np.abs(self._z(labellings)).mean(axis=0))

    def tail(self, evidence: Floats, labellings: Labellings) -> Floats:
        return np.asarray(np.clip(2 * ndtr(-evidence), SMALLEST_P, 1))

    def describe(self, labellings: Labellings, p_value: float) -> Statistic:
        n1, index = labellings.sums[0]
        if labellings.chances is None:
            mean, variance = 0.5, float(1 / n1[0] + 1 / (self.rows - n1[0])) / 12
        else:
            mean = labellings.null_mean(index).item()
            variance = labellings.null_variance(index).item()
        z = float((index[0] - mean) / variance**0.5) if variance > 1e-18 else None
        return Statistic(float(index[0]), mean, variance, z, p_value)


class MahalanobisDepth(DepthTest):
    def __init__(self, points: Floats, name: str, work: Work) -> None:
        super().__init__(points, name, work)
        self._coordinates = whitened(self.centred())

    def measure(self, bits: Words, group: int) -> Floats:
        return self.lane_by_lane(bits, lambda is_x, _: _index(self._mahalanobis(is_x), is_x))

    def _mahalanobis(self, is_x: Flags) -> Floats:
        """Squared distances from the mean of x, in the covariance of x."""
        offsets = self._coordinates - self._coordinates[is_x].mean(axis=0)
        scatter = offsets[is_x].T @ offsets[is_x] + _RIDGE * np.eye(offsets.shape[1])
        return np.asarray(np.einsum("ij,ij->i", offsets @ np.linalg.inv(scatter), offsets))


class SpatialDepth(DepthTest):
    def __init__(self, points: Floats, name: str, work: Work) -> None:
        super().__init__(points, name, work)
        self._coordinates = self.centred()

    def measure(self, bits: Words, group: int) -> Floats:
        pulls = self._spatial(bits)
        return self.lane_by_lane(bits, lambda is_x, lane: _index(pulls[:, lane], is_x))

    def _spatial(self, bits: Words) -> Floats:
        """Per row and lane, the length of the summed unit vectors to the x rows."""
        points = self._coordinates
        used = int(np.flatnonzero(bit_lanes.count_rows(bits))[-1]) + 1
        labels = np.column_stack([bit_lanes.unpack(bits, lane) for lane in range(used)]).astype(
            float
        )
        pulls = np.empty((self.rows, used))
        for begin, end in spans(self.rows, max(_BLOCK_CELLS // points.size, 1)):
            towards = points.T - points[begin:end, :, None]
            units = ratio(towards, np.linalg.norm(towards, axis=1, keepdims=True))
            sums = (units.reshape(-1, self.rows) @ labels).reshape(end - begin, -1, used)
            pulls[begin:end] = np.linalg.norm(sums, axis=1)
        return pulls


def _index(outlyingness: Floats, is_x: Flags) -> float:
    """Q. Values that differ by rounding alone are tied."""
    x, y = np.sort(outlyingness[is_x]), np.sort(outlyingness[~is_x])
    slack = 1e-10 * (y + x[len(x) // 2])
    inside = np.searchsorted(x, y - slack, "left") + np.searchsorted(x, y + slack, "right")
    return float(1 - inside.mean() / (2 * len(x)))
