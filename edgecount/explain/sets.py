"""The scan's sets that differ, in words."""

from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Flags, Floats
from edgecount.calibration.procedure import SMALLEST_P
from edgecount.explain.results import SetDifference
from edgecount.explain.wording import ColumnWriter
from edgecount.points.pooled import Pooled
from edgecount.statistics.ground import Scanned

_LISTED, _TRIED = 10, 60
_EXAMPLES = 5
_SAME_ROWS = 0.7
"""Two sets that overlap this much tell one story."""


@dataclass(frozen=True)
class SetEvidence:
    pooled: Pooled
    scanned: Scanned
    counts: Floats
    """By sample and set."""
    log_p: Floats
    writer: ColumnWriter

    @classmethod
    def of(cls, pooled: Pooled, scanned: Scanned) -> "SetEvidence":
        counts, sizes = scanned.counts(pooled.group_of_row), np.bincount(pooled.group_of_row)
        log_p = scanned.adjusted_log_p(counts, sizes).min(axis=0)
        return cls(pooled, scanned, counts, log_p, ColumnWriter(pooled.group_names, sizes.tolist()))

    def strongest(self, alpha: float, *, one_column: bool = False) -> list[int]:
        """The best significant set of each column, or pair of columns."""
        scan = self.scanned.scan
        numbers = np.flatnonzero(self.log_p <= np.log(alpha))
        numbers = numbers[np.argsort(self.log_p[numbers], stable=True)]
        columns = scan.columns[scan.partition[numbers]]
        kept = columns[:, 1] < 0
        if not one_column:  # two columns must tell more than each does alone
            alone = np.zeros(len(scan.source.columns))
            np.minimum.at(alone, columns[kept, 0], self.log_p[numbers[kept]])
            kept |= self.log_p[numbers] < alone[columns].sum(axis=1)
        numbers, columns = numbers[kept], columns[kept]
        pairs = np.sort(columns) @ [len(scan.source.columns) + 1, 1]
        _, firsts = np.unique(pairs, return_index=True)
        return list(map(int, numbers[np.sort(firsts)]))

    def richest(self, number: int) -> int:
        return int(np.argmax(self.counts[:, number] / self.writer.sizes))

    def describe(self, number: int) -> str:
        shares = self.writer.shares(self.counts[:, number], self.richest(number))
        return f"{self.scanned.scan.describe(number)} in {shares}"

    def listed(self, alpha: float) -> list[SetDifference]:
        scan = self.scanned.scan
        found: list[SetDifference] = []
        told: list[Flags] = []
        for number in self.strongest(alpha)[:_TRIED]:
            inside = scan.members(number)
            if len(found) < _LISTED and not any(
                _overlap(inside, other) > _SAME_ROWS for other in told
            ):
                told.append(inside)
                found.append(self._difference(number, inside))
        return found

    def _difference(self, number: int, inside: Flags) -> SetDifference:
        scan, pooled, group = self.scanned.scan, self.pooled, self.richest(number)
        rows = scan.order[inside]
        own = pooled.row_numbers[rows[pooled.group_of_row[rows] == group]]
        counts = self.counts[:, number]
        return SetDifference(
            description=self.describe(number),
            columns=[
                scan.source.columns[j].name for j in scan.columns[scan.partition[number]] if j >= 0
            ],
            sample=pooled.group_names[group],
            rows=counts.astype(int).tolist(),
            shares=(counts / self.writer.sizes).tolist(),
            p_value=max(float(np.exp(self.log_p[number])), SMALLEST_P),
            example_rows=np.sort(own)[:_EXAMPLES].tolist(),
        )


def _overlap(first: Flags, second: Flags) -> float:
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)
