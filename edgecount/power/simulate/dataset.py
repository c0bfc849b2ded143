"""One simulated data set, and what each method learns from it about a test's power."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.random import Generator

from edgecount.base.arrays import Flags, Floats
from edgecount.graphs.source import GraphSource
from edgecount.points.options import Metric, Scale, applied_scale, distance_of
from edgecount.points.scaling import scale_columns
from edgecount.power.cost import Method, labellings_per_draw
from edgecount.power.models.pair import Pair
from edgecount.power.simulate.conditional import NODES, ScoreLaw
from edgecount.power.simulate.labels import redraw_labels, x_chances
from edgecount.power.simulate.sampled_rows import SampledGraph
from edgecount.power.simulate.tally import Tally
from edgecount.statistics.decide import decide, p_values
from edgecount.statistics.ground import Ground
from edgecount.statistics.options import TestOptions
from edgecount.work import Work

Geometry = tuple[Metric, Scale]


class DataSet:
    """Its tests share the points, the neighbour search and the redrawn labels."""

    def __init__(
        self, pair: Pair, n1: int, n2: int, tests: Sequence[TestOptions], key: list[int], work: Work
    ) -> None:
        """`key` seeds everything, with one stream per purpose: adding a test changes no other."""
        self._pair, self._n1, self._tests, self._key, self._work = pair, n1, tests, key, work
        self._points = pair.sample(n1, n2, self._stream(0))
        self._sources: dict[Geometry, GraphSource] = {}
        self._sampled: dict[Geometry, SampledGraph] = {}

    def power(self, test: TestOptions, method: Method) -> Tally:
        if method == "sampled_rows":
            power, allowance = self._sampled_graph(test).power(test, self._stream(1))
            return Tally.of(power, NODES, allowance)
        source = self._searched_source(test)
        if (
            method == "conditional"
            and len((graph := source.graph(test.graph)).counts) == self._rows
        ):
            law, permuted = ScoreLaw.of(graph, self._pi, self._n1), test.relabels
            power = law.power(test, self._stream(1), permuted=permuted)
            return Tally.of(power, NODES, law.allowance(power, permuted=permuted))
        seeded = test.model_copy(update={"seed": int(self._stream(2).integers(2**53))})
        if method == "plain":
            groups = (np.arange(self._rows) >= self._n1).astype(np.int32)
            rejected = (
                decide(Ground.of(source, groups), groups, seeded, self._work).p_value <= test.alpha
            )
            return Tally.of(float(rejected), 1)
        rejections = p_values(source, self._labels, seeded, self._work) <= test.alpha
        return Tally.of(float(rejections.mean()), len(rejections))

    @property
    def _rows(self) -> int:
        return len(self._points)

    @cached_property
    def _log_ratio(self) -> Floats:
        return self._pair.log_ratio(self._points)

    @cached_property
    def _pi(self) -> Floats:
        return x_chances(self._log_ratio, self._n1)

    @cached_property
    def _labels(self) -> Flags:
        count = labellings_per_draw(self._rows)
        return redraw_labels(self._log_ratio, self._n1, count, self._stream(3))

    def _stream(self, purpose: int) -> Generator:
        return stream(self._key, purpose)

    def _source(self, test: TestOptions) -> GraphSource:
        if (geometry := _geometry(test)) not in self._sources:
            points = scale_columns(self._points, geometry[1])
            self._sources[geometry] = GraphSource(points, distance_of(test.metric), self._work)
        return self._sources[geometry]

    def _searched_source(self, test: TestOptions) -> GraphSource:
        source = self._source(test)
        if _searches(test):
            source.neighbours(self._largest_k(test), test.graph.engine)
        return source

    def _sampled_graph(self, test: TestOptions) -> SampledGraph:
        if (geometry := _geometry(test)) not in self._sampled:
            k = max(other.graph.k_for(self._rows) for other in self._peers(test))
            self._sampled[geometry] = SampledGraph.of(
                self._source(test), self._log_ratio, self._n1, k, self._stream(4), self._work
            )
        return self._sampled[geometry]

    def _peers(self, test: TestOptions) -> list[TestOptions]:
        """The tests that need neighbours in the same geometry."""
        return [one for one in self._tests if _searches(one) and _geometry(one) == _geometry(test)]

    def _largest_k(self, test: TestOptions) -> int:
        peers = (one for one in self._peers(test) if one.graph.engine == test.graph.engine)
        return max(one.graph.k_for(self._rows) for one in peers)


def stream(key: list[int], purpose: int) -> Generator:
    return np.random.default_rng(np.random.SeedSequence(key[0], spawn_key=(*key[1:], purpose)))


def _geometry(test: TestOptions) -> Geometry:
    return test.metric, applied_scale(test.metric, test.scale)


def _searches(test: TestOptions) -> bool:
    return test.statistic_kind.uses_graph and test.graph_kind.directed
