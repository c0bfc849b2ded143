"""From rows to neighbour lists, by the engine that was asked for or that the rule picks."""

from dataclasses import dataclass

from edgecount.base.arrays import Floats
from edgecount.graphs.distinct import Distinct, collapse, merge_rows
from edgecount.graphs.graph import Engine, Search
from edgecount.graphs.search.approximate import build_inverted_file
from edgecount.graphs.search.index import Index, build_tree, flat_index
from edgecount.graphs.search.neighbour_lists import NeighbourLists
from edgecount.points.options import Distance
from edgecount.work import Work


@dataclass(frozen=True)
class Searched:
    distinct: Distinct
    index: Index
    lists: NeighbourLists
    search: Search


def is_approximate(engine: Engine, nodes: int, width: int) -> bool:
    """`auto` stays exact up to about five seconds on two cores."""
    if engine != "auto":
        return engine == "hnsw"
    return width > 12 and nodes >= 50_000 and nodes**2 * (width + 16) > 2e12


def search_all(
    points: Floats, k: int, distance: Distance, engine: Engine, work: Work, ties: bool = True
) -> Searched:
    """The k nearest of every distinct row, or all the others if there are fewer.

    Given distances are always searched exactly: reading the matrix once is the whole cost.
    """
    if distance == "given":
        distinct = collapse(points, distance, work.part(0, 0.3))
        return _exactly(distinct, flat_index(distinct.points, distance, ties), k, work.part(0.3, 1))
    merged = merge_rows(points, distance, work.part(0, 0.03))
    nodes = len(merged.first)
    if nodes == 1 or not is_approximate(engine, nodes, points.shape[1]):
        distinct, index = build_tree(merged, distance, work.part(0.03, 0.1), ties)
        del merged  # under cosine it holds a copy of the data
        return _exactly(distinct, index, k, work.part(0.1, 1))
    distinct, cells = build_inverted_file(merged, distance, work.part(0.03, 0.25), ties)
    del merged
    found, search = cells.search(min(k, nodes - 1), work.part(0.25, 1), engine == "auto")
    return Searched(distinct, cells.index, NeighbourLists.of(found), search)


def _exactly(distinct: Distinct, index: Index, k: int, work: Work) -> Searched:
    barred = index.unbarred()
    found = index.search(barred.label, min(k, len(barred.label) - 1), barred, work)
    return Searched(distinct, index, NeighbourLists.of(found), Search())
