"""How far apart two rows are."""

from typing import Literal

from edgecount.base.errors import InvalidInput

SearchMetric = Literal["euclidean", "manhattan", "cosine"]
MatrixMetric = Literal["braycurtis", "jaccard"]
"""No search prunes under these, so all their distances are computed first."""
Metric = Literal[SearchMetric, MatrixMetric]
Distance = Literal[SearchMetric, "given"]
"""What a graph is built on: a metric on points, or a matrix that holds the distances."""
Scale = Literal["standard", "robust", "rank", "none"]

MAX_MATRIX_ROWS = 10_000
"""Under a `MatrixMetric`. Their distances then take 0.8 GB."""


def measures_from_zero(metric: Metric | Distance) -> bool:
    """Whether moving the origin would change the distances, as it does angles and abundances."""
    return metric not in ("euclidean", "manhattan")


def applied_scale(metric: Metric | Distance, scale: Scale) -> Scale:
    return "none" if measures_from_zero(metric) else scale


def distance_of(metric: Metric | Distance) -> Distance:
    return "given" if metric == "braycurtis" or metric == "jaccard" else metric


def check_matrix_rows(metric: Metric, rows: int) -> None:
    if distance_of(metric) == "given" and rows > MAX_MATRIX_ROWS:
        raise InvalidInput(
            f"metric '{metric}' reaches {MAX_MATRIX_ROWS:,} rows, not {rows:,}; use fewer rows, or "
            "metric 'manhattan' on each row's shares"
        )
