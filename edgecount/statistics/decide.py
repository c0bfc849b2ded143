"""The p-value of the statistic that the options name."""

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices
from edgecount.calibration.p_value import Decision, calibrate, calibrate_many
from edgecount.calibration.procedure import Procedure
from edgecount.graphs.source import GraphSource
from edgecount.statistics.ground import Ground
from edgecount.statistics.options import TestOptions
from edgecount.work import Work


def decide(ground: Ground, group_of_row: Indices, options: TestOptions, work: Work) -> Decision:
    """Test whether the groups differ. Rows of a unit are relabelled together."""
    procedure = fit(ground, group_of_row, options, work.part(0, 0))
    return calibrate(procedure, group_of_row, options, work, ground.units)


def fit(ground: Ground, group_of_row: Indices, options: TestOptions, work: Work) -> Procedure:
    """The statistic on these rows, ready to be calibrated."""
    source, n1 = ground.source, int(np.count_nonzero(group_of_row == 0))
    columns = None if source.distance == "given" else source.points.shape[1]
    options.check_size(n1, len(group_of_row) - n1, columns)
    return options.statistic_kind.procedure(ground, options, work)


def p_values(source: GraphSource, is_x: Flags, options: TestOptions, work: Work) -> Floats:
    """What `decide` gives for each row of `is_x`, on one set of null relabellings.

    They stop at the relabellings' floor, which is below alpha.
    """
    ground = Ground.of(source, (~is_x[0]).astype(np.int32))
    return calibrate_many(
        options.statistic_kind.procedure(ground, options, work), is_x, options, work
    )
