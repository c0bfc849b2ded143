"""The options of the public functions: as a model that checks them, and as typed keywords."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from edgecount.calibration.options import Calibration
from edgecount.design.options import SampleOptions
from edgecount.graphs.graph import Engine
from edgecount.graphs.kinds.catalogue import GraphName
from edgecount.graphs.options import GraphOptions
from edgecount.points.options import Metric, Scale
from edgecount.statistics.catalogue import StatisticName
from edgecount.verdict.options import VerdictOptions


class TwoSampleOptions(SampleOptions, VerdictOptions):
    pass


class TwoSampleKeywords(TypedDict, total=False):
    """The fields of `TwoSampleOptions`, and `k` and `engine` as short for those of `graph`."""

    graph: GraphName | GraphOptions | Mapping[str, Any]
    k: int | None
    engine: Engine
    metric: Metric
    scale: Scale
    statistic: StatisticName | None
    calibration: Calibration
    permutations: int | None
    alpha: float
    seed: int
    margin: float | None
    group_column: str | None
    groups: Sequence[str] | None
    columns: Sequence[str] | None
    exclude: Sequence[str] | None
    categorical: Sequence[str] | None
    cluster_column: str | None
    strata_column: str | None
    block_size: int | None
    explain: bool
    explain_all: bool


def parse_keywords(keywords: TwoSampleKeywords) -> TwoSampleOptions:
    options: dict[str, Any] = dict(keywords)
    graph = options.get("graph", {})
    if isinstance(graph, str | dict):
        graph = {"kind": graph} if isinstance(graph, str) else dict(graph)
        graph.update({name: options.pop(name) for name in ("k", "engine") if name in options})
        options["graph"] = graph
    return TwoSampleOptions.parse(options)
