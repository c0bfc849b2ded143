"""Blocks of consecutive rows: how long they are, and what is skipped between them."""

import math
from dataclasses import replace

import numpy as np

from edgecount.base.arrays import Longs, Singles, ratio
from edgecount.base.errors import InvalidInput
from edgecount.design.gather import Gathered
from edgecount.design.readings import (
    Structure,
    Trial,
    settled,
)
from edgecount.design.rows.memory import Memory, neighbour_products
from edgecount.design.rows.scores import probed_columns, row_scores
from edgecount.design.rows.units import Grouping, combined
from edgecount.design.summary import Dependence

_MEMORIES_PER_BLOCK = 16
"""Blocks then miss at most 1/16 of a mean's variance, which adds 0.7 points to a level of 5%."""
_FEWEST_MEMORIES = 4
_ENOUGH_BLOCKS = 20
"""With fewer, a series cannot be told from a trend, and the test loses much of its power."""
_AMPLE_BLOCKS = 40
_FEWEST_BLOCKS = 10
"""They allow p = 0.008."""
_SMOOTH = 0.9
"""A correlation between neighbouring rows."""
_TOGETHER = 0.4
"""A correlation between the samples' courses. Above it, pairing repays halving the units."""
_CLOSELY_TOGETHER = 0.85
"""Two unrelated random walks often pass the lower limit."""
_STANDS_OUT = 1.1
"""In standard deviations of a pair. Below this, a row's successor is seldom its nearest."""
_TOLERATED_BIAS = 0.4
"""Of the evidence from edges across the ends of blocks. Set by simulation on autoregressions."""


def is_long(memory: float, sizes: list[int]) -> bool:
    """Whether the blocks that this memory needs would be too few."""
    needed = _MEMORIES_PER_BLOCK * memory
    return needed > min(sum(sizes) / _ENOUGH_BLOCKS, 2 * min(sizes) / _FEWEST_BLOCKS)


def wanders(memory: Memory, scores: list[Singles]) -> bool:
    """Whether a series is smooth, and too slow for even the boldest blocks, as a random walk is.

    Most of its columns move at most rows, and slowly. In a sorted table they stand still in runs.
    """
    sizes = list(map(len, scores))
    longest = sum(sizes) / _FEWEST_BLOCKS
    if memory.correlation <= _SMOOTH or _FEWEST_MEMORIES * memory.overall <= longest:
        return False
    moving = np.concatenate([np.diff(own, axis=0) != 0 for own in scores]).mean(axis=0) > 0.5
    slow = np.array([is_long(own, sizes) for own in memory.columns])
    return bool(np.mean(moving & slow) >= 0.5)


