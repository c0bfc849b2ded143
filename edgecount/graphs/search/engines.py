"""From rows to neighbour lists, by the engine that was asked for or that the rule picks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from edgecount.base.arrays import Points, read_only
from edgecount.graphs.distinct import Distinct, collapse, merge_rows
from edgecount.graphs.graph import Engine, Search
from edgecount.graphs.search.approximate import Effort, build_inverted_file
from edgecount.graphs.search.cost import is_approximate
from edgecount.graphs.search.index import Index, build_tree, flat_index
from edgecount.graphs.search.neighbour_lists import NeighbourLists
from edgecount.graphs.search.sparse_rows import sparse_distances
from edgecount.points.options import Distance
from edgecount.work import Work

Numbered = Callable[[Distinct], object]
"""Is shown the nodes as soon as they have their numbers, before an exact search begins."""


@dataclass(frozen=True)
class Searched:
    distinct: Distinct
    index: Index
    lists: NeighbourLists
    search: Search


def search_all(
    points: Points,
    k: int,
    distance: Distance,
    engine: Engine,
    work: Work,
    ties: bool = True,
    *,
    in_place: bool = False,
    once_numbered: Numbered | None = None,
) -> Searched:
    """The k nearest of every distinct row, or all the others if there are fewer.

    Given distances are always searched exactly: reading the matrix once is the whole cost.
    With `in_place`, the nodes may come without their points.
    """

    def exactly(distinct: Distinct, index: Index, part: Work) -> Searched:
        if once_numbered:
            once_numbered(distinct)
        barred = index.unbarred()
        found = index.search(barred.label, min(k, len(barred.label) - 1), barred, part)
        return Searched(distinct, index, NeighbourLists.of(found), Search())

    if distance == "given":
        distinct = collapse(points, distance, work.part(0, 0.3))
        return exactly(distinct, flat_index(distinct.points, distance, ties), work.part(0.3, 1))
    merged = merge_rows(points, distance, work.part(0, 0.03))
    nodes = len(merged.first)
    if (
        engine != "hnsw"
        and (between := sparse_distances(merged, distance, work.part(0.03, 0.4))) is not None
    ):
        distinct = merged.arranged(merged.first, work.part(0.4, 0.4))
        return exactly(distinct, flat_index(read_only(between), "given", ties), work.part(0.4, 1))
    if nodes == 1 or not is_approximate(engine, nodes, points.shape[1]):
        merged = replace(merged, points=read_only(merged.points))
        distinct, index = build_tree(
            merged, distance, work.part(0.03, 0.1), ties, in_place=in_place
        )
        del merged  # under cosine it holds a copy of the data
        return exactly(distinct, index, work.part(0.1, 1))
    effort = (Effort.thorough if engine == "hnsw" else Effort.for_a_test)(points.shape[1])
    k = min(k, nodes - 1)
    cells = build_inverted_file(
        merged, k, distance, effort, work.part(0.03, 0.25), ties, in_place=in_place
    )
    del merged
    if engine == "auto" and 2 * cells.plan.budget >= nodes:
        return exactly(cells.distinct, cells.index, work.part(0.25, 1))
    found, search = cells.search(work.part(0.25, 1))
    return Searched(cells.distinct, cells.index, NeighbourLists.of(found), search)
