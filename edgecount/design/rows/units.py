"""Which rows are relabelled together, and with which others they may trade labels."""

from dataclasses import dataclass, replace

import numpy as np

from edgecount.base.arrays import Flags, Indices, Longs
from edgecount.design.summary import Dependence


@dataclass(frozen=True)
class Units:
    unit_of_row: Indices
    """Numbered from 0. All rows of a unit are in one sample."""
    stratum_of_unit: Indices
    """Units trade labels only within a stratum. A cluster that is in several samples is one."""
    paired: bool = False
    """True if most rows are in such clusters."""

    @property
    def stratified(self) -> bool:
        return bool(self.stratum_of_unit.any())

    def sizes(self, group_of_row: Indices) -> Longs:
        """Units by stratum and sample."""
        group_of_unit = np.zeros(len(self.stratum_of_unit), np.int64)
        group_of_unit[self.unit_of_row] = group_of_row
        strata, groups = int(self.stratum_of_unit.max()) + 1, int(group_of_row.max()) + 1
        cells = self.stratum_of_unit * np.int64(groups) + group_of_unit
        return np.bincount(cells, minlength=strata * groups).reshape(strata, groups)


@dataclass(frozen=True)
class Grouping:
    cluster_of_row: Longs | None = None
    """A subject or a block, numbered from 0."""
    stratum_of_row: Longs | None = None
    dependence: Dependence | None = None
    kept: Longs | None = None
    """The rows that take part, if not all do."""

    @property
    def has_pairs_for_strata(self) -> bool:
        strata = self.stratum_of_row
        return strata is not None and bool(np.mean(np.bincount(strata)[strata] <= 2) > 0.5)

    def take(self, rows: Longs) -> "Grouping":
        clusters, strata = (
            None if codes is None else codes[rows]
            for codes in (self.cluster_of_row, self.stratum_of_row)
        )
        return replace(self, cluster_of_row=clusters, stratum_of_row=strata, kept=None)

    def units(self, group_of_row: Indices) -> Units | None:
        """A unit is a cluster's rows in one sample. None if single rows trade labels freely."""
        if self.cluster_of_row is None and self.stratum_of_row is None:
            return None
        rows, groups = len(group_of_row), int(group_of_row.max()) + 1
        clusters = np.arange(rows) if self.cluster_of_row is None else self.cluster_of_row
        strata = np.zeros(rows, np.int64)
        if self.stratum_of_row is not None:
            clusters, strata = _within_strata(clusters, self.stratum_of_row, group_of_row)
        keys, first_row, unit_of_row = np.unique(clusters * groups + group_of_row, True, True)
        owner = keys // groups
        in_several = np.bincount(owner)[owner] > 1
        of_unit = renumbered(np.where(in_several, strata.max() + 1 + owner, strata[first_row]))
        if len(keys) == rows and not of_unit.any():
            return None
        paired = bool(in_several[unit_of_row].mean() > 0.5)
        return Units(unit_of_row.astype(np.int32), of_unit.astype(np.int32), paired)


def renumbered(keys: np.ndarray) -> Longs:
    return np.unique(keys, return_inverse=True)[1]


def combined(first: Longs, second: Longs) -> Longs:
    """One code for each pair of codes."""
    return renumbered((first + 1) * (second.max() + 2) + second)


def alone_if_missing(codes: Longs) -> Longs:
    """A row with no subject is a subject of its own."""
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def in_one_sample(codes: Longs, group_of_row: Indices) -> Flags:
    """For each row, whether all the rows with its code are in its own sample."""
    cells = combined(codes, group_of_row.astype(np.int64))
    return np.asarray(np.bincount(cells)[cells] == np.bincount(codes)[codes])


def _within_strata(clusters: Longs, strata: Longs, group_of_row: Indices) -> tuple[Longs, Longs]:
    """Ids restart in each stratum, unless each stays in one sample wherever it occurs.

    Then it is one subject, and trades labels with those that are in the same strata.
    """
    parts = combined(clusters, strata)
    if (
        parts.max() + 1 == len(np.unique(clusters))
        or not in_one_sample(clusters, group_of_row).all()
    ):
        return parts, strata
    first_row = np.unique(parts, return_index=True)[1]
    marks = np.random.default_rng(0).integers(2**40, size=strata.max() + 1)
    signatures = np.zeros(clusters.max() + 1, np.int64)
    np.add.at(signatures, clusters[first_row], marks[strata[first_row]])
    return clusters, renumbered(signatures[clusters])
