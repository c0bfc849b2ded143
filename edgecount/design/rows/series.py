"""Rows that are like their neighbours: a series, or a table whose order is unexplained.

Only a memory that fades within a small part of each sample settles that it is a series.
"""

from dataclasses import replace

import numpy as np

from edgecount.base.arrays import Flags, Longs, Singles
from edgecount.design.gather import Gathered
from edgecount.design.readings import (
    INDEPENDENT,
    Reading,
    Structure,
    Trial,
    dependence_notice,
    settled,
)
from edgecount.design.rows.blocks import (
    detected_blocks,
    halved,
    is_long,
    matching_blocks,
    shortest_blocks,
    wanders,
)
from edgecount.design.rows.memory import Memory, find_memory
from edgecount.design.rows.order import labels_run, sorting
from edgecount.design.rows.scores import probed_columns, row_scores
from edgecount.design.rows.units import combined
from edgecount.design.summary import Settling
from edgecount.tables.table import quoted


def find_series(rows: Gathered, plain: Trial, sortable: list[int]) -> Structure | None:
    """`sortable` are the columns by which the table may have been sorted."""
    if not labels_run(rows):
        return None
    probed = probed_columns(rows, plain.columns)
    scores = rows.by_sample(row_scores(rows, probed))
    if find_memory(scores) is None:
        return None
    residuals, is_sorted = _unexplained(
        rows, scores, probed, sortable, plain.grouping.stratum_of_row
    )
    if (memory := find_memory(residuals)) is None:
        return None
    whole = detected_blocks(rows, plain, memory)
    stretches = np.count_nonzero(np.diff(rows.group_of_row)) < len(rows.sizes)
    notice = _describe(memory, whole)
    is_series = stretches and not (is_sorted or memory.uneven)
    if is_series and not is_long(memory.overall, rows.sizes):
        return settled(whole, notice=notice)
    if wandering := bool(is_series and wanders(memory, scores)):
        whole = halved(rows, plain)
    elif is_series and (short := shortest_blocks(rows, plain, memory)):
        readings = (
            Reading((whole,), "neighbouring rows stay alike for long", _length_of(whole)),
            Reading((short,), "the likeness of neighbouring rows fades quickly", _length_of(short)),
        )
        return Structure(readings, dependence_notice(notice))
    matched = matching_blocks(rows, plain, scores, wandering=wandering) if stretches else None
    notice, trials = _describe(memory, matched or whole), [matched or whole]
    slow = np.array([is_long(own, rows.sizes) for own in memory.columns])
    if rows.distances is None and (
        quick := _on_quick_columns(rows, plain, residuals, probed, slow)
    ):
        names = quoted(*(rows.columns[j].name for j in np.array(probed)[slow]))
        notice += f" The columns other than {names} were also tested on their own."
        trials = [replace(trial, share=0.5) for trial in (*trials, quick)]
    series = "neighbouring rows depend on each other, as in a time series"
    readings = (
        # Sorting two samples makes their matching stretches err in the same direction.
        Reading(tuple(trials), series, _length_of(whole), confirms_only=matched is not None),
        Reading((plain,), "the rows are independent, and only stored in some order", INDEPENDENT),
    )
    return Structure(readings, dependence_notice(notice))


def _length_of(trial: Trial) -> Settling:
    assert trial.grouping.dependence is not None
    return Settling(block_size=trial.grouping.dependence.block_size)


def _on_quick_columns(
    rows: Gathered, plain: Trial, residuals: list[Singles], probed: list[int], slow: Flags
) -> Trial | None:
    """The columns with a short memory need not pay for those with a long one."""
    if slow.all() or not slow.any():
        return None
    rest = replace(plain, columns=tuple(np.array(probed)[~slow].tolist()))
    left = find_memory([np.ascontiguousarray(one[:, ~slow]) for one in residuals], suspected=True)
    if left is None:
        return rest
    return None if is_long(left.overall, rows.sizes) else detected_blocks(rows, rest, left)


def _unexplained(
    rows: Gathered,
    samples: list[Singles],
    probed: list[int],
    sortable: list[int],
    strata: Longs | None,
) -> tuple[list[Singles], bool]:
    """The scores less what sorting and strata account for, and whether a sample is sorted.

    A clock is no evidence either.
    """
    residuals, is_sorted = [], False
    for scores, own in zip(samples, rows.by_sample(np.arange(len(rows.group_of_row))), strict=True):
        runs, clocks = sorting(rows, own, sortable)
        is_sorted |= bool(runs[-1])
        runs = runs if strata is None else combined(runs, strata[own])
        means = [np.bincount(runs, line) / np.bincount(runs) for line in scores.T]
        residual = np.ascontiguousarray(scores - np.array(means).T[runs], np.float32)
        if rows.distances is None:
            residual[:, np.isin(probed, clocks)] = 0
        residuals.append(residual)
    return residuals, is_sorted


def _describe(memory: Memory, trial: Trial) -> str:
    found = trial.grouping.dependence
    assert found is not None
    how = (
        "the samples traded labels within each of {}" if found.paired else "{} were permuted whole"
    )
    blocks = f"{found.units:,} blocks of about {found.block_size:,} rows"
    message = (
        f"Neighbouring rows are alike (lag-1 correlation up to {memory.correlation:.2f}), so "
        f"{how.format(blocks)}. Set block_size to choose the length, or block_size 1 if the rows "
        "are independent."
    )
    if found.skipped_rows:
        message += f" To keep the blocks apart, {found.skipped_rows:,} rows were left out."
    return message
