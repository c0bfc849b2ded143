"""The labellings that a permutation test compares: the observed one, and those of the null."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices, Longs, Words, offsets
from edgecount.calibration.bit_lanes import BIT_LANES, WORDS, pack
from edgecount.calibration.counting import count_labellings, least_p
from edgecount.calibration.random_subsets import draw
from edgecount.design.rows.units import Units
from edgecount.team import shared_map
from edgecount.work import Work, spans

_WORTH_THREADS = 250_000

Measure = Callable[[Words, int], Floats]
"""Takes a batch and the group that its lanes mark, and gives an array of (quantities, lanes)."""


class Relabellings:
    """Labelling 0 is the observed one. The rest are random, or all others if those are few.

    Rows are laid out in `order`. If that depends on content alone, so do the results.
    """

    def __init__(
        self, group_of_row: Indices, order: Indices, units: Units | None, count: int, seed: int
    ) -> None:
        self._seed = seed
        self._groups = group_of_row[order]
        self._slot_of_row: Longs | None = None
        group_count = int(self._groups.max()) + 1
        if units is None:
            self._slot_groups = self._groups
            self._sizes = np.bincount(self._groups)[None, :]
        else:
            self._arrange_units(units, order, group_count)
        self._bounds = offsets(self._sizes.sum(axis=1))
        self.tested_groups = 1 if group_count == 2 else group_count
        """With two groups only x is tracked. With more, each one is, against the rest."""
        self.possible = count_labellings(self._sizes)
        """How many distinct labellings there are; infinite if far too many to list."""
        self.least_p = least_p(self._sizes)
        self.exhaustive = group_count == 2 and self.possible <= count
        self._listed = self._list_others() if self.exhaustive else None
        self.total = int(self.possible) if self.exhaustive else count + 1

    def measure(self, measure: Measure, work: Work, begin: int = 0, end: int = 0) -> Floats:
        """An array of (tested groups, quantities, labellings): all, or a run of whole batches."""
        end = end or self.total

        def run(batch: int) -> list[Floats]:
            return [measure(bits, group) for group, bits in enumerate(self._batch(batch))]

        if len(self._groups) * (end - begin) < _WORTH_THREADS:
            work = replace(work, threads=1)
        # The first batch's sums stand for `measure`, down to the machine's rounding.
        numbers = range(begin // BIT_LANES, math.ceil(end / BIT_LANES))
        batches = shared_map(work, run, numbers, lambda: (self._seed, self._groups, numbers))
        return np.concatenate(batches, axis=-1)[..., : end - begin]

    def stages(self, also: int) -> list[int]:
        """The counts of labellings after which a test may look whether it is settled."""
        ends = [BIT_LANES]
        while 6 * ends[-1] <= self.total:
            ends.append(4 * ends[-1])
        return [
            *(end for end in sorted({*ends, also}) if end < self.total and not self.exhaustive),
            self.total,
        ]

    def _arrange_units(self, units: Units, order: Indices, group_count: int) -> None:
        """Give each unit a slot: by stratum, then by where its first row comes in `order`."""
        present, first_row, unit_of_row = np.unique(units.unit_of_row[order], True, True)
        strata = units.stratum_of_unit[present].astype(np.int64)
        stratum_first = np.full(strata.max() + 1, len(order))
        np.minimum.at(stratum_first, strata, first_row)
        strata = np.unique(stratum_first[strata], return_inverse=True)[1]
        by_slot = np.lexsort((first_row, strata))
        self._slot_of_row = np.argsort(by_slot)[unit_of_row]
        self._slot_groups = self._groups[first_row[by_slot]]
        self._sizes = np.zeros((strata.max() + 1, group_count), dtype=np.int64)
        np.add.at(self._sizes, (strata[by_slot], self._slot_groups), 1)

    def _list_others(self) -> Longs:
        """Every labelling, as the slots of each stratum's smaller side; the observed one first."""
        self._x_is_larger = np.repeat(self._sizes[:, 0] > self._sizes[:, 1], np.diff(self._bounds))
        choices = [
            itertools.combinations(range(begin, end), int(sizes.min()))
            for begin, end, sizes in zip(self._bounds, self._bounds[1:], self._sizes, strict=False)
        ]
        listed = np.array([sum(pick, ()) for pick in itertools.product(*choices)], dtype=np.int64)
        observed = np.flatnonzero((self._slot_groups == 0) != self._x_is_larger)
        return np.roll(listed, -int(np.argmax((listed == observed).all(axis=1))), axis=0)

    def _batch(self, batch: int) -> Iterator[Words]:
        for group, bits in enumerate(self._slot_labels(batch)):
            if self._slot_of_row is not None:
                bits = bits[self._slot_of_row]
            if batch == 0:
                bits[:, 0] = bits[:, 0] & ~np.uint64(1) | (self._groups == group)
            yield bits

    def _slot_labels(self, batch: int) -> Iterator[Words]:
        if self._listed is not None:
            picks = self._listed[batch * BIT_LANES : (batch + 1) * BIT_LANES]
            labels = np.zeros((len(picks), self._bounds[-1]), dtype=np.bool_)
            np.put_along_axis(labels, picks, True, axis=1)
            yield pack(labels ^ self._x_is_larger)
            return
        keys = np.random.SeedSequence([self._seed, batch]).generate_state(
            self.tested_groups, np.uint64
        )
        taken = np.empty((0, WORDS), dtype=np.uint64)
        for group, key in enumerate(keys):
            wanted, free = self._sizes[:, group].copy(), self._sizes[:, group:].sum(axis=1)
            bits = draw(self._bounds, wanted, free, taken, key)
            if group + 1 < len(keys):
                taken = taken | bits if len(taken) else bits.copy()
            yield bits


def measure_labellings(measure: Measure, is_x: Flags, order: Indices) -> Floats:
    """An array of (1, quantities, labellings) for given labellings, one per row of `is_x`."""
    batches = [
        measure(pack(is_x[begin:end, order]), 0) for begin, end in spans(len(is_x), BIT_LANES)
    ]
    return np.concatenate(batches, axis=-1)[None, :, : len(is_x)]
