"""Roughly what an exact search costs, in seconds on one core."""

import math


def scan_seconds(rows: int, dimension: int) -> float:
    """For one query."""
    return 7e-12 * rows * (dimension + 10)


def search_seconds(rows: int, dimension: int, k: int) -> float:
    by_tree = 2.5e-9 * math.log2(rows) * 1.75 ** min(dimension, 40) * k**0.4
    return float(rows * (min(scan_seconds(rows, dimension), by_tree) + 2e-7 + 3e-8 * k))
