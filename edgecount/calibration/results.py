"""A statistic and its null law, as they appear in a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Statistic:
    """One statistic. A member is null where it has no meaning."""

    value: float | None
    """For the samples as given."""
    null_mean: float | None
    """Its mean when the samples do not differ."""
    null_variance: float | None
    """Its variance when the samples do not differ."""
    z: float | None
    """How many standard deviations `value` lies from `null_mean`."""
    p_value: float
    """Of this statistic on its own, with no correction for looking at several."""


@dataclass(frozen=True)
class NullDistribution:
    """A histogram of the chosen statistic when the samples do not differ."""

    bin_edges: list[float]
    """In rising order, and one more than there are bins."""
    probabilities: list[float]
    """The chance of each bin."""
    observed: float
    """The statistic of the samples as given. Larger is stronger evidence."""
