"""The default test: several parts, each sharp for one kind of difference, calibrated together.

Each part is turned into a rough p-value by a normal or chi-squared law. The statistic is
log(sum of weight / p), which follows the smallest p but gains from a second small one. It is
compared with its own values under relabelling, so the rough laws affect the power only.
"""

import math
from itertools import accumulate, compress

import numpy as np

from edgecount.base.arrays import Floats, Indices, Words, ratio
from edgecount.calibration.procedure import SMALLEST_P, TIE, Labellings
from edgecount.calibration.results import Statistic
from edgecount.graphs.options import GraphOptions
from edgecount.statistics.adaptive.material import FeatureBatch, Material
from edgecount.statistics.adaptive.parts import PARTS
from edgecount.statistics.edge.edge_test import EdgeTest
from edgecount.statistics.edge.formulas import MAX
from edgecount.statistics.ground import Ground
from edgecount.statistics.results import Adaptive, Part
from edgecount.work import Work

_EDGE_QUANTITIES = 3
_BOUNDED_WIDTH, _BOUNDED_PRODUCTS = 128, 1e8
"""Past both, the bound for the means would cost more than the relabellings that it can save."""
_SMALL_ENOUGH = 1e-15


class AdaptiveTest(EdgeTest):
    def __init__(self, ground: Ground, options: GraphOptions, work: Work) -> None:
        self._material = material = Material(ground, options, work)
        graph, shape = material.graph(material.k)
        super().__init__(graph, options.chosen, MAX, work, shape)
        self._forms = [part.fit(self._material) for part in PARTS]
        self.kind_of_data = "table" if self._material.scanned.scan.on_a_table else "continuous"
        if ground.units is not None and ground.units.paired:
            self.kind_of_data = "paired"
        weights = np.array([getattr(part.weights, self.kind_of_data) for part in PARTS])
        self._log_weights = np.log(weights / weights.sum())[:, None]
        self._remembered: tuple[Labellings, Floats, Floats] | None = None

    def measure(self, bits: Words, group: int) -> Floats:
        return self.measure_on(1, bits, group)

    def measure_on(self, threads: int, bits: Words, group: int) -> Floats:
        """What any edge test measures, and then each part's quantities."""
        batch = FeatureBatch(bits, group, self, self._material, threads)
        own = (quantity for form in self._forms for quantity in form.measure(batch))
        return np.array([batch.x_rows, *batch.edge_sums(self.graph, self.shape), *own])

    def surprise(self, labellings: Labellings) -> Floats:
        """-log p of each part, as (parts, labellings)."""
        return self._judged(labellings)[0]

    def evidence(self, labellings: Labellings) -> Floats:
        return self._judged(labellings)[1]

    def _judged(self, labellings: Labellings) -> tuple[Floats, Floats]:
        if self._remembered is None or self._remembered[0] is not labellings:
            places = accumulate((form.quantities for form in self._forms), initial=_EDGE_QUANTITIES)
            surprise = np.array(
                [
                    form.surprise(labellings, at).sum(axis=0)
                    for form, at in zip(self._forms, places, strict=False)
                ]
            )
            surprise = _tempered(surprise / len(labellings.sums), labellings)
            terms = surprise + self._log_weights
            largest = terms.max(axis=0)
            evidence = largest + np.log(np.exp(terms - largest).sum(axis=0))
            self._remembered = labellings, surprise, evidence
        return self._remembered[1:]

    def bound(self, group_of_row: Indices) -> float:
        """Bonferroni over the exact tails of the scan's sets, and a bound for the means."""
        material, scanned = self._material, self._material.scanned
        log_p = scanned.adjusted_log_p(scanned.counts(group_of_row), np.bincount(group_of_row))
        least, linear = float(np.exp(log_p.min(initial=0))), material.columns.linear
        width = linear.stop - linear.start
        cheap = width <= _BOUNDED_WIDTH or len(group_of_row) * width**2 <= _BOUNDED_PRODUCTS
        if group_of_row.max() > 1 or not cheap:
            return max(least, SMALLEST_P)
        if least > _SMALL_ENOUGH:
            least = min(least, material.sums.tail_bound(group_of_row[self.order] == 0, linear))
        return max(2 * least, SMALLEST_P)

    def prefers_formula(self, n1: int, alpha: float, relabellings: int) -> bool:
        return False

    def statistics(self, labellings: Labellings, p_value: float) -> dict[str, Statistic]:
        own = Statistic(float(self.evidence(labellings)[0]), None, None, None, p_value)
        return {"adaptive": own, **super().statistics(labellings, p_value)}

    def account(self, labellings: Labellings) -> Adaptive:
        surprise = self.surprise(labellings)
        parts = [
            Part(part.name, form.k, part.sees, labellings.p_value(values))
            for part, form, values in zip(PARTS, self._forms, surprise, strict=True)
        ]
        varies = np.ptp(surprise, axis=1) > TIE
        fired = parts[int(np.argmax(np.where(varies, surprise[:, 0], -np.inf)))]
        return Adaptive(fired, list(compress(parts, varies)) or [fired])


def _tempered(surprise: Floats, labellings: Labellings) -> Floats:
    """Rescale a part whose top percentile under relabelling is far from what its law predicts.

    Rare values in a small sample give heavy tails, which would drown the other parts. Few rows give
    light ones. All labellings count alike here, so the test stays exact.
    """
    total = labellings.null_size
    rank = min(max(total // 100, 3), total)
    percentile = np.partition(surprise[:, :total], -rank, axis=1)[:, -rank]
    expected = math.log(total / rank)
    factor = ratio(np.minimum(np.maximum(percentile, expected - 0.5), expected + 0.5), percentile)
    return np.asarray(surprise * np.minimum(factor, 2)[:, None])
