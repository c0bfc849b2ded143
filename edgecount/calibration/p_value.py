"""The p-value of a procedure: by a known law, by a formula, or by relabelling."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import Literal

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices
from edgecount.base.errors import InvalidInput
from edgecount.calibration.bit_lanes import BIT_LANES
from edgecount.calibration.counting import least_p
from edgecount.calibration.options import CalibrationOptions
from edgecount.calibration.procedure import TIE, Labellings, Procedure, count_as_extreme
from edgecount.calibration.relabelling import Relabellings, measure_labellings
from edgecount.design.rows.units import Units
from edgecount.work import Work

_ENOUGH_EXTREMES = 20
"""So many give a p-value the precision that it has at alpha after all the relabellings."""
_CERTAIN = 1e-3
"""A bound below this share of alpha ends the relabelling. That is the most it adds to the level."""


@dataclass(frozen=True)
class Decision:
    p_value: float
    calibration: Literal["asymptotic", "permutation", "exact"]
    procedure: Procedure
    labellings: Labellings
    least_p: float
    """The smallest p-value that any labelling could have had."""
    permutations: int | None = None


def calibrate(
    procedure: Procedure,
    group_of_row: Indices,
    options: CalibrationOptions,
    work: Work,
    units: Units | None = None,
) -> Decision:
    simple = units is None and group_of_row.max() == 1
    if not simple and options.calibration == "asymptotic":
        raise InvalidInput(
            "calibration 'asymptotic' needs two groups of independent rows; use 'auto' or "
            "'permutation' with clusters, blocks, strata or more groups"
        )
    if simple and (decision := _without_relabelling(procedure, group_of_row == 0, options)):
        return decision
    seed = options.seed + int(procedure.salt, 16)
    draws = Relabellings(group_of_row, procedure.order, units, options.relabellings, seed)
    stages, enough = [draws.total], draws.total
    if options.stops_when_settled(len(group_of_row)):
        enough = min(math.ceil((options.convincing + 1) / BIT_LANES) * BIT_LANES, draws.total)
        stages = draws.stages(enough)
    # Valid at every level: above the floor nothing changes, and below it only the bound counts.
    bound = cache(lambda: procedure.bound(group_of_row) if units is None else 1.0)
    sums = np.empty(0)
    for begin, end in pairwise([0, *stages]):
        part = work.part(begin / draws.total, end / draws.total)
        spare = max(work.threads // math.ceil((end - begin) / BIT_LANES), 1)
        more = draws.measure(partial(procedure.measure_on, spare), part, begin, end)
        sums = np.concatenate([sums, more], axis=-1) if begin else more
        labellings = Labellings(sums, np.full(end, 1 / end), units is not None)
        if draws.exhaustive:
            return _exactly(procedure, labellings, draws.least_p, draws.total)
        p_value = labellings.p_value(procedure.evidence(labellings))
        if end > enough:  # count the outcomes that would have stopped there as more extreme
            p_value = min(p_value + (1 - enough / end) ** (p_value * end) / enough, 1.0)
        elif p_value <= 1 / end and (end == enough or bound() <= _CERTAIN * options.alpha):
            p_value = min(p_value, bound())
            break
        if _is_far_above(p_value, end, options.alpha):
            break
    least = min(max(draws.least_p, 1 / enough), p_value)
    return Decision(p_value, "permutation", procedure, labellings, least, end - 1)


def _is_far_above(p_value: float, labellings: int, alpha: float) -> bool:
    """Stopping only at a large p-value keeps it valid at every level (Besag and Clifford)."""
    expected = alpha * labellings
    return p_value * labellings > max(expected + 4 * math.sqrt(expected), _ENOUGH_EXTREMES)


def _exactly(
    procedure: Procedure, labellings: Labellings, by_sizes: float, permutations: int | None = None
) -> Decision:
    """With the whole null law at hand. If all rows are equal, only their number limits p."""
    evidence = procedure.evidence(labellings)
    least = labellings.p_value(evidence, evidence.max()) if np.ptp(evidence) > TIE else by_sizes
    return Decision(
        labellings.p_value(evidence), "exact", procedure, labellings, least, permutations
    )


def _without_relabelling(
    procedure: Procedure, is_x: Flags, options: CalibrationOptions
) -> Decision | None:
    """The decision by a known law, if the options call for one and the procedure has it."""
    n1 = int(np.count_nonzero(is_x[procedure.order]))
    free = options.calibration == "auto" and options.permutations is None
    law = procedure.exact_law(n1) if free else None
    by_formula = options.calibration == "asymptotic" or (
        free and law is None and procedure.prefers_formula(n1, options.alpha, options.relabellings)
    )
    if law is None and not by_formula:
        return None
    observed = measure_labellings(procedure.measure, is_x[None], procedure.order)
    by_sizes = least_p(np.array([[n1, len(procedure.order) - n1]]))
    if law is None:
        labellings = Labellings(observed)
        p_value = float(procedure.formula_p(is_x[None], labellings)[0])
        return Decision(p_value, "asymptotic", procedure, labellings, min(by_sizes, p_value))
    sums, chances = law
    labellings = Labellings(np.concatenate([observed, sums[None]], axis=-1), np.append(0, chances))
    return _exactly(procedure, labellings, by_sizes)


def calibrate_many(
    procedure: Procedure, is_x: Flags, options: CalibrationOptions, work: Work
) -> Floats:
    """The p-value of many labellings of the same rows, one per row of `is_x`, all with one n1.

    They share one set of null relabellings. Each p-value has the law that `calibrate` gives it.
    """
    if options.stops_when_settled(is_x.shape[1]):  # the others may need all the relabellings
        whole = {"permutations": options.relabellings}
        by_law = _without_relabelling(procedure, is_x[0], options)
        options = options if by_law else options.model_copy(update=whole)
    decisions = (calibrate(procedure, (~row).astype(np.int32), options, work) for row in is_x)
    first = next(decisions)
    null = first.labellings
    if len(procedure.order) < is_x.shape[1] or (null.chances is not None and not null.chances[0]):
        return np.array([first.p_value, *(decision.p_value for decision in decisions)])
    sums = measure_labellings(procedure.measure, is_x, procedure.order)
    if null.chances is None:
        return procedure.formula_p(is_x, Labellings(sums))
    size = len(null.chances)
    evidence = procedure.evidence(replace(null, sums=np.concatenate([null.sums, sums], axis=-1)))
    if first.calibration == "exact":
        return count_as_extreme(evidence[:size], evidence[size:]) / size
    return (1 + count_as_extreme(evidence[1:size], evidence[size:])) / size
