"""A simulation as short independent chunks, and the result that finished chunks add up to.

Each replication's seed depends on its grid point and its number alone, so the numbers do not depend
on who runs which chunk, or in what order.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from edgecount.power.assumptions import simulation_assumes
from edgecount.power.cost import method_for
from edgecount.power.names import name_tests
from edgecount.power.results import SimulationCell, SimulationResult
from edgecount.power.simulate.tally import Tally
from edgecount.power.spec import SimulationSpec

CHUNK_SECONDS = 1.0


@dataclass(frozen=True)
class Chunk:
    point: int
    first: int
    stop: int
    """It runs the replications in range(first, stop) at this grid point."""
    seconds: float
    """The estimated cost, for weighting progress."""


class ChunkResult(TypedDict):
    """Plain JSON. Each list has one entry per test."""

    point: int
    first: int
    tallies: list[dict[str, Any]]
    predictions: list[dict[str, Any]]
    limits: list[float | None]


class PlannedSimulation(SimulationSpec):
    """An accepted simulation. Its chunks stay as they are when costs or limits change."""

    plan: list[int] | None = None
    """The number of chunks at each grid point. Version 0.1.0 did not store it."""

    def _measure_grid(self) -> None:
        """It was measured when it was accepted."""


class Plan:
    """The chunks in rounds over the grid, so that partial results soon cover all of it."""

    def __init__(self, spec: SimulationSpec, counts: list[int] | None = None) -> None:
        self._spec = spec
        stored = spec.plan if isinstance(spec, PlannedSimulation) else None
        self.counts = counts or stored or list(map(self._count, range(len(spec.points))))

    def _count(self, point: int) -> int:
        replications = self._spec.replications
        return min(math.ceil(replications * self._cost(point) / CHUNK_SECONDS), replications)

    def _cost(self, point: int) -> float:
        return self._spec.seconds_per_replication(self._spec.points[point].scenario)

    def __len__(self) -> int:
        return sum(self.counts)

    def __getitem__(self, index: int) -> Chunk:
        if not 0 <= index < len(self):
            raise IndexError(index)
        # Skip whole stretches of rounds in which the same points are still running.
        rounds = 0
        for end in sorted(set(self.counts)):
            running = [point for point, count in enumerate(self.counts) if count >= end]
            if index < (end - rounds) * len(running):
                break
            index -= (end - rounds) * len(running)
            rounds = end
        turn, place = divmod(index, len(running))
        return self._chunk(running[place], rounds + turn)

    def _chunk(self, point: int, turn: int) -> Chunk:
        first, stop = (self._spec.replications * t // self.counts[point] for t in (turn, turn + 1))
        return Chunk(point, first, stop, (stop - first) * self._cost(point))


def recover_plan(
    spec: SimulationSpec, chunks: int, finished: Mapping[int, ChunkResult]
) -> Plan | None:
    """A plan of so many chunks that agrees with those finished, by their places, if one is seen."""

    def agrees(chunk: Chunk, done: ChunkResult) -> bool:
        stop = done["first"] + done["tallies"][0]["draws"]
        return (chunk.point, chunk.first, chunk.stop) == (done["point"], done["first"], stop)

    for plan in (Plan(spec, [1] * len(spec.points)), Plan(spec)):
        if len(plan) == chunks and all(agrees(plan[at], done) for at, done in finished.items()):
            return plan
    return None


def summarise(spec: SimulationSpec, finished: Iterable[ChunkResult]) -> SimulationResult:
    """The result so far, from any of the chunks in any order."""
    by_point = defaultdict(list)
    for chunk in sorted(finished, key=lambda chunk: (chunk["point"], chunk["first"])):
        by_point[chunk["point"]].append(chunk)
    names = name_tests(spec.tests)
    cells = [
        _cell(spec, chunks, test_index, name)
        for chunks in by_point.values()
        for test_index, name in enumerate(names)
    ]
    wanted = spec.replications * len(spec.points) * len(spec.tests)
    complete = sum(cell.replications for cell in cells) == wanted
    return SimulationResult(
        cells, spec.method, spec.sizes, spec.seed, complete, simulation_assumes(spec)
    )


def _cell(spec: SimulationSpec, chunks: list[ChunkResult], index: int, name: str) -> SimulationCell:
    point, test = spec.points[chunks[0]["point"]], spec.tests[index]
    scenario = point.scenario
    tally = sum((Tally(**chunk["tallies"][index]) for chunk in chunks), Tally())
    prediction = sum((Tally(**chunk["predictions"][index]) for chunk in chunks), Tally())
    return SimulationCell(
        power=tally.power,
        power_interval=tally.estimate().interval,
        test=name,
        test_index=index,
        point_index=chunks[0]["point"],
        n1=scenario.n1,
        n2=scenario.n2,
        dimension=scenario.model.dimension,
        effect=point.effect,
        h=point.h,
        b=point.b,
        theta2=scenario.model.theta2 or scenario.model.theta1,
        alpha=test.alpha,
        method="plain" if spec.method == "plain" else method_for(test, *scenario.shape),
        replications=tally.draws,
        predicted_power=prediction.power if prediction.draws else None,
        limit_power=chunks[0]["limits"][index],
    )
