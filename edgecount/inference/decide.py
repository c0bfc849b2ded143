"""Choose the procedure and its calibration, and compute the p-value."""

from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from edgecount.arrays import Flags, Floats, Indices
from edgecount.errors import InvalidInput
from edgecount.graph_source import GraphSource
from edgecount.inference.adaptive import AdaptiveTest
from edgecount.inference.classical import ClassicalTest
from edgecount.inference.depth import DepthTest
from edgecount.inference.edge_test import EdgeTest
from edgecount.inference.exact_laws import CrossMatchTest, RunsTest
from edgecount.inference.parametric import Hotelling, ScaleLikelihoodRatio
from edgecount.inference.procedure import Labellings, Procedure, count_as_extreme
from edgecount.inference.relabelling import Relabellings, measure_labellings
from edgecount.inference.univariate import KolmogorovSmirnov, MannWhitney
from edgecount.options import EdgeStatistic, TestOptions
from edgecount.samples.pooled import Units
from edgecount.work import Work

_CLASSICAL: dict[str, type[ClassicalTest]] = {
    "hotelling": Hotelling,
    "likelihood_ratio": ScaleLikelihoodRatio,
    "depth_mahalanobis": DepthTest,
    "depth_spatial": DepthTest,
    "kolmogorov_smirnov": KolmogorovSmirnov,
    "mann_whitney": MannWhitney,
}
_WITH_EXACT_LAW: dict[str, type[EdgeTest]] = {"matching": CrossMatchTest, "path": RunsTest}


@dataclass(frozen=True)
class Decision:
    p_value: float
    calibration: Literal["asymptotic", "permutation", "exact"]
    procedure: Procedure
    labellings: Labellings
    permutations: int | None = None
    possible: float = np.inf
    """How many distinct labellings there are, where that is few."""


def procedure_for(source: GraphSource, options: TestOptions, work: Work) -> Procedure:
    name = options.chosen_statistic
    if name == "adaptive":
        return AdaptiveTest(source, options, work)
    if name in _CLASSICAL:
        return _CLASSICAL[name](source.points, name, work)
    graph = source.graph(options)
    test = _WITH_EXACT_LAW.get(options.kind, EdgeTest) if len(graph.counts) > 1 else EdgeTest
    return test(graph, options.kind, cast(EdgeStatistic, name), work)


def decide(
    source: GraphSource,
    group_of_row: Indices,
    options: TestOptions,
    work: Work,
    units: Units | None = None,
) -> Decision:
    """Test whether the groups differ. Rows of a unit are relabelled together."""
    n1 = int(np.count_nonzero(group_of_row == 0))
    columns = None if source.distance == "given" else source.points.shape[1]
    options.check_size(n1, len(group_of_row) - n1, columns)
    procedure = procedure_for(source, options, work.part(0, 0))
    return calibrate(procedure, group_of_row, options, work, units)


def calibrate(
    procedure: Procedure,
    group_of_row: Indices,
    options: TestOptions,
    work: Work,
    units: Units | None = None,
) -> Decision:
    simple = units is None and group_of_row.max() == 1
    if not simple and options.calibration == "asymptotic":
        raise InvalidInput(
            "calibration 'asymptotic' needs two groups of independent rows; use 'auto' or "
            "'permutation' with clusters, blocks or more groups"
        )
    if simple and (decision := _without_relabelling(procedure, group_of_row == 0, options)):
        return decision
    seed = options.seed + int(procedure.salt, 16)
    draws = Relabellings(group_of_row, procedure.order, units, options.relabellings, seed)
    chances = np.full(draws.total, 1 / draws.total)
    labellings = Labellings(draws.measure(procedure.measure, work), chances, units is not None)
    p_value = labellings.p_value(procedure.evidence(labellings))
    if draws.exhaustive:
        return Decision(p_value, "exact", procedure, labellings, draws.total, draws.possible)
    return Decision(p_value, "permutation", procedure, labellings, draws.total - 1, draws.possible)


def _without_relabelling(
    procedure: Procedure, is_x: Flags, options: TestOptions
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
    if law is None:
        labellings = Labellings(observed)
        p_value = float(procedure.formula_p(is_x[None], labellings)[0])
        return Decision(p_value, "asymptotic", procedure, labellings)
    sums, chances = law
    labellings = Labellings(np.concatenate([observed, sums[None]], axis=-1), np.append(0, chances))
    p_value = labellings.p_value(procedure.evidence(labellings))
    return Decision(p_value, "exact", procedure, labellings)


def p_values(source: GraphSource, is_x: Flags, options: TestOptions, work: Work) -> Floats:
    """The p-value of many labellings of the same rows, one per row of `is_x`, all with one n1.

    They share one set of null relabellings. Each p-value has the law that `decide` gives it.
    """
    procedure = procedure_for(source, options, work)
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
