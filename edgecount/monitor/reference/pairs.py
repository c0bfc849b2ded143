"""The rows in which two linked columns do not fit each other, as after a wrong join.

Each column is cut into a few levels. A row's lift is P(a, b) / (P(a) P(b)) in the sample: how much
likelier its two levels are together than if one had been taken from another row.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.monitor.reference.sample import Sample
from edgecount.monitor.reference.sets import Rule, Subject
from edgecount.tables.table import quoted

_MOST_COLUMNS, _PARTNERS = 48, 3
_MOST_LABELS, _MOST_QUANTILES = 100, 16
_LINKED = 0.05
"""The share of a pair's rows that must have a low lift once one column is shuffled."""
_LIFTS = (0.05, 0.2, 0.5)
_ROWS_PER_CELL = 4


@dataclass(frozen=True)
class Pairs:
    levels: dict[int, Floats]
    """By line: the cuts between its levels, or for labels the level of each code."""
    labelled: list[int]
    links: list[tuple[int, int]]
    counts: list[Longs]
    """For each link, the sample's rows by the two levels."""

    @classmethod
    def fit(cls, sample: Sample) -> "Pairs":
        usable = [j for j, own in enumerate(sample.watched) if own.aspect in ("value", "labels")]
        if sample.wide:
            usable = [j for j in usable if sample.watched[j].labels]
        levels = {j: _levels(sample, j) for j in usable[:_MOST_COLUMNS]}
        every = cls(levels, [j for j in levels if sample.watched[j].labels], [], [])
        codes = {j: every._codes(sample.lines, j) for j in levels}
        counts = {link: every._table(codes, link) for link in combinations(levels, 2)}
        gains = {link: _gain(table) for link, table in counts.items()}
        best = sorted((link for link in gains if gains[link] >= _LINKED), key=lambda k: -gains[k])
        links = sorted({link for j in levels for link in [k for k in best if j in k][:_PARTNERS]})
        used = {j: levels[j] for link in links for j in link}
        return cls(used, every.labelled, links, [counts[link] for link in links])

    def measures(self, lines: Floats, own: Floats) -> list[Floats]:
        codes, known = ({j: self._codes(some, j) for j in self.levels} for some in (lines, own))
        return [
            _lifts(counts - self._table(known, (a, b)))[codes[a], codes[b]]
            for (a, b), counts in zip(self.links, self.counts, strict=True)
        ]

    def subjects(self, sample: Sample, first_line: int) -> list[Subject]:
        subjects = []
        for line, link in enumerate(self.links, first_line):
            names = tuple(sample.watched[j].name for j in link)
            clause = f"{quoted(names[0])} and {quoted(names[1])} do not fit each other"
            subjects.append(
                Subject(names, [Rule(line, 0, top, clause, True, True) for top in _LIFTS])
            )
        return subjects

    def _count(self, line: int) -> int:
        """The last level is for missing cells."""
        levels = self.levels[line]
        return int(levels[-1] + 1 if line in self.labelled else len(levels) + 2)

    def _codes(self, lines: Floats, line: int) -> Longs:
        cells, levels = lines[line], self.levels[line]
        if line in self.labelled:
            return np.asarray(levels[np.minimum(cells, len(levels) - 1).astype(np.int64)], np.int64)
        return np.asarray(levels.searchsorted(cells) + np.isinf(cells))

    def _table(self, codes: dict[int, Longs], link: tuple[int, int]) -> Longs:
        height, width = map(self._count, link)
        cells = np.bincount(codes[link[0]] * width + codes[link[1]], minlength=height * width)
        return cells.reshape(height, width)


def _levels(sample: Sample, line: int) -> Floats:
    ordered = sample.ordered[line]
    present = ordered[: ordered.searchsorted(np.inf)]
    most = max(int(np.sqrt(len(present) / _ROWS_PER_CELL)), 2)
    if labels := len(sample.watched[line].labels):
        counts = np.bincount(present.astype(np.int64), minlength=labels + 1)
        ranks = np.argsort(np.argsort(-counts, stable=True))
        top = min(_MOST_LABELS, 2 * most, int(np.count_nonzero(counts >= sample.least)))
        return np.append(np.minimum(ranks, top), top + 1).astype(np.float64)
    values, count = np.unique(present), min(_MOST_QUANTILES, most)
    if len(values) <= count:
        return np.asarray(values[1:] / 2 + values[:-1] / 2)
    places = np.unique(values.searchsorted(present[np.arange(1, count) * len(present) // count]))
    places = np.unique(places.clip(1))
    return np.asarray(values[places] / 2 + values[places - 1] / 2)


def _lifts(counts: Longs) -> Floats:
    """Near 1 where too few rows are expected to tell."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    return np.asarray((counts + 0.25) / (expected + 0.25))


def _gain(counts: Longs) -> float:
    """The share of the rows that shuffling one column would move to a low lift."""
    size = counts.sum()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / size
    lifts, lifts_without_own = _lifts(counts), (counts - 0.75) / (expected + 0.25)
    return float(
        (expected[lifts <= _LIFTS[1]].sum() - counts[lifts_without_own <= _LIFTS[1]].sum()) / size
    )
