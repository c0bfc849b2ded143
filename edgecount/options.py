"""The options of a test. The library, the HTTP API and the command line all read them here."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from edgecount.errors import InvalidInput

GraphKind = Literal["knn", "mst", "matching", "path", "delaunay"]
Engine = Literal["auto", "exact", "hnsw"]
Metric = Literal["euclidean", "manhattan", "cosine"]
Scale = Literal["standard", "robust", "rank", "none"]
Calibration = Literal["auto", "asymptotic", "permutation"]
EdgeStatistic = Literal["directed", "original", "weighted", "difference", "generalized", "max"]
ClassicalStatistic = Literal[
    "hotelling",
    "likelihood_ratio",
    "depth_mahalanobis",
    "depth_spatial",
    "kolmogorov_smirnov",
    "mann_whitney",
]
StatisticName = Literal["adaptive", EdgeStatistic, ClassicalStatistic]

MAX_NEIGHBOURS = 1000
MAX_PERMUTATIONS = 1_000_000
MAX_MATCHING_ROWS = 6_000
MAX_PATH_ROWS = 20_000
MAX_DELAUNAY_ROWS = {1: 10_000_000, 2: 2_000_000, 3: 500_000, 4: 50_000, 5: 5_000, 6: 1_000}
"""By the number of columns."""
MAX_DEPTH_WORK = 1e11
"""Roughly the multiplications that a depth test may take."""

Seed = Annotated[int, Field(ge=0, lt=2**53, strict=True)]


def describe_errors(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's first few complaints as one line that holds none of the input values."""
    lines = []
    for error in list(errors)[:3]:
        place = ".".join(str(step)[:40] for step in error["loc"])
        message = error["msg"].removeprefix("Value error, ")
        lines.append(f"{place}: {message}" if place else message)
    return "; ".join(lines)


