"""The edge-count statistics as the catalogue lists them."""

from typing import TYPE_CHECKING

from edgecount.statistics.edge.formulas import DIFFERENCE, EDGE_STATISTICS, EdgeStatistic
from edgecount.statistics.kind import StatisticKind, Workload

if TYPE_CHECKING:
    from edgecount.calibration.procedure import Procedure
    from edgecount.statistics.ground import Ground
    from edgecount.statistics.options import TestOptions
    from edgecount.work import Work


def counting_seconds(load: Workload, setting_up: float, per_row: int) -> float:
    """For a statistic that adds up so many terms for each row."""
    counting = 1e-8 * per_row + load.labellings * (1e-9 + 5e-11 * per_row)
    return setting_up + load.drawing_seconds + load.rows * counting


def _kind(statistic: EdgeStatistic) -> StatisticKind:
    def procedure(ground: "Ground", options: "TestOptions", work: "Work") -> "Procedure":
        from edgecount.statistics.edge.edge_test import EdgeTest
        from edgecount.statistics.edge.exact_law import ExactEdgeTest

        graph, kind = ground.source.graph(options.graph), options.graph_kind
        test = ExactEdgeTest if kind.edge_law and len(graph.counts) > 1 else EdgeTest
        return test(graph, kind, statistic, work)

    return StatisticKind(
        name=statistic.name,
        procedure=procedure,
        seconds=lambda load: counting_seconds(load, 5e-4, load.k),
        uses_graph=True,
        needs_directed_graph=statistic.needs_directed_graph,
        needs_uneven_degrees=statistic is DIFFERENCE,
        one_sided=statistic.one_sided,
        edge=statistic,
    )


EDGE_KINDS = tuple(map(_kind, EDGE_STATISTICS))
