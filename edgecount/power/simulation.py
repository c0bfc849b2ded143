"""Run one chunk of a simulation."""

from dataclasses import asdict

from edgecount.kernels.blas import one_blas_thread
from edgecount.power.chunks import ChunkResult, Plan
from edgecount.power.cost import Method, method_for
from edgecount.power.models.pair import Pair
from edgecount.power.simulate.dataset import DataSet, stream
from edgecount.power.simulate.tally import Tally
from edgecount.power.simulate.threads import work_through
from edgecount.power.spec import Scenario, SimulationSpec, fits
from edgecount.power.theory.limit import limit_of
from edgecount.statistics.options import TestOptions
from edgecount.work import Work

PREDICTED_FROM = 24
"""Beside plain replication, this many data sets per grid point also give a prediction."""


@one_blas_thread()
def run_chunk(spec: SimulationSpec, index: int, work: Work) -> ChunkResult:
    chunk = Plan(spec)[index]
    scenario = spec.points[chunk.point].scenario
    pair = Pair.of(scenario.model)
    outcomes = work_through(
        lambda number, inner: _replicate(spec, pair, chunk.point, number, inner),
        range(chunk.first, chunk.stop),
        spec.seconds_per_replication(scenario),
        work,
    )
    totals = [asdict(sum(column, Tally())) for column in zip(*outcomes, strict=True)]
    return ChunkResult(
        point=chunk.point,
        first=chunk.first,
        tallies=totals[: len(spec.tests)],
        predictions=totals[len(spec.tests) :],
        limits=[None if chunk.first else _limit_power(scenario, test) for test in spec.tests],
    )


def _replicate(
    spec: SimulationSpec, pair: Pair, point: int, number: int, work: Work
) -> list[Tally]:
    """Each test's outcome, and then each test's prediction."""
    scenario, key = spec.points[point].scenario, [spec.seed, point, number]
    n1, n2 = (
        _poisson_sizes(spec, scenario, key) if spec.sizes != "fixed" else (scenario.n1, scenario.n2)
    )
    data = DataSet(pair, n1, n2, spec.tests, key, work)
    methods: list[Method] = [method_for(test, *scenario.shape) for test in spec.tests]
    nothing = [Tally()] * len(spec.tests)
    if spec.method == "conditional":
        return [*map(data.power, spec.tests, methods), *nothing]
    outcomes = [data.power(test, "plain") for test in spec.tests]
    if number >= PREDICTED_FROM:
        return outcomes + nothing
    # The whole graph is at hand, so no rows need sampling.
    methods = ["conditional" if method == "sampled_rows" else method for method in methods]
    return [*outcomes, *map(data.power, spec.tests, methods)]


def _poisson_sizes(spec: SimulationSpec, scenario: Scenario, key: list[int]) -> tuple[int, int]:
    """Sizes that some test cannot take are drawn again."""
    rng = stream(key, 5)
    while True:
        n1, n2 = rng.poisson([scenario.n1, scenario.n2]).tolist()
        if min(n1, n2) >= 2 and all(fits(t, n1, n2, scenario.model.dimension) for t in spec.tests):
            return n1, n2


def _limit_power(scenario: Scenario, test: TestOptions) -> float | None:
    """The tests condition on the sizes, so the fixed-size limit holds for Poisson sizes too."""
    if not test.graph_kind.directed or test.chosen_statistic not in ("directed", "original"):
        return None
    limit = limit_of(scenario, test)
    theory = limit.directed if test.chosen_statistic == "directed" else limit.symmetrised
    return None if theory is None else theory.fixed.two_term_power
