"""Rank the columns by their evidence of a difference, with family-wise error control.

Each column's own tests are joined by weighted Bonferroni, and the columns by Holm's method on most
of alpha. The rest goes to the correlations of all pairs and to the scan's sets on one column, by
Bonferroni. Every test is valid whatever the other columns do, so the control is strong.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.calibration.multiplicity import holm
from edgecount.design.columns.derived import Derived
from edgecount.explain import wording
from edgecount.explain.columns.balance import with_balance
from edgecount.explain.columns.categories import count_levels, study_levels
from edgecount.explain.columns.correlations import study_pairs
from edgecount.explain.columns.histogram import histogram_of
from edgecount.explain.columns.numbers import Margins, study_margins
from edgecount.explain.columns.score_tests import Shuffle, plan_shuffle, two_sided_p
from edgecount.explain.results import Change, ColumnDifference, LoneCategory
from edgecount.explain.sets import SetEvidence
from edgecount.points.pooled import Pooled, Source
from edgecount.tables.table import Column
from edgecount.work import Work, spans

_LISTED_CATEGORIES, _DRAWN_COLUMNS = 20, 12
_SCORE_WEIGHTS = np.array([0.55, 0.3, 0.075, 0.075, 0.5])
_PAIR_SHARE, _SET_SHARE = 0.3, 0.1
_FEWEST_ROWS_FOR_PAIRS = 8
_ALWAYS_PAIRED, _NEVER_PAIRED = 512, 2048
"""Between these widths, pairs are searched if there are more rows than columns."""
_CELLS_PER_TASK = 1 << 16


@dataclass(slots=True)
class _Evidence:
    column: int
    p_value: float
    z: float
    change: Change
    group: int
    describe: Callable[[], str]
    category: str | None = None
    partner: str | None = None


def rank_columns(
    pooled: Pooled,
    samples: list[Longs],
    sets: SetEvidence,
    alpha: float,
    most: int | None,
    work: Work,
) -> tuple[list[ColumnDifference], int]:
    """The top of the ranking, and how many columns are significant."""
    source = pooled.source
    if source is None or not source.columns:
        return [], 0
    study = _Study(source, pooled.group_names, samples, plan_shuffle(samples, pooled.units))
    numeric, paired = study.numbers(work)
    own = sorted(numeric + study.categories(), key=_strength)
    share = 1 - _SET_SHARE - (_PAIR_SHARE if paired else 0)
    adjusted = holm(np.array([evidence.p_value for evidence in own]), share)
    for evidence, p_value in zip(own, adjusted.tolist(), strict=True):
        evidence.p_value = p_value
    told = {evidence.column for evidence in own if evidence.p_value <= alpha}
    in_sets = [one for one in _from_sets(sets, alpha) if one.column not in told]
    best: dict[str, _Evidence] = {}
    for evidence in sorted(own + paired + in_sets, key=_strength):
        best.setdefault(source.columns[evidence.column].name, evidence)
    listed = list(best.values())[:most]
    lines = study.lines([evidence.column for evidence in listed])
    ranking = [
        study.difference(evidence, next(lines), alpha, drawn=most is None or k < _DRAWN_COLUMNS)
        for k, evidence in enumerate(listed)
    ]
    return ranking, sum(evidence.p_value <= alpha for evidence in best.values())


def _from_sets(sets: SetEvidence, alpha: float) -> Iterator[_Evidence]:
    """What smooth scores miss, such as rounding or a default value."""
    scan = sets.scanned.scan
    for number in sets.strongest(alpha * _SET_SHARE, one_column=True):
        column = int(scan.columns[scan.partition[number], 0])
        change: Change = "category" if scan.source.columns[column].labels else "shape"
        p_value, describe = (
            math.exp(sets.log_p[number]) / _SET_SHARE,
            partial(sets.describe, number),
        )
        yield _Evidence(column, p_value, 0.0, change, sets.richest(number), describe)


def _strength(evidence: _Evidence) -> tuple[float, float]:
    return evidence.p_value, -abs(evidence.z)


class _Study:
    def __init__(
        self, source: Source, names: tuple[str, ...], samples: list[Longs], shuffle: Shuffle
    ) -> None:
        self.source, self.shuffle, self.rows = source, shuffle, np.concatenate(samples)
        self.names = names
        self.sizes = np.diff(shuffle.bounds)
        self.writer = wording.ColumnWriter(names, self.sizes.tolist())

    def lines(self, columns: list[int]) -> Iterator[Floats]:
        for begin, end in spans(len(columns), max(8, _CELLS_PER_TASK // len(self.rows))):
            yield from self.source.cells(self.rows, np.array(columns[begin:end]))

    def difference(
        self, evidence: _Evidence, cells: Floats, alpha: float, *, drawn: bool
    ) -> ColumnDifference:
        column = self.source.columns[evidence.column]
        found = ColumnDifference(
            column.name,
            evidence.change,
            min(evidence.p_value, 1.0),
            evidence.p_value <= alpha,
            evidence.describe(),
            self.names[evidence.group],
            evidence.category,
            evidence.partner,
        )
        if getattr(column, "aspect", None) == "characters":
            return found
        if drawn and found.significant and not column.labels:
            found = replace(found, histogram=histogram_of(column, cells, self.shuffle.bounds))
        return with_balance(found, column, cells, self.shuffle.bounds, evidence.group, self.writer)

    def categories(self) -> list[_Evidence]:
        found = []
        for j, column in enumerate(self.source.columns):
            if column.labels:
                codes = self.source.cells(self.rows, np.array([j]))[0]
                level = study_levels(codes, len(column.labels), self.shuffle)
                label = (*column.labels[level.code : level.code + 1], None)[0]
                change: Change = "missing" if label is None else "category"
                describe = partial(self.writer.share, label, level.counts, level.group)
                found.append(
                    _Evidence(j, level.p_value, level.z, change, level.group, describe, label)
                )
        return found

    def numbers(self, work: Work) -> tuple[list[_Evidence], list[_Evidence]]:
        """Evidence from the numeric columns one by one, and from pairs of them."""
        columns = np.flatnonzero([not column.labels for column in self.source.columns])
        if not len(columns):
            return [], []

        margins = Margins.blank(len(columns), self.shuffle)

        def study(span: tuple[int, int]) -> None:
            own = slice(*span)
            study_margins(self.source.cells(self.rows, columns[own]), self.shuffle, margins.of(own))

        work.map(study, spans(len(columns), max(8, _CELLS_PER_TASK // len(self.rows))))
        alone = self._margins(columns, margins)
        if not all(own := [not isinstance(self.source.columns[j], Derived) for j in columns]):
            columns, margins = columns[own], margins.of(own)
        reach = min(max(_ALWAYS_PAIRED, len(self.rows)), _NEVER_PAIRED)
        searched = 1 < len(columns) <= reach and self.sizes.min() >= _FEWEST_ROWS_FOR_PAIRS
        return alone, self._pairs(columns, margins) if searched else []

    def _margins(self, columns: Longs, margins: Margins) -> list[_Evidence]:
        weights = np.tile(_SCORE_WEIGHTS, (len(columns), 1))
        weights[:, -1] *= margins.quartiles[..., 3].any(axis=1)
        weights = np.maximum(weights / weights.sum(axis=1, keepdims=True), 1e-9)
        tested = margins.tests.shape[2]
        p_values = (two_sided_p(margins.tests) / weights[..., None]).min(axis=(1, 2)) * tested
        z = np.abs(margins.tests[..., 0])
        sample = z.max(axis=1).argmax(axis=1)
        z = z[np.arange(len(z)), :, sample]
        # A large shift moves the higher scores too, so lower ones have precedence.
        score = np.argmax(z[:, :4] >= 0.55 * z[:, :4].max(axis=1, keepdims=True), axis=1)
        score[z[:, 4] > z[:, :4].max(axis=1)] = 4
        changes: tuple[Change, ...] = ("shift", "spread", "shape", "shape", "missing")
        groups = (sample + self.shuffle.first_tested).tolist()
        found = []
        for j, p_value, largest, k, group, quartiles in zip(
            columns.tolist(),
            p_values.tolist(),
            z.max(axis=1).tolist(),
            score.tolist(),
            groups,
            margins.quartiles,
            strict=True,
        ):
            column = self.source.columns[j]
            describe = partial(self.writer.number, column, changes[k], quartiles, group)
            change: Change = "text" if isinstance(column, Derived) and k < 4 else changes[k]
            found.append(_Evidence(j, p_value, largest, change, group, describe))
        return found

    def _pairs(self, columns: Longs, margins: Margins) -> list[_Evidence]:
        pairs = study_pairs(margins.own_ranks, margins.steps, self.shuffle)
        family = len(columns) * (len(columns) - 1) / 2 * pairs.tests.shape[1] / _PAIR_SHARE
        p_values = (two_sided_p(pairs.tests).min(axis=1) * family).tolist()
        z = np.abs(pairs.tests[..., 0])
        groups = (z.argmax(axis=1) + self.shuffle.first_tested).tolist()
        found = []
        for both, p_value, largest, group, correlations in zip(
            columns[pairs.columns].tolist(),
            p_values,
            z.max(axis=1).tolist(),
            groups,
            pairs.correlations,
            strict=True,
        ):
            for j, other in (both, both[::-1]):
                partner = self.source.columns[other].name
                describe = partial(self.writer.correlation, partner, correlations, group)
                found.append(
                    _Evidence(j, p_value, largest, "correlation", group, describe, None, partner)
                )
        return found


def lone_categories(pooled: Pooled) -> list[LoneCategory]:
    source, names, found = pooled.source, pooled.group_names, []
    if source is None:
        return []
    for j, column in enumerate(source.columns):
        if column.labels and not _marks_presence(column):
            codes = source.cells(np.arange(len(pooled.points)), np.array([j]))[0]
            groups = pooled.group_of_row.astype(np.int64)
            counts = count_levels(codes, groups, len(column.labels), len(names))[:-1]
            totals = counts.sum(axis=1)
            lone = np.flatnonzero(np.count_nonzero(counts, axis=1) == 1)
            found += [
                LoneCategory(
                    column.name, column.labels[k], names[counts[k].argmax()], int(totals[k])
                )
                for k in lone[np.argsort(-totals[lone], stable=True)[:_LISTED_CATEGORIES]]
            ]
    return sorted(found, key=lambda entry: -entry.rows)[:_LISTED_CATEGORIES]


def _marks_presence(column: Column) -> bool:
    return isinstance(column, Derived) and column.aspect == "presence"
