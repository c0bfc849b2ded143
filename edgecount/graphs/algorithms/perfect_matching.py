"""The perfect matching of least total distance.

rustworkx's blossom algorithm finds it, but is far too slow on all pairs of thousands of points. A
linear programme (each point matched once; some edge leaves each odd set) gives a lower bound L and
reduced costs r >= 0 such that any matching costs at least L plus the r of its pairs. So once a
matching of cost U is known, only pairs with r < U - L can improve on it, and those are few.
"""

import numpy as np
import rustworkx
from scipy.optimize import linprog
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from edgecount.base.arrays import Floats, Longs
from edgecount.work import Work

_ALL_PAIRS_UP_TO = 150
_ROUNDS = 60
_NEAREST = 5
_SLACK = 1e-7
"""The solver's tolerance, in units of a typical distance between neighbours."""


def cheapest_matching(costs: Floats, work: Work) -> Longs:
    """Pairs (i, j), one per row, for a symmetric matrix of even size. Overwrites the matrix."""
    size = len(costs)
    np.fill_diagonal(costs, np.inf)
    if size <= _ALL_PAIRS_UP_TO:
        return _blossom(costs, np.column_stack(np.triu_indices(size, 1)))
    lengths = np.partition(costs, _NEAREST, axis=1)[:, _NEAREST]
    costs /= np.median(lengths[lengths > 0]) if lengths.any() else 1
    bound, reduced, pairs = _lower_bound(costs, work)
    matching = _blossom(costs, pairs)
    gap = costs[*matching.T].sum() - bound
    if gap <= 1e-12 * bound:
        return matching
    return _blossom(costs, _distinct(matching, np.argwhere(reduced < gap)))


def _blossom(costs: Floats, pairs: Longs) -> Longs:
    lengths = costs[*pairs.T]
    # The library maximises whole numbers, of up to 128 bits.
    steps = np.ldexp(lengths, 90 - np.frexp(lengths.max())[1]).tolist()
    graph: rustworkx.PyGraph[int, int] = rustworkx.PyGraph()
    graph.add_nodes_from(range(len(costs)))
    graph.add_edges_from(
        [(i, j, 2**91 - int(step)) for (i, j), step in zip(pairs.tolist(), steps, strict=True)]
    )
    matched = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    return _distinct(np.array(list(matched)))


def _distinct(*pair_lists: Longs) -> Longs:
    return np.unique(np.sort(np.concatenate(pair_lists), axis=1), axis=0)


def _cheapest_per_row(matrix: Floats, count: int) -> Longs:
    columns = [np.argpartition(row, count)[:count].copy() for row in matrix]
    return np.column_stack([np.repeat(np.arange(len(matrix)), count), np.concatenate(columns)])


def _lower_bound(costs: Floats, work: Work) -> tuple[float, Floats, Longs]:
    """L, the reduced costs, and some promising pairs that hold a perfect matching."""
    size = len(costs)
    tree = _spanning_tree(costs)
    pairs = _distinct(_cheapest_per_row(costs, _NEAREST), tree, np.arange(size).reshape(-1, 2))
    odd_sets: dict[bytes, Longs] = {}
    reduced, previous = np.empty_like(costs), -np.inf
    for done in range(_ROUNDS):
        sets = list(odd_sets.values())
        shares, point_prices, set_prices = _relaxation(costs[*pairs.T], pairs, sets, size)
        value = point_prices.sum() + set_prices.sum()
        new_sets = _odd_sets(pairs[shares > _SLACK], tree, size)
        odd_sets.update(new_sets)
        settled = not new_sets or abs(value - previous) < 0.02
        previous = value
        work.report(0.9 * (done + 1) / _ROUNDS)
        if settled or done % 4 == 0 or done == _ROUNDS - 1:
            _reduce(costs, point_prices, sets, set_prices, reduced)
            shortfall = np.minimum(reduced.min(axis=1), 0) / 2
            if settled and shortfall.sum() > -0.02:
                break
            best = _cheapest_per_row(reduced, 2)
            pairs = _distinct(pairs, best[reduced[*best.T] < -_SLACK])
    # Lowering each price by its shortfall makes the bound hold whatever the solver's accuracy.
    reduced -= shortfall
    reduced -= shortfall[:, None]
    return value + shortfall.sum(), reduced, _distinct(pairs, _cheapest_per_row(reduced, _NEAREST))


def _relaxation(
    lengths: Floats, pairs: Longs, sets: list[Longs], size: int
) -> tuple[Floats, Floats, Floats]:
    """The best fractional matching on `pairs`, and the dual prices of points and odd sets."""
    ends = pairs.ravel(), np.repeat(np.arange(len(pairs)), 2)
    touches = csr_array((np.ones(pairs.size), ends), shape=(size, len(pairs)))
    bounds = np.cumsum([0, *map(len, sets)])
    flat = np.concatenate([np.empty(0, int), *sets])
    members = csr_array((np.ones(len(flat)), flat, bounds), shape=(len(sets), size))
    leaves = ((members @ touches) == 1).astype(float)
    solution = linprog(
        np.minimum(lengths, 1e12), -leaves, -np.ones(len(sets)), touches, np.ones(size)
    )
    return solution.x, solution.eqlin.marginals, np.maximum(-solution.ineqlin.marginals, 0)


def _reduce(
    costs: Floats, point_prices: Floats, sets: list[Longs], set_prices: Floats, out: Floats
) -> None:
    prices = point_prices.copy()
    np.copyto(out, costs)
    for index in np.flatnonzero(set_prices):
        prices[sets[index]] += set_prices[index]
        out[np.ix_(sets[index], sets[index])] += 2 * set_prices[index]
    out -= prices
    out -= prices[:, None]


def _odd_sets(used: Longs, tree: Longs, size: int) -> dict[bytes, Longs]:
    """Odd sets that no used pair leaves.

    Joining the shorter tree edges too finds whole clusters, which pairs alone reach only slowly.
    """
    found = {}
    for left_out in [len(tree), *2 ** np.arange(int(np.log2(size)) - 1)]:
        links = np.concatenate([used, tree[: len(tree) - left_out]])
        graph = coo_array((np.ones(len(links)), links.T), shape=(size, size))
        labels = connected_components(graph, directed=False)[1]
        sizes = np.bincount(labels)
        for label in np.flatnonzero(sizes % 2):
            members = np.flatnonzero((labels == label) ^ (sizes[label] > size / 2))
            found[members.tobytes()] = members
    return found


def _spanning_tree(costs: Floats) -> Longs:
    """Prim's tree, shortest edge first."""
    size = len(costs)
    reach, parent, outside = costs[0].copy(), np.zeros(size, int), np.arange(size) > 0
    for _ in range(size - 1):
        point = int(np.argmin(reach))
        outside[point], reach[point] = False, np.inf
        closer = outside & (costs[point] < reach)
        reach[closer], parent[closer] = costs[point, closer], point
    tree = np.column_stack([np.arange(1, size), parent[1:]])
    return tree[np.argsort(costs[*tree.T], kind="stable")]
