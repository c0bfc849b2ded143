"""The graphs of one set of points, each built once."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from edgecount.base.arrays import Points
from edgecount.graphs.algorithms.equal_rows import averaged_graph
from edgecount.graphs.algorithms.neighbours import Neighbours, find_neighbours
from edgecount.graphs.cache import Cache, from_bytes, to_bytes
from edgecount.graphs.distinct import Distinct, collapse
from edgecount.graphs.graph import Engine, Graph
from edgecount.graphs.options import GraphOptions
from edgecount.graphs.search.engines import Numbered
from edgecount.kernels.fingerprint import code_version, fingerprint
from edgecount.points.options import Distance
from edgecount.work import Work

Built = TypeVar("Built", Graph, Neighbours)


class GraphSource:
    """A neighbour search serves every smaller k, so ask for the largest first."""

    def __init__(
        self, points: Points, distance: Distance, work: Work, cache: Cache | None = None
    ) -> None:
        self.points, self.distance, self.work = points, distance, work
        self.was_cached = False
        self.once_numbered: Numbered | None = None
        self._cache = cache
        self._searches: dict[Engine, tuple[int, Neighbours]] = {}
        self._graphs: dict[tuple[str, int, Engine], Graph] = {}

    def graph(self, options: GraphOptions, k: int | None = None) -> Graph:
        """The graph that `options` name, or the same kind of graph at a smaller `k`."""
        kind, k = options.chosen, k or options.k_for(len(self.points))
        if (key := (kind.name, k, options.engine)) not in self._graphs:
            self._graphs[key] = kind.build(self, k, options.engine)
        return self._graphs[key]

    def neighbours(self, k: int, engine: Engine) -> Neighbours:
        if engine not in self._searches or self._searches[engine][0] < k:
            search = partial(
                find_neighbours,
                self.points,
                k,
                self.distance,
                engine,
                self.work,
                self.once_numbered,
            )
            self._searches[engine] = k, self._cached(f"knn:{k}:{engine}", Neighbours, search)
        return self._searches[engine][1]

    def kept(self, name: str, build: Callable[[], Graph]) -> Graph:
        """The graph that the cache holds under this name, or else a new one for it."""
        return self._cached(name, Graph, build)

    def on_distinct_rows(
        self, name: str, join: Callable[[Distinct, Distance, Work], Graph]
    ) -> Graph:
        def build() -> Graph:
            distinct = collapse(self.points, self.distance, self.work.part(0, 0))
            if len(distinct.counts) > 1:
                return join(distinct, self.distance, self.work)
            # Averaging over all orders of identical rows leaves nothing that a label could change.
            return averaged_graph(distinct.node_of_row, distinct.counts, np.empty((0, 2), np.int64))

        return self.kept(name, build)

    @cached_property
    def _content(self) -> str:
        return f"{code_version()}:{fingerprint(self.points)}:{self.distance}"

    def _cached(self, name: str, kind: type[Built], build: Callable[[], Built]) -> Built:
        if self._cache is None:
            return build()
        key = f"{self._content}:{name}"
        stored = self._cache.get(key)
        if stored and (found := from_bytes(kind, stored)):
            self.was_cached = True
            return found
        built = build()
        self._cache.put(key, to_bytes(built))
        return built


class Sources:
    """Tests of the very same points share their graphs."""

    def __init__(self, cache: Cache | None) -> None:
        self.cache = cache
        self._known: dict[int, GraphSource] = {}

    def of(self, points: Points, distance: Distance, work: Work) -> GraphSource:
        if id(points) not in self._known:
            self._known[id(points)] = GraphSource(points, distance, work, self.cache)
        self._known[id(points)].work = work
        return self._known[id(points)]
