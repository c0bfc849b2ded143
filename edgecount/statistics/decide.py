"""The p-value of the statistic that the options name."""

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices
from edgecount.calibration.p_value import Decision, calibrate, calibrate_many
from edgecount.design.rows.units import Units
from edgecount.graphs.source import GraphSource
from edgecount.statistics.ground import Ground
from edgecount.statistics.options import TestOptions
from edgecount.work import Work


def decide(
    source: GraphSource,
    group_of_row: Indices,
    options: TestOptions,
    work: Work,
    units: Units | None = None,
) -> Decision:
    """Test whether the groups differ. Rows of a unit are relabelled together."""
    n1 = int(np.count_nonzero(group_of_row == 0))
    columns = None if source.distance == "given" else source.points.shape[1]
    options.check_size(n1, len(group_of_row) - n1, columns)
    ground = Ground(source, units, None if units is None else units.sizes(group_of_row))
    procedure = options.statistic_kind.procedure(ground, options, work.part(0, 0))
    return calibrate(procedure, group_of_row, options, work, units)


def p_values(source: GraphSource, is_x: Flags, options: TestOptions, work: Work) -> Floats:
    """What `decide` gives for each row of `is_x`, on one set of null relabellings."""
    procedure = options.statistic_kind.procedure(Ground(source), options, work)
    return calibrate_many(procedure, is_x, options, work)
