"""What the rest of the project may know of a kind of graph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from edgecount.base.arrays import Floats, Longs
from edgecount.graphs.graph import Engine, Graph

if TYPE_CHECKING:
    from edgecount.graphs.source import GraphSource


class GraphSize(NamedTuple):
    rows: int
    columns: int | None
    """None for given distances."""
    k: int


class EdgeLaw(NamedTuple):
    """Every value that (R1, R2) can take, and the log of its share of the labellings."""

    within_x: Floats | Longs
    within_y: Floats | Longs
    log_ways: Floats


@dataclass(frozen=True)
class Scales:
    """For a kind that comes from a neighbour search, and so has a k and an engine."""

    default_k: Callable[[int], int]
    """By the number of rows."""
    label: Callable[[int | None], str]
    """A short name, by the k that was asked for."""
    usual_ks: tuple[int, ...]
    """For a power curve over k."""


@dataclass(frozen=True, kw_only=True)
class GraphKind:
    name: str
    build: Callable[["GraphSource", int, Engine], Graph]
    """It imports its algorithm when it is called."""
    size_problem: Callable[[GraphSize], str | None]
    """Why a graph of this size is refused, if it is."""
    seconds: Callable[[int, int, int, Engine], float]
    """Roughly, on one core, by rows, columns, k and engine."""
    scales: Scales | None = None
    directed: bool = False
    """True if each row points to its k nearest, nearest first."""
    euclidean_only: bool = False
    regular: bool = False
    """True if all degrees are equal."""
    deals_equal_rows: bool = False
    """True if equal rows are told apart at random, starting from the order in which they come."""
    edge_law: Callable[[int, int], EdgeLaw] | None = None
    """By the two sample sizes, for a graph that always has the same shape."""
    rows_in_law: Callable[[int], int] = int
    """How many leading nodes that law speaks of."""


def too_many_rows(kind: str, rows: int, limit: int) -> str | None:
    if rows <= limit:
        return None
    return f"graph '{kind}' reaches {limit:,} rows here, not {rows:,}; use knn or mst"
