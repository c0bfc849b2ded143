"""A statistic and its null law, as they appear in a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Statistic:
    """One statistic. A member is null where it has no meaning."""

    value: float | None
    null_mean: float | None
    null_variance: float | None
    z: float | None
    p_value: float


@dataclass(frozen=True)
class NullDistribution:
    """A histogram of the chosen statistic when the samples do not differ."""

    bin_edges: list[float]
    probabilities: list[float]
    observed: float
