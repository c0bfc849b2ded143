"""The options of a test. The library, the HTTP API and the command line all read them here."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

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
        return self.permutations or min(max(999, math.ceil(20 / self.alpha)), MAX_PERMUTATIONS)

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.calibration != "asymptotic" and 1 / (1 + self.relabellings) > self.alpha:
            raise ValueError(
                f"{self.relabellings} permutations cannot give a p-value as small as alpha = "
                f"{self.alpha:g}; raise permutations or alpha, or use calibration 'asymptotic'"
            )
        return self
