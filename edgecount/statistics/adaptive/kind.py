"""The adaptive statistic as the catalogue lists it."""

from typing import TYPE_CHECKING

from edgecount.statistics.edge.kinds import counting_seconds
from edgecount.statistics.kind import StatisticKind

if TYPE_CHECKING:
    from edgecount.calibration.procedure import Procedure
    from edgecount.statistics.ground import Ground
    from edgecount.statistics.options import TestOptions
    from edgecount.work import Work


def _procedure(ground: "Ground", options: "TestOptions", work: "Work") -> "Procedure":
    from edgecount.statistics.adaptive.adaptive_test import AdaptiveTest

    return AdaptiveTest(ground, options.graph, work)


ADAPTIVE = StatisticKind(
    name="adaptive",
    procedure=_procedure,
    seconds=lambda load: counting_seconds(load, 5e-3, load.k + 2 * load.columns),
    uses_graph=True,
    needs_directed_graph=True,
    has_formula=False,
)
