"""When a search is approximate, and roughly what one costs, in seconds on one core."""

import math

from edgecount.graphs.graph import Engine

LONG_ROW = 48
"""From this width on, rows are read as quickly from anywhere as in order."""


def is_approximate(engine: Engine, nodes: int, width: int) -> bool:
    """`auto` is exact while that costs about as much for each row as the rest of a test."""
    if engine != "auto":
        return engine == "hnsw"
    return width > 5 and nodes > 1 << 14


def most_compared(engine: Engine, width: int) -> int:
    """The rows that an approximate search may show to each row, however many there are."""
    if engine == "hnsw":
        return max(20_000_000 // (width + 32), 30_000)
    return max(min(1000 * max(width, 20), 2_500_000 // (width + 32)), 4096)


def scan_seconds(rows: int, dimension: int) -> float:
    """For one query."""
    return 7e-12 * rows * (dimension + 10)


def search_seconds(rows: int, dimension: int, k: int, engine: Engine = "exact") -> float:
    compared = rows
    if is_approximate(engine, rows, dimension):
        compared = min(rows, 2 * most_compared(engine, dimension))  # half of it finds the cells
    by_tree = 2.5e-9 * math.log2(rows) * 1.75 ** min(dimension, 40) * k**0.4
    return float(rows * (min(scan_seconds(compared, dimension), by_tree) + 2e-7 + 3e-8 * k))
