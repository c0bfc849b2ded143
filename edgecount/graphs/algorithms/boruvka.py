"""Borůvka's algorithm, seeded from neighbour lists so that most rounds need no search.

In a round, components take their shortest edge out. Keeping every edge that ties with it, while
joining along only one, yields exactly the union of all minimum spanning trees. That holds even if
some components sit a round out, and those do whose shortest edge would take a search to confirm.
"""

import math
from functools import partial

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.graphs.algorithms import boruvka_rounds, box_bounds
from edgecount.graphs.search.engines import Searched
from edgecount.graphs.search.workspace import BROKEN, DEEPEST_TREE, Barred
from edgecount.work import Work, spans

_NODES_AT_ONCE, _NODES_IN_CACHE = 1 << 16, 512
_LEAST_READY = 0.25
_SCOUT_STRIDE, _APPROXIMATE_STRIDE = 32, 256


def _pieces(nodes: Indices) -> list[Indices]:
    return [nodes[begin:end] for begin, end in spans(len(nodes), _NODES_AT_ONCE)] or [nodes]


def _joined(pieces: list[Indices]) -> Indices:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


class Forest:
    """One spanning forest that avoids the edges in `start` and `target`."""

    def __init__(self, searched: Searched, start: Longs, target: Indices, work: Work) -> None:
        self._index, self._lists, self._work = searched.index, searched.lists, work
        self._exact = searched.search.engine == "exact"
        self._components = nodes = len(searched.distinct.counts)
        self._barred = self._index.unbarred()._replace(start=start, target=target)
        self._offers = boruvka_rounds.Offers(
            np.zeros(nodes, np.int32), np.full(nodes, -1, np.int32), np.zeros(nodes)
        )
        self._offering = np.arange(nodes, dtype=np.int32)
        self._keeps_ties = self._index.space.cap > 1
        self._listed_ties = int(np.count_nonzero(self._lists.links)) + len(self._lists.extras)
        self._edges, self._edge_count = np.empty(2 * nodes, np.int64), 0
        self.ties_broken = False

    def grow(self) -> Longs:
        """The edges as `lower << 32 | higher`. Where ties are kept, an edge may come twice."""
        nodes = self._components
        if nodes > 1 and len(self._barred.target) == 0:  # a lone node's best edge heads its list
            self._offers.target[:] = self._lists.nearest[:, 0]
            self._join(self._offering)
        before = self._components
        while self._components > 1:
            done = 1 - math.log(self._components) / math.log(nodes)
            self._round(self._work.part(done, done))
            if self._components == before:
                break  # earlier trees have used up every edge between the components
            before = self._components
        return self._edges[: self._edge_count]

    def _round(self, work: Work) -> None:
        label, offers = self._barred.label, self._offers
        self._offering = _joined(work.map(self._advance, _pieces(self._offering)))
        best = np.full(self._components, np.inf)
        boruvka_rounds.lower_bests(self._offering, label, offers, best)
        doubtful = _joined(
            work.map(lambda span: self._doubts(best, *span), spans(len(label), _NODES_AT_ONCE))
        )
        waiting, tied = label[doubtful], doubtful[:0]
        if len(doubtful) and self._is_stalled(best, waiting):
            costliest = np.bincount(waiting).argmax()  # the others will find it
            tied = self._resolve(doubtful[waiting != costliest], best, work)
            waiting = waiting[waiting == costliest]
        best[waiting] = -1
        self._join(_joined(work.map(partial(self._winners, best), _pieces(self._offering))))
        offers.target[tied] = -1

    def _advance(self, nodes: Indices) -> Indices:
        space, room = self._index.space, np.empty(_NODES_IN_CACHE, np.int32)
        return nodes[
            : boruvka_rounds.advance(space, self._lists, self._barred, self._offers, nodes, room)
        ]

    def _doubts(self, best: Floats, begin: int, end: int) -> Indices:
        label, nodes = self._barred.label, np.empty(end - begin, np.int32)
        return nodes[
            : boruvka_rounds.find_doubts(label, self._offers, best, self._exact, begin, nodes)
        ]

    def _is_stalled(self, best: Floats, waiting: Indices) -> bool:
        """Whether too few components can join without a search."""
        ready = best < np.inf
        ready[waiting] = False
        return bool(np.count_nonzero(ready) < _LEAST_READY * self._components)

    def _resolve(self, nodes: Indices, best: Floats, work: Work) -> Indices:
        """Search from the nodes that might beat their component's best. Returns those with ties."""
        index, label, offers = self._index, self._barred.label, self._offers
        box_label = np.empty_like(index.boxes.end)
        box_bounds.label_boxes(index.boxes, label, box_label)
        barred = self._barred._replace(box_label=box_label)
        if self._exact:
            tree, stack = (index.space, index.boxes, index.roots), np.empty(DEEPEST_TREE, np.int64)
            box_bounds.raise_bounds(*tree, barred, nodes, offers.key, best.copy(), best, stack)
        waves = [self._search(wave, barred, best, work) for wave in self._waves(nodes, best)]
        sources, targets, broken = (np.concatenate(part) for part in zip(*waves, strict=True))
        self.ties_broken |= bool((offers.key[broken] == best[label[broken]]).any())
        pairs = np.column_stack([sources, targets])[offers.key[sources] == best[label[sources]]]
        self._room_for(len(pairs))[:] = pairs.min(axis=1).astype(np.int64) << 32 | pairs.max(axis=1)
        self._edge_count += len(pairs)
        return np.append(broken, sources)

    def _search(
        self, nodes: Indices, barred: Barred, best: Floats, work: Work
    ) -> tuple[Indices, Indices, Indices]:
        """Make offers by searching. Returns the edges that tie, and the nodes with too many."""
        label, offers = barred.label, self._offers
        ceilings = best.take(label.take(nodes))
        may_win = offers.key.take(nodes) <= ceilings
        nodes, ceilings = nodes[may_win], ceilings[may_win]
        found = self._index.search(nodes, 1, barred, work, ceilings)
        boruvka_rounds.record(
            self._index.space, nodes, ceilings, found.nearest, label, offers, best
        )
        self._offering = np.append(self._offering, nodes[found.nearest[:, 0] >= 0])
        broken = nodes[found.links[:, 0] == BROKEN]
        return np.repeat(nodes, found.extra_counts), found.extras, broken

    def _waves(self, nodes: Indices, best: Floats) -> list[Indices]:
        """Scouts go first where a component has no bound yet. Approximate trees send no more."""
        labels = self._barred.label.take(nodes)
        unbounded = best.take(labels) == np.inf
        if not unbounded.any() or (self._exact and len(nodes) < 16 * _SCOUT_STRIDE):
            return [nodes]
        scouts = np.zeros(len(nodes), bool)
        scouts[:: _SCOUT_STRIDE if self._exact else _APPROXIMATE_STRIDE] = True
        one_each = np.full(self._components, -1)
        one_each[labels] = np.arange(len(nodes))
        scouts[one_each[one_each >= 0]] = True
        scouts &= unbounded
        return [nodes[scouts], nodes[~scouts]] if self._exact else [nodes[scouts]]

    def _room_for(self, edges: int) -> Longs:
        end = self._edge_count + edges
        if end > len(self._edges):
            kept, self._edges = self._edges[: self._edge_count], np.empty(2 * end, np.int64)
            self._edges[: len(kept)] = kept
        return self._edges[self._edge_count : end]

    def _winners(self, best: Floats, nodes: Indices) -> Indices:
        kept = np.empty_like(nodes)
        return kept[: boruvka_rounds.keep_best(nodes, self._barred.label, self._offers, best, kept)]

    def _join(self, winners: Indices) -> None:
        parent = np.arange(self._components, dtype=np.int32)
        joined = np.zeros(self._components, bool)
        edges, broken = boruvka_rounds.take_shortest(
            winners,
            self._lists,
            self._barred,
            self._offers,
            self._keeps_ties,
            joined,
            parent,
            self._room_for(len(winners) + self._listed_ties),
        )
        self._edge_count += edges
        self.ties_broken |= broken
        self._components = boruvka_rounds.relabel(parent, self._barred.label)
