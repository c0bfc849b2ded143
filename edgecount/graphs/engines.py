"""From rows to neighbour lists, by the engine that was asked for or that the rule picks."""

from dataclasses import dataclass

from edgecount.arrays import Floats
from edgecount.graphs.cells import build_cells
from edgecount.graphs.distinct import Distinct, collapse
from edgecount.graphs.graph import Distance, Search
from edgecount.graphs.index import Index, build_tree
from edgecount.graphs.lists import Lists
from edgecount.options import Engine
from edgecount.work import Work


@dataclass(frozen=True)
class Searched:
    distinct: Distinct
    index: Index
    lists: Lists
    search: Search


def is_approximate(engine: Engine, distance: Distance, nodes: int, width: int) -> bool:
    """`auto` stays exact up to about five seconds on two cores. Given distances always do."""
    if distance == "given" or engine != "auto":
        return distance != "given" and engine == "hnsw"
    return width > 12 and nodes >= 50_000 and nodes**2 * (width + 16) > 2e12


def search_all(
    points: Floats, k: int, distance: Distance, engine: Engine, work: Work, ties: bool = True
) -> Searched:
    """The k nearest of every distinct row, or all the others if there are fewer."""
    distinct = collapse(points, distance, work.part(0, 0.03))
    nodes, width = distinct.points.shape
    k = min(k, nodes - 1)
    if k and is_approximate(engine, distance, nodes, width):
        distinct, cells = build_cells(distinct, distance, work.part(0.03, 0.25), ties)
        found, recall = cells.search(k, work.part(0.25, 1))
        return Searched(distinct, cells.index, Lists.of(found), Search("hnsw", recall))
    distinct, index = build_tree(distinct, distance, work.part(0.03, 0.1), ties)
    barred = index.unbarred()
    found = index.search(barred.label, k, barred, work.part(0.1, 1))
    return Searched(distinct, index, Lists.of(found), Search())
