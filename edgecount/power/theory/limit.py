"""The theory for one model and test, with a sentence for each part that does not apply."""

import math
from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats
from edgecount.points.scaling import scale_columns
from edgecount.power.models.pair import Pair
from edgecount.power.results import GraphConstants, Limit, SamplingLimit, StatisticLimit
from edgecount.power.spec import Scenario
from edgecount.power.theory.constants import LARGEST_INTEGRATED_K, knn_constants, tree_constants
from edgecount.power.theory.counts import CountLaw, out_degree
from edgecount.power.theory.local import Curvature, curvature, information
from edgecount.power.theory.overlap import Overlap, integration_rows
from edgecount.power.theory.thresholds import CRITICAL_DIMENSION, Drift, exponents
from edgecount.statistics.options import TestOptions

_MOST_TREES = 20


@dataclass(frozen=True)
class _Local:
    information: float
    curvature: Curvature | None


def limit_of(scenario: Scenario, test: TestOptions) -> Limit:
    pair, dimension = Pair.of(scenario.model), scenario.model.dimension
    overlap = Overlap.of(pair, scenario.n1 / (scenario.n1 + scenario.n2), dimension)
    notes: list[str] = []
    graph = _constants(scenario, test, notes)
    local = None if graph is None else _local(pair, scenario, test, notes)
    directed = symmetrised = None
    if graph is not None:
        symmetrised = _statistic(scenario, test, graph, overlap, local, directed=False)
        if graph.kind == "knn":
            directed = _statistic(scenario, test, graph, overlap, local, directed=True)
        notes += _remarks(scenario, test, directed, symmetrised)
    chosen = {"directed": directed, "original": symmetrised}.get(test.chosen_statistic)
    curved = None if local is None else local.curvature
    beta, gamma = exponents(dimension) if directed else (None, None)
    return Limit(
        henze_penrose=1 - 2 * overlap.p * (1 - overlap.p) * (1 - overlap.separation),
        separation=overlap.separation,
        graph=graph,
        information=None if local is None else local.information,
        curvature=None if curved is None else curved.interior,
        boundary=None if curved is None else curved.boundary,
        beta=beta,
        gamma=gamma,
        direction=None if chosen is None else chosen.direction,
        directed=directed,
        symmetrised=symmetrised,
        notes=notes,
    )


def _constants(scenario: Scenario, test: TestOptions, notes: list[str]) -> GraphConstants | None:
    rows = scenario.n1 + scenario.n2
    k = min(test.graph.k_for(rows), rows - 1)
    if test.metric != "euclidean":
        notes.append("The limits of the edge counts are known for Euclidean distance only.")
    elif test.graph_kind.name == "knn":
        if k > LARGEST_INTEGRATED_K:
            notes.append(f"V and M are scaled in proportion from K = {LARGEST_INTEGRATED_K}.")
        return knn_constants(scenario.model.dimension, k)
    elif test.graph_kind.name == "mst" and k <= _MOST_TREES:
        return tree_constants(scenario.model.dimension, k)
    else:
        notes.append(
            f"The graph constants are known for K-NN graphs and up to {_MOST_TREES} spanning trees "
            "only, so the limits of the edge counts are null."
        )
    return None


def _local(pair: Pair, scenario: Scenario, test: TestOptions, notes: list[str]) -> _Local | None:
    if test.graph_kind.name != "knn":
        notes.append(
            "Statistic directed and Theorem 4.2 (a, b, exponents, regimes) need a K-NN graph. On "
            "trees, tau2 assumes that Theorem 3.3 holds, which is proved for K-NN only."
        )
    elif test.scale == "rank":
        notes.append(
            "Ranks change the family, so a, b and the regimes are null; use another scale."
        )
    elif scenario.model.meaning == "weights" and np.any((pair.theta1 == 0) & (pair.theta2 > 0)):
        notes.append("A zero weight is at the edge of the family, where Theorem 4.2 does not hold.")
    else:
        dimension = scenario.model.dimension
        curved = curvature(pair, _unit(pair, scenario, test))
        if curved is None:
            notes.append(
                "J diverges in dimension 1 or 2 without truncation, so a and the direction are "
                "null. The first-order term is negligible there."
            )
        elif curved.standard_error > 0:
            notes.append(
                "The information and J are Monte Carlo integrals. J with its boundary term has "
                f"standard error {curved.standard_error:.2g}, and counts as 0 within four of these."
            )
        return _Local(information(pair, dimension), curved)
    return None