class Options(BaseModel):
    """Immutable, and closed to unknown fields."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def parse(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InvalidInput(describe_errors(error.errors())) from None


class GraphOptions(Options):
    kind: GraphKind | None = None
    """The graph on the pooled rows. Left out, it is the directed K-NN graph."""
    k: Annotated[int, Field(ge=1, le=MAX_NEIGHBOURS, strict=True)] | None = None
    """Neighbours per row (default min(round(sqrt N), 30)), or successive trees (default 1)."""
    engine: Engine = "auto"
    """Exact or approximate (HNSW) search. `auto` follows a fixed rule in N, d and K."""


class TestOptions(Options):
    graph: GraphOptions = GraphOptions()
    metric: Metric = "euclidean"
    scale: Scale = "standard"
    """Column scaling on the pooled rows. It is not applied to cosine or given distances."""
    statistic: StatisticName | None = None
    """Left out: `adaptive`, or `max` with `asymptotic` calibration or a named graph kind or k."""
    calibration: Calibration = "auto"
    """`auto` permutes unless that is costly and the normal approximation is safe."""
    permutations: Annotated[int, Field(ge=1, le=MAX_PERMUTATIONS, strict=True)] | None = None
    """Random relabellings. Left out: max(999, 20 / alpha)."""
    alpha: Annotated[float, Field(gt=0, lt=1, strict=True)] = 0.05
    """The false-alarm rate at which `reject` turns true."""
    seed: Seed = 0

    @property
    def kind(self) -> GraphKind:
        return self.graph.kind or "knn"

    @property
    def chosen_statistic(self) -> StatisticName:
        if self.statistic is not None:
            return self.statistic
        named = self.graph.kind or self.graph.k or self.calibration == "asymptotic"
        return "max" if named else "adaptive"

    def k_for(self, rows: int) -> int:
        """Neighbours or trees for a pooled sample of this size."""
        if self.graph.k is not None:
            return self.graph.k
        return min(round(math.sqrt(rows)), 30) if self.kind == "knn" else 1

    @property
    def relabellings(self) -> int:
        return self.permutations or max(999, math.ceil(min(20 / self.alpha, MAX_PERMUTATIONS)))

    def check_size(self, n1: int, n2: int, columns: int | None) -> None:
        """Refuse samples that this test cannot serve. Given distances have no `columns`."""
        if self.chosen_statistic in get_args(ClassicalStatistic):
            problem = self._classical_problem(n1, n2, columns)
        else:
            problem = self._graph_problem(n1 + n2, columns)
        if problem:
            raise InvalidInput(problem)

    def _graph_problem(self, rows: int, columns: int | None) -> str | None:
        k, most = self.k_for(rows), {"matching": MAX_MATCHING_ROWS, "path": MAX_PATH_ROWS}
        if self.kind == "knn" and k >= rows:
            return f"graph.k = {k} must be below the {rows} pooled rows; lower k"
        if self.kind == "mst" and k > rows // 2:
            return f"graph.k = {k} trees do not fit {rows} rows; lower k to {rows // 2} or less"
        if self.kind == "delaunay":
            if columns not in MAX_DELAUNAY_ROWS:
                widest = max(MAX_DELAUNAY_ROWS)
                return f"graph 'delaunay' needs points with 1 to {widest} columns; use knn or mst"
            most["delaunay"] = MAX_DELAUNAY_ROWS[columns]
        if rows > most.get(self.kind, rows):
            limit = most[self.kind]
            return f"graph '{self.kind}' reaches {limit:,} rows here, not {rows:,}; use knn or mst"
        return None

    def _classical_problem(self, n1: int, n2: int, columns: int | None) -> str | None:
        name, rows = self.chosen_statistic, n1 + n2
        if columns is None:
            return f"statistic '{name}' needs points, not distances; use adaptive or max"
        if name in ("kolmogorov_smirnov", "mann_whitney") and columns > 1:
            return f"statistic '{name}' takes one column, not {columns}; pick one or use adaptive"
        if name == "hotelling" and rows <= columns + 1:
            return f"statistic '{name}' needs over {columns + 1} pooled rows; use adaptive"
        if name == "depth_mahalanobis" and n1 <= columns + 1:
            return f"statistic '{name}' needs over {columns + 1} rows in x; use depth_spatial"
        labellings = 1 if self.calibration == "asymptotic" else self.relabellings
        work = {
            "depth_mahalanobis": rows * (columns**2 + 200) * labellings,
            "depth_spatial": rows**2 * (columns + 8) * max(labellings, 256) / 8,
        }
        if work.get(name, 0) > MAX_DEPTH_WORK:
            return (
                f"statistic '{name}' is out of reach for {rows:,} rows of {columns} columns; "
                "use fewer rows or permutations, or adaptive"
            )
        return None

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        name, kind, graph = self.chosen_statistic, self.kind, self.graph
        classical = name in get_args(ClassicalStatistic)
        searched = kind in ("knn", "mst")
        conflicts = {
            f"{self.relabellings} permutations cannot give a p-value as small as alpha = "
            f"{self.alpha:g}; raise permutations or alpha, or use calibration 'asymptotic'": (
                self.calibration != "asymptotic" and 1 / (1 + self.relabellings) > self.alpha
            ),
            "statistic 'adaptive' has no asymptotic law; use calibration 'auto', or statistic "
            "'max'": name == "adaptive" and self.calibration == "asymptotic",
            f"statistic '{name}' needs graph 'knn'; on '{kind}' use 'max' or 'original'": (
                name in ("adaptive", "directed") and kind != "knn"
            ),
            "statistic 'difference' never varies on a matching; use 'original'": (
                name == "difference" and kind == "matching"
            ),
            f"graph '{kind}' has no k; leave k out, or use knn or mst": (
                not searched and (graph.k or 1) != 1
            ),
            f"graph '{kind}' is always exact; leave engine out, or use knn or mst": (
                not searched and graph.engine == "hnsw"
            ),
            "graph 'delaunay' needs metric 'euclidean'; for other metrics use knn or mst": (
                kind == "delaunay" and self.metric != "euclidean"
            ),
            f"statistic '{name}' uses no graph or metric; leave them out, or use 'max'": (
                classical and (bool(graph.kind or graph.k) or self.metric != "euclidean")
            ),
        }
        for message, conflict in conflicts.items():
            if conflict:
                raise ValueError(message)
        return self