def halved(rows: Gathered, plain: Trial) -> Trial:
    """Two blocks a sample. No stretch of a wandering series is independent of the next."""
    return _cut_runs(rows, plain, max(sum(rows.sizes) // (2 * len(rows.sizes)), 2))


def block_length(memory: Memory, rows: int) -> int:
    """As rows get plentiful, longer blocks cost nothing and miss less.

    No length is enough for a memory that grows with the scale, so there the power is kept.
    """
    needed = _MEMORIES_PER_BLOCK * memory.overall
    longer = min(needed * max(rows / 200, 1) ** (1 / 3), rows / _AMPLE_BLOCKS)
    fewest = _ENOUGH_BLOCKS if memory.grows else _FEWEST_BLOCKS
    return max(2, round(min(max(needed, longer), rows / fewest)))


def declared_blocks(rows: Gathered, plain: Trial, length: int) -> Structure:
    if length >= max(rows.sizes):
        raise InvalidInput(
            f"block_size {length} makes each sample one block, which leaves nothing to permute; "
            "use a fifth of the smaller sample or less"
        )
    place = np.empty(len(rows.group_of_row), np.int64)
    for own in rows.by_sample(np.arange(len(place))):
        place[own] = np.arange(len(own))
    blocks = combined(rows.group_of_row.astype(np.int64), place // length)
    return settled(_in_blocks(rows, plain, blocks, length, declared=True))


def detected_blocks(rows: Gathered, plain: Trial, memory: Memory) -> Trial:
    """Each run of one label is cut into equal blocks.

    Where the runs are shorter than a block, the samples trade labels within each block instead.
    """
    size = len(rows.group_of_row)
    length = max(min(block_length(memory, size), min(rows.sizes) // 2), 2)
    if np.count_nonzero(np.diff(rows.group_of_row)) >= size / length:
        if is_long(memory.overall, rows.sizes):  # a trend cancels within each block
            length = max(min(length, size // _AMPLE_BLOCKS), 2)
        return _in_windows(plain, np.arange(size) // length)
    return _cut_runs(rows, plain, length)


def shortest_blocks(rows: Gathered, plain: Trial, memory: Memory) -> Trial | None:
    """The boldest blocks that a short series allows. None unless its memory plainly fades."""
    length = max(round(_FEWEST_MEMORIES * memory.overall), 2)
    room = min(sum(rows.sizes) / _FEWEST_BLOCKS, min(rows.sizes) / 2)
    return None if memory.grows or 3 * length > 2 * room else _cut_runs(rows, plain, length)


def _cut_runs(rows: Gathered, plain: Trial, length: int) -> Trial:
    run = np.append(0, np.cumsum(np.diff(rows.group_of_row) != 0))
    run_rows = np.bincount(run)
    place = np.arange(len(run)) - (np.cumsum(run_rows) - run_rows)[run]
    pieces = np.maximum(np.rint(run_rows / length), 1).astype(np.int64)
    blocks = (np.cumsum(pieces) - pieces)[run] + place * pieces[run] // run_rows[run]
    return _in_blocks(rows, plain, blocks, length, declared=False)


def matching_blocks(
    rows: Gathered, plain: Trial, scores: list[Singles], *, wandering: bool
) -> Trial | None:
    """If the samples rise and fall together, each stretch trades labels with its counterpart.

    That is so for two parts of one sorted table, and for the same season of two years.
    """
    count = min(_ENOUGH_BLOCKS, min(rows.sizes) // 2)
    if count < _FEWEST_BLOCKS:
        return None
    windows = np.empty(len(rows.group_of_row), np.int64)
    courses = []
    for own, sample in zip(rows.by_sample(np.arange(len(windows))), scores, strict=True):
        windows[own] = np.arange(len(own)) * count // len(own)
        starts = np.searchsorted(windows[own], np.arange(count))
        means = (
            np.add.reduceat(sample, starts, dtype=np.float64) / np.bincount(windows[own])[:, None]
        )
        courses.append(
            ratio(means - means.mean(axis=0), sample.std(axis=0, dtype=np.float64)).ravel()
        )
    together = float(np.sum(np.sum(courses, axis=0) ** 2) - np.sum(np.square(courses)))
    if together <= (_CLOSELY_TOGETHER if wandering else _TOGETHER) * (len(courses) - 1) * np.sum(
        np.square(courses)
    ):
        return None
    return _in_windows(plain, windows)


def _in_windows(plain: Trial, windows: Longs) -> Trial:
    length = int(np.bincount(windows).max())
    dependence = Dependence("blocks", None, length, int(windows.max()) + 1, False, 0, True)
    return replace(plain, grouping=Grouping(windows, plain.grouping.stratum_of_row, dependence))


def _in_blocks(
    rows: Gathered, plain: Trial, blocks: Longs, length: int, *, declared: bool
) -> Trial:
    everything = np.arange(len(blocks))
    inside = np.ones(len(blocks), np.bool_)
    if gap := _gap(rows, plain.columns, blocks, length, declared=declared):
        for own in rows.by_sample(everything):
            ahead = own[np.minimum(np.arange(len(own)) + gap, len(own) - 1)]
            # Rows that another sample's rows already part need no gap.
            parted = (ahead - own > gap) & (not declared)
            inside[own] = (blocks[ahead] == blocks[own]) | parted
    skipped = int(np.count_nonzero(~inside))
    dependence = Dependence("blocks", None, length, int(blocks.max()) + 1, declared, skipped)
    kept = everything[inside] if skipped else None
    return replace(
        plain, grouping=Grouping(blocks, plain.grouping.stratum_of_row, dependence, kept)
    )


def _gap(
    rows: Gathered, columns: tuple[int, ...], blocks: Longs, length: int, *, declared: bool
) -> int:
    """Rows to skip at the end of a block.

    In high dimension, the rows on either side of a boundary are each other's nearest. Those edges
    lie within a sample only under the true labels, which adds to the evidence in proportion to
    sqrt(rows) / length. A gap lets the likeness fade first. Declared blocks may be whole subjects,
    so for them only the rows at the boundaries count.
    """
    probed = probed_columns(rows, columns)
    products, widths = zip(
        *map(neighbour_products, rows.by_sample(row_scores(rows, probed))), strict=True
    )
    every = np.concatenate(products)
    at_boundary = np.concatenate([np.diff(own) != 0 for own in rows.by_sample(blocks)])
    mean = float(every[at_boundary].mean() if declared and at_boundary.any() else every.mean())
    likeness = mean / max(every.std(), 1e-9) * math.sqrt(max(len(columns), 1) / max(len(probed), 1))
    if likeness <= _STANDS_OUT:
        return 0
    bias, gap = likeness * math.sqrt(len(blocks)) / length, 0
    while bias > _TOLERATED_BIAS and gap < length // (2 if declared else 3):
        bias, gap = bias * mean / max(widths), gap + 1
    return gap
