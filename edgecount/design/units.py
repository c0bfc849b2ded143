"""Units of rows that are permuted together: subjects, or blocks of a series."""

from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Indices, Longs
from edgecount.base.errors import InvalidInput
from edgecount.base.notice import Notice
from edgecount.design.serial import Serial, block_length, gap_length
from edgecount.design.summary import Dependence
from edgecount.tables.table import quoted

_WORTH_A_WARNING = 0.25


@dataclass(frozen=True)
class Units:
    """Rows that depend on each other, and so change sample together."""

    unit_of_row: Indices
    """Numbered from 0. All rows of a unit are in one sample."""
    stratum_of_unit: Indices
    """Units trade labels only within a stratum: one for each subject that is in several samples,
    and one for all other units."""

    def take(self, rows: Longs) -> "Units":
        kept, unit_of_row = np.unique(self.unit_of_row[rows], return_inverse=True)
        strata = self.stratum_of_unit[kept]
        # A subject that is left in one group only joins the unpaired ones.
        paired = np.where(np.bincount(strata)[strata] > 1, strata + 1, 0)
        strata = np.unique(paired, return_inverse=True)[1].astype(np.int32)
        return Units(unit_of_row.astype(np.int32), strata)


@dataclass(frozen=True)
class Grouping:
    """Which rows go together, and what the result says about it."""

    units: Units | None = None
    """None when rows are independent."""
    dependence: Dependence | None = None
    """None if the test treats the rows as independent, even where it found units."""
    warnings: tuple[Notice, ...] = ()
    kept: Longs | None = None
    """The rows that take part, if not all do."""


def subject_units(name: str, cells: Floats, group_of_row: Indices, *, declared: bool) -> Grouping:
    """A unit is one subject's rows in one sample. A row with no subject stands alone."""
    groups = int(group_of_row.max()) + 1
    subject = np.unique(cells, return_inverse=True, equal_nan=False)[1]
    keys, unit_of_row = np.unique(subject * groups + group_of_row, return_inverse=True)
    owner = keys // groups
    in_several = np.bincount(owner)[owner] > 1
    if len(keys) == len(cells) and not in_several.any():
        return Grouping()
    if len(keys) == groups:
        raise InvalidInput(
            f"cluster_column {quoted(name)} has one subject in each sample, which leaves nothing "
            "to permute; name the column that identifies subjects"
        )
    strata = np.unique(np.where(in_several, owner, -1), return_inverse=True)[1]
    units = Units(unit_of_row.astype(np.int32), strata.astype(np.int32))
    message = (
        f"Column {quoted(name)} repeats like a subject id, so its {owner[-1] + 1:,} subjects "
        "were permuted whole. Set cluster_column to choose another column, or block_size 1 if "
        "the rows are independent."
    )
    warnings = () if declared else (Notice("dependent_rows", message),)
    return Grouping(units, Dependence("clusters", name, None, len(keys), declared), warnings)


def declared_blocks(length: int, group_of_row: Indices, sizes: list[int]) -> Grouping:
    if length == 1:
        return Grouping()
    if length >= max(sizes):
        raise InvalidInput(
            f"block_size {length} makes each sample one block, which leaves nothing to permute; "
            "use a fifth of the smaller sample or less"
        )
    units = _blocks([np.arange(size) // length for size in sizes], group_of_row)
    return Grouping(units, Dependence("blocks", None, length, len(units.stratum_of_unit), True))


def detected_blocks(serial: Serial, group_of_row: Indices, sizes: list[int]) -> Grouping:
    found = f"Neighbouring rows are alike (lag-1 correlation {serial.correlation:.2f})"
    if not serial.fades and serial.correlation < _WORTH_A_WARNING:
        return Grouping()
    if not serial.fades:
        message = (
            f"{found}, in the way of a sorted table or a slow trend. They were taken as "
            "independent; if they are a time series, set block_size."
        )
        return Grouping(warnings=(Notice("ordered_rows", message),))
    length, too_short = block_length(serial.correlation, sizes)
    blocks = [np.arange(size) * max(1, round(size / length)) // size for size in sizes]
    units = _blocks(blocks, group_of_row)
    message = (
        f"{found}, as in a time series, so blocks of about {length} rows were permuted whole. "
        "Set block_size to choose the length, or block_size 1 if the rows are independent."
    )
    if too_short:
        message += " The series is short for so strong a dependence: the p-value may be too small."
    kept, skipped = None, 0
    if gap := gap_length(serial, length, len(group_of_row)):
        inside = np.ones(len(group_of_row), np.bool_)
        for group, block_of_row in enumerate(blocks):
            ahead = np.append(block_of_row[gap:], [block_of_row[-1]] * gap)
            inside[group_of_row == group] = ahead == block_of_row
        kept, skipped = np.flatnonzero(inside), int(np.count_nonzero(~inside))
        message += f" To keep the blocks apart, {skipped:,} rows between them were left out."
    dependence = Dependence("blocks", None, length, len(units.stratum_of_unit), False, skipped)
    return Grouping(units, dependence, (Notice("dependent_rows", message),), kept)


def _blocks(blocks: list[Longs], group_of_row: Indices) -> Units:
    """From each sample's own numbering of its blocks."""
    unit_of_row = np.empty(len(group_of_row), np.int32)
    count = 0
    for group, block_of_row in enumerate(blocks):
        unit_of_row[group_of_row == group] = count + block_of_row
        count += int(block_of_row[-1]) + 1
    return Units(unit_of_row, np.zeros(count, np.int32))
