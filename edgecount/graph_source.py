"""The graphs of one set of points, each built once."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Protocol, TypeVar

from edgecount.arrays import Floats
from edgecount.fingerprint import code_version, fingerprint
from edgecount.graphs.graph import Distance, Graph
from edgecount.graphs.neighbours import Neighbours, find_neighbours
from edgecount.graphs.trees import spanning_trees
from edgecount.options import Engine, TestOptions
from edgecount.packing import from_bytes, to_bytes
from edgecount.structures.build import build_structure
from edgecount.work import Work

Built = TypeVar("Built", Graph, Neighbours)


class Cache(Protocol):
    """Somewhere to keep graphs between calls. It may forget any entry."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> None: ...


class GraphSource:
    """A neighbour search serves every smaller k, so ask for the largest first."""

    def __init__(
        self, points: Floats, distance: Distance, work: Work, cache: Cache | None = None
    ) -> None:
        self.points, self.distance = points, distance
        self.was_cached = False
        self._work, self._cache = work, cache
        self._searches: dict[Engine, tuple[int, Neighbours]] = {}
        self._graphs: dict[str, Graph] = {}

    def graph(self, options: TestOptions, k: int | None = None) -> Graph:
        """The graph that `options` name, or the same kind of graph at a smaller `k`."""
        k = k or options.k_for(len(self.points))
        name = f"{options.kind}:{k}:{options.graph.engine}"
        if name not in self._graphs:
            self._graphs[name] = self._build(name, options, k)
        return self._graphs[name]

    def neighbours(self, k: int, engine: Engine) -> Neighbours:
        if engine not in self._searches or self._searches[engine][0] < k:
            search = partial(find_neighbours, self.points, k, self.distance, engine, self._work)
            self._searches[engine] = k, self._cached(f"knn:{k}:{engine}", Neighbours, search)
        return self._searches[engine][1]

    def _build(self, name: str, options: TestOptions, k: int) -> Graph:
        engine = options.graph.engine
        if options.kind == "knn":
            return self.neighbours(k, engine).graph(k)
        if options.kind == "mst":
            build = partial(spanning_trees, self.points, k, self.distance, engine, self._work)
        else:
            build = partial(build_structure, options.kind, self.points, self.distance, self._work)
        return self._cached(name, Graph, build)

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
