"""Samples that hold the same subjects in the same order, with no column to say so.

Two models' predictions for one test set are such. Compared as unrelated rows, they hide a change
that is small beside the differences between subjects.
"""

from dataclasses import replace

import numpy as np

from edgecount.base.arrays import Singles
from edgecount.design.gather import Gathered
from edgecount.design.readings import Structure, Trial, settled
from edgecount.design.rows.clusters import in_clusters
from edgecount.design.rows.memory import find_memory
from edgecount.design.rows.order import sorting
from edgecount.design.rows.scores import bounded, probed_columns, row_scores

_LONGEST_PERIOD = 12
_FEWEST_ROWS, _PROBED_ROWS, _PROBED_COLUMNS = 10, 256, 64
_SURE = 5.0
_NOTICE = (
    "Each row is like the row at its place in the other sample, so the rows were also compared as "
    "pairs. Set block_size 1 if they are unrelated."
)


def find_aligned(rows: Gathered, plain: Trial) -> Structure | None:
    """Both tests are run. The unpaired one comes first, since copies look just like this."""
    size = rows.sizes[0]
    if rows.sizes != [size, size] or size < _FEWEST_ROWS or not plain.columns:
        return None
    samples = rows.by_sample(np.arange(2 * size))
    columns = list(plain.columns[:: -(-len(plain.columns) // _PROBED_COLUMNS)])
    heads = np.concatenate([rows.take_cells(own[:_PROBED_ROWS], columns) for own in samples])
    first, second = np.split(bounded(heads), 2)
    if np.array_equal(first, second) or not are_aligned(first, second, errors=_SURE):
        return None
    if are_ordered(rows, plain.columns):  # the k-th smallest values of any two samples are alike
        return None
    places = np.empty(2 * size, np.int64)
    places[samples[0]] = places[samples[1]] = np.arange(size)
    pairs = in_clusters(rows, plain, None, places)
    return settled(replace(plain, share=0.5), replace(pairs, share=0.5), notice=_NOTICE)


def are_aligned(first: Singles, second: Singles, errors: float) -> bool:
    """Whether rows at one place are closer than those a few places apart, by so many errors.

    They are not if the samples only follow one pattern, such as alternating sexes.
    """
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    own = np.abs(first - second).sum(axis=1)
    limit = own.mean() + errors * own.std() / np.sqrt(len(own))
    shifts = range(2, min(_LONGEST_PERIOD + 1, len(first) // 2))
    return all(
        np.abs(first - np.roll(second, k, axis=0)).sum(axis=1).mean() >= limit for k in shifts
    )


def are_ordered(rows: Gathered, columns: tuple[int, ...]) -> bool:
    probed = probed_columns(rows, columns)
    samples = rows.by_sample(np.arange(len(rows.group_of_row)))
    is_sorted = all(2 * sorting(rows, own, probed)[0][-1] >= len(own) for own in samples)
    return is_sorted or find_memory(rows.by_sample(row_scores(rows, probed))) is not None