def _unit(pair: Pair, scenario: Scenario, test: TestOptions) -> Floats:
    """Each column's scale under theta1, up to a common factor, which changes nothing."""
    model, dimension = scenario.model, scenario.model.dimension
    lists = (model.components, model.covariance1, model.truncation and model.truncation.centre[1:])
    if test.scale == "none" or (np.ptp(model.theta1) == 0 and not any(lists)):
        return np.ones(dimension)
    points = pair.family.sample(pair.theta1, integration_rows(dimension), np.random.default_rng(3))
    unit: Floats = points.std(axis=0) / scale_columns(points, test.scale).std(axis=0)
    return unit


def _statistic(
    scenario: Scenario,
    test: TestOptions,
    graph: GraphConstants,
    overlap: Overlap,
    local: _Local | None,
    *,
    directed: bool,
) -> StatisticLimit:
    law = CountLaw.of(graph, overlap, directed=directed)
    null = CountLaw.null(graph, overlap.p, directed=directed)
    limits, drift = [], None
    for fixed in (False, True):
        variances = law.sigma2(fixed=fixed), null.sigma2(fixed=fixed)
        if local is None:
            limits.append(SamplingLimit(*variances, None, None, None, None))
            continue
        drift = _drift(scenario, test, graph, local, math.sqrt(variances[1]), directed=directed)
        regimes = drift.regimes() if drift.b > 0 else None
        limits.append(SamplingLimit(*variances, drift.a, drift.b, drift.two_term_power, regimes))
    direction = None if drift is None else drift.direction
    exponent = drift.threshold_exponent if drift and drift.b > 0 else None
    return StatisticLimit(law.mean, null.mean, law.kappa2, law.tau2, direction, exponent, *limits)


def _drift(
    scenario: Scenario,
    test: TestOptions,
    graph: GraphConstants,
    local: _Local,
    sigma: float,
    *,
    directed: bool,
) -> Drift:
    rows, dimension = scenario.n1 + scenario.n2, scenario.model.dimension
    r = 2 * scenario.n1 * scenario.n2 / rows**2
    a = None
    if local.curvature is not None and graph.c_k2 is not None:
        share = (scenario.n1 if directed else scenario.n1 - scenario.n2) / rows
        # Adding zero turns -0.0 into 0.0.
        a = -r * share * graph.c_k2 * local.curvature.total / (4 * dimension * sigma) + 0.0
    b = r**2 * out_degree(graph, directed=directed) * local.information / (4 * sigma)
    return Drift(a, b, dimension, rows, test.alpha)


def _remarks(
    scenario: Scenario,
    test: TestOptions,
    directed: StatisticLimit | None,
    symmetrised: StatisticLimit,
) -> list[str]:
    remarks = []
    if test.chosen_statistic not in ("directed", "original"):
        remarks.append(
            f"The theory covers statistics directed and original, not {test.chosen_statistic}. "
            "Their limits are given for comparison, and the overall direction is null."
        )
    if directed is None:
        return remarks
    if directed.fixed.b == 0:
        remarks.append("The two distributions are the same, so there is no direction to follow.")
    elif symmetrised.direction == "degenerate" and scenario.model.dimension > CRITICAL_DIMENSION:
        remarks.append(
            "Theorem 4.2 leaves degenerate directions open. Their regimes assume that the "
            "first-order term is exactly 0, as it is by symmetry for a normal shift."
        )
    if scenario.model.truncation is None:
        remarks.append("The theorems assume a bounded support; simulation agrees without one.")
    return remarks
