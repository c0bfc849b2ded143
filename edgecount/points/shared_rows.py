"""Rows that occur in more than one sample."""

import math
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Indices, Words
from edgecount.kernels.jit import kernel


class SharedRows(NamedTuple):
    shared: int
    """Rows with a twin of their own in another sample, counted once per pair."""
    suspicious: bool
    """False if rows repeat across the samples no more than they do within them."""


def find_shared_rows(hashes: Words, group_of_row: Indices, sizes: list[int]) -> SharedRows:
    bits = np.uint64((len(sizes) - 1).bit_length())
    keys = _tagged(hashes, group_of_row, bits)
    keys.sort()
    shared, across, within = _count_pairs(keys, bits)
    if shared == 0:
        return SharedRows(0, False)
    rows = sum(sizes)
    chance = sum(size * (size - 1) for size in sizes) / (rows * (rows - 1))
    expected = (across + within) * chance
    too_few = expected - within > min(4 * math.sqrt(expected), 0.75 * expected)
    return SharedRows(shared, too_few or shared == rows - max(sizes) == max(sizes))


@kernel
def _tagged(hashes: Words, group_of_row: Indices, bits: np.uint64) -> Words:
    keys = np.empty_like(hashes)
    for i in range(len(hashes)):
        keys[i] = (hashes[i] << bits) | np.uint64(group_of_row[i])
    return keys


@kernel
def _count_pairs(keys: Words, bits: np.uint64) -> tuple[int, int, int]:
    """Shared rows, and pairs of equal rows across and within samples, from sorted keys."""
    shared = equal = within = 0
    run = part = largest = 1
    for i in range(1, len(keys)):
        if keys[i] >> bits != keys[i - 1] >> bits:
            shared += run - largest
            run = part = largest = 1
            continue
        part = part + 1 if keys[i] == keys[i - 1] else 1
        equal += run
        within += part - 1
        run += 1
        largest = max(largest, part)
    return shared + run - largest, equal - within, within
