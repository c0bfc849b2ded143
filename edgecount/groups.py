"""After an overall test of several groups: which pairs of them differ."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edgecount.arrays import Floats, Longs
from edgecount.errors import InvalidInput
from edgecount.options import TestOptions
from edgecount.results import Comparison, TestResult
from edgecount.samples.pooled import Pooled, Units
from edgecount.work import Work


def pair_options(options: TestOptions, groups: int) -> TestOptions:
    """The options of one comparison, with enough relabellings for the corrected level."""
    pairs = math.comb(groups, 2)
    values = options.model_dump(include=set(TestOptions.model_fields))
    try:
        return TestOptions.parse({**values, "alpha": options.alpha / pairs})
    except InvalidInput as error:
        raise InvalidInput(f"{groups} groups share alpha among {pairs} pairs: {error}") from None


def compare_pairs(
    pooled: Pooled,
    overall_p: float,
    alpha: float,
    test: Callable[[Pooled, Work], TestResult],
    work: Work,
) -> list[Comparison]:
    names = pooled.group_names
    pairs = list(itertools.combinations(range(len(names)), 2))
    results = [
        test(_two_groups(pooled, *pair), work.part(done / len(pairs), (done + 1) / len(pairs)))
        for done, pair in enumerate(pairs)
    ]
    adjusted = np.maximum(holm(np.array([result.p_value for result in results])), overall_p)
    return [
        Comparison(names[x], names[y], result.p_value, float(p), bool(p <= alpha), result.effect)
        for (x, y), result, p in zip(pairs, results, adjusted, strict=True)
    ]


def holm(p_values: Floats) -> Floats:
    """Step-down adjustment: rejecting those below alpha holds the family-wise error at alpha."""
    ascending = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    stepped = p_values[ascending] * np.arange(len(p_values), 0, -1)
    adjusted[ascending] = np.minimum(np.maximum.accumulate(stepped), 1)
    return adjusted


def _two_groups(pooled: Pooled, x: int, y: int) -> Pooled:
    pair = take_rows(pooled, np.flatnonzero(np.isin(pooled.group_of_row, (x, y))))
    return replace(
        pair,
        group_of_row=(pair.group_of_row == y).astype(np.int32),
        group_names=(pooled.group_names[x], pooled.group_names[y]),
    )


def take_rows(pooled: Pooled, rows: Longs) -> Pooled:
    """What a test needs of these rows, in this order."""
    units = pooled.units
    if units is not None:
        kept, unit_of_row = np.unique(units.unit_of_row[rows], return_inverse=True)
        strata = units.stratum_of_unit[kept]
        # A subject that is left in one group only joins the unpaired ones.
        paired = np.where(np.bincount(strata)[strata] > 1, strata + 1, 0)
        strata = np.unique(paired, return_inverse=True)[1].astype(np.int32)
        units = Units(unit_of_row.astype(np.int32), strata, units.declared)
    given = pooled.distance == "given"
    return replace(
        pooled,
        points=pooled.points[np.ix_(rows, rows)] if given else pooled.points[rows],
        group_of_row=pooled.group_of_row[rows],
        units=units,
        source=None,
    )
