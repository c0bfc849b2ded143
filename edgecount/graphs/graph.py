"""The one form that every graph takes."""

from dataclasses import dataclass
from typing import Literal

from edgecount.base.arrays import Floats, Indices, Longs

Engine = Literal["auto", "exact", "hnsw"]


@dataclass(frozen=True)
class Search:
    """How the edges were found."""

    engine: Literal["exact", "hnsw"] = "exact"
    recall: float | None = None
    """The share of true neighbours found, estimated on sampled rows. None for exact search."""
    ties_broken: bool = False
    """True if tied pairs passed the cap, so that a hash of their content chose among them."""


@dataclass(frozen=True)
class Graph:
    """Pair weights between rows, stored between nodes.

    A node is a distinct row. Nodes are numbered in an order that depends on content alone. The
    edges out of node u are `target[start[u]:start[u + 1]]`, with no loop and no repeat. An edge
    u -> v adds its weight to every pair of a row of u and a row of v. An undirected edge is
    stored once; mutual neighbours are stored once each way, and their weights add.
    In a K-NN graph, each node's targets come nearest first.
    """

    node_of_row: Indices
    """The node of each row, in the caller's order."""
    counts: Indices
    """Rows in each node."""
    start: Longs
    target: Indices
    weight: Floats
    """One per edge, or empty if every edge has weight 1."""
    inner: Floats
    """Per node, the weight of each pair of its own rows, both directions together."""
    search: Search = Search()
