"""The options of a test. The library, the HTTP API and the command line all read them here."""

from typing import Self

from pydantic import model_validator

from edgecount.base.errors import InvalidInput
from edgecount.base.options import Options
from edgecount.calibration.options import CalibrationOptions
from edgecount.graphs.kinds.kind import GraphKind, GraphSize
from edgecount.graphs.options import GraphOptions
from edgecount.points.options import Metric, Scale, check_matrix_rows, distance_of
from edgecount.statistics.catalogue import STATISTICS, StatisticName
from edgecount.statistics.kind import LOOKUP_SECONDS, StatisticKind, Workload


class _StatisticOptions(Options):
    graph: GraphOptions = GraphOptions()
    """Which rows count as neighbours."""
    metric: Metric = "euclidean"
    """`braycurtis` and `jaccard` are for counts, and take up to 10,000 rows."""
    scale: Scale = "standard"
    """Column scaling on the pooled rows. It applies to metrics euclidean and manhattan only."""
    statistic: StatisticName | None = None
    """Left out: `adaptive`, or `max` with `asymptotic` calibration or a named graph kind or k."""


class TestOptions(CalibrationOptions, _StatisticOptions):
    @property
    def graph_kind(self) -> GraphKind:
        return self.graph.chosen

    @property
    def chosen_statistic(self) -> StatisticName:
        if self.statistic is not None:
            return self.statistic
        named = self.graph.kind or self.graph.k or not self.relabels
        return "max" if named else "adaptive"

    @property
    def statistic_kind(self) -> StatisticKind:
        return STATISTICS[self.chosen_statistic]

    def check_size(self, n1: int, n2: int, columns: int | None) -> None:
        """Refuse samples that this test cannot serve. Given distances have no `columns`."""
        statistic, rows = self.statistic_kind, n1 + n2
        if columns is not None:
            check_matrix_rows(self.metric, rows)
        if statistic.uses_graph:
            size = GraphSize(rows, columns, self.graph.k_for(rows))
            if problem := self.graph_kind.size_problem(size):
                raise InvalidInput(problem)
        elif columns is None:
            raise InvalidInput(
                f"statistic '{statistic.name}' needs points, not distances; use adaptive or max"
            )
        if problem := statistic.size_problem(self._workload(n1, n2, columns or rows, 1)):
            raise InvalidInput(f"statistic '{statistic.name}' {problem}")

    def graph_seconds(self, rows: int, columns: int) -> float:
        """Costs are for one core, from a fixed rule, so that they do not depend on the machine."""
        if not self.statistic_kind.uses_graph:
            return 0.0
        if distance_of(self.metric) == "given":
            return 1e-9 * rows**2 * (columns + 20) + self.graph_kind.seconds(rows, 1, 1, "exact")
        return self.graph_kind.seconds(rows, columns, self.graph.k_for(rows), self.graph.engine)

    def decision_seconds(self, n1: int, n2: int, columns: int, observed: int = 1) -> float:
        """The p-values of so many labellings, once the graph is built."""
        looking_up = LOOKUP_SECONDS * observed if self.graph_kind.edge_law else 0.0
        return looking_up + self.statistic_kind.seconds(self._workload(n1, n2, columns, observed))

    def seconds(self, n1: int, n2: int, columns: int) -> float:
        """One whole test."""
        rows = n1 + n2
        building = pooling_seconds(rows, columns) + self.graph_seconds(rows, columns)
        return building + self.decision_seconds(n1, n2, columns)

    def _workload(self, n1: int, n2: int, columns: int, observed: int) -> Workload:
        relabellings = self.relabellings if self.relabels else 0
        return Workload(n1, n2, columns, self.graph.k_for(n1 + n2), observed, relabellings)

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        statistic, kind, graph = self.statistic_kind, self.graph_kind, self.graph
        name = statistic.name
        conflicts = {
            f"{self.relabellings} permutations cannot give a p-value as small as alpha = "
            f"{self.alpha:g}; raise permutations or alpha, or use calibration 'asymptotic'": (
                self.relabels and 1 / (1 + self.relabellings) > self.alpha
            ),
            f"statistic '{name}' has no asymptotic law; use calibration 'auto', or statistic "
            "'max'": not (statistic.has_formula or self.relabels),
            f"statistic '{name}' needs graph 'knn'; on '{kind.name}' use 'max' or 'original'": (
                statistic.needs_directed_graph and not kind.directed
            ),
            f"statistic '{name}' never varies on a {kind.name}; use 'original'": (
                statistic.needs_uneven_degrees and kind.regular
            ),
            f"graph '{kind.name}' has no k; leave k out, or use knn or mst": (
                not kind.scales and (graph.k or 1) != 1
            ),
            f"graph '{kind.name}' is always exact; leave engine out, or use knn or mst": (
                not kind.scales and graph.engine == "hnsw"
            ),
            f"graph '{kind.name}' needs metric 'euclidean'; for other metrics use knn or mst": (
                kind.euclidean_only and self.metric != "euclidean"
            ),
            f"statistic '{name}' uses no graph or metric; leave them out, or use 'max'": (
                not statistic.uses_graph
                and (bool(graph.kind or graph.k) or self.metric != "euclidean")
            ),
        }
        for message, conflict in conflicts.items():
            if conflict:
                raise ValueError(message)
        return self


def pooling_seconds(rows: int, columns: int) -> float:
    return 2e-4 + 2e-8 * rows * columns
