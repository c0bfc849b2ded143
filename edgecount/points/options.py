"""How far apart two rows are."""

from typing import Literal

Metric = Literal["euclidean", "manhattan", "cosine"]
Distance = Literal[Metric, "given"]
"""A metric on points, or `given` when the matrix holds the distances themselves."""
Scale = Literal["standard", "robust", "rank", "none"]


def applied_scale(distance: Distance, scale: Scale) -> Scale:
    """Scaling would change the angles that cosine measures, and distances have no columns."""
    return "none" if distance in ("cosine", "given") else scale
