"""The one decision on what each column is for and which rows go together."""

from dataclasses import dataclass

from edgecount.base.arrays import Longs
from edgecount.base.notice import Notice
from edgecount.design.gather import Gathered
from edgecount.design.options import SampleOptions
from edgecount.design.roles import Roles
from edgecount.design.serial import detect_serial
from edgecount.design.units import Grouping, declared_blocks, detected_blocks, subject_units

_IGNORED = Notice(
    "dependent_rows",
    "The rows look dependent, but calibration 'asymptotic' treats them as independent, so "
    "the p-value may be too small. Calibration 'auto' allows for the dependence.",
)


@dataclass(frozen=True)
class Design:
    roles: Roles
    grouping: Grouping


def choose_design(
    rows: Gathered, roles: Roles, varying: Longs, options: SampleOptions, *, relabels: bool
) -> Design:
    """A test that never `relabels` overrides dependence that was only detected."""
    grouping = _grouping(rows, roles, varying, options)
    if grouping.dependence and not (relabels or grouping.dependence.declared):
        grouping = Grouping(grouping.units, None, (_IGNORED,))
    return Design(roles, grouping)


def _grouping(rows: Gathered, roles: Roles, varying: Longs, options: SampleOptions) -> Grouping:
    if roles.subject is not None:
        name, cells = rows.columns[roles.subject].name, rows.cells(roles.subject)
        declared = options.cluster_column is not None
        return subject_units(name, cells, rows.group_of_row, declared=declared)
    if options.block_size is not None:
        return declared_blocks(options.block_size, rows.group_of_row, rows.sizes)
    serial = detect_serial(rows, roles, varying)
    return Grouping() if serial is None else detected_blocks(serial, rows.group_of_row, rows.sizes)
