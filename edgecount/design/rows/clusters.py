"""A trial in which the rows of each subject change sample together."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from edgecount.base.arrays import Longs
from edgecount.design.gather import Gathered
from edgecount.design.readings import Trial
from edgecount.design.rows.units import Grouping, alone_if_missing, combined, in_one_sample
from edgecount.design.summary import Dependence


def without(trial: Trial, columns: Collection[int]) -> Trial:
    return replace(trial, columns=tuple(j for j in trial.columns if j not in columns))


def in_clusters(
    rows: Gathered, plain: Trial, name: str | None, codes: Longs, *, declared: bool = False
) -> Trial:
    clusters = alone_if_missing(codes)
    grouping = Grouping(clusters, plain.grouping.stratum_of_row)
    units = grouping.units(rows.group_of_row)
    if units is None:
        return plain
    paired = not in_one_sample(_as_relabelled(grouping), rows.group_of_row).all()
    dependence = Dependence("clusters", name, None, len(units.stratum_of_unit), declared, 0, paired)
    return replace(plain, grouping=replace(grouping, dependence=dependence))


def _as_relabelled(grouping: Grouping) -> Longs:
    clusters, strata = grouping.cluster_of_row, grouping.stratum_of_row
    assert clusters is not None
    return clusters if strata is None else combined(clusters, strata)


def stranded_rows(rows: Gathered, grouping: Grouping) -> int:
    """Rows that relabelling hardly moves, since nearly all of their stratum has one label."""
    units = grouping.units(rows.group_of_row)
    if units is None or not units.stratified:
        return 0
    sizes = units.sizes(rows.group_of_row)
    lopsided = sizes.max(axis=1) > 0.9 * sizes.sum(axis=1)
    return int(np.count_nonzero(lopsided[units.stratum_of_unit[units.unit_of_row]]))
