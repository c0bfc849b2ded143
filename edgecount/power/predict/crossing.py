"""Where a noisy curve first reaches a target. The curve need not be monotone."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from scipy.special import ndtri

from edgecount.power.simulate.tally import Estimate

_REFINEMENTS = 12


@dataclass(frozen=True)
class Crossing:
    value: float
    low: float
    high: float


@dataclass
class CrossingSearch:
    """Climbs a ladder of positive values, then narrows the first step that crosses the target."""

    power_at: Callable[[float], Estimate]
    target: float
    whole: bool
    """True if values are counts."""
    tried: dict[float, Estimate] = field(default_factory=dict)

    def first_crossing(self, ladder: Iterable[float]) -> Crossing | None:
        below = None
        for value in ladder:
            if self._try(value).power >= self.target:
                return (
                    Crossing(value, value, value) if below is None else self._narrow(below, value)
                )
            below = value
        return None

    def _try(self, value: float) -> Estimate:
        if value not in self.tried:
            self.tried[value] = self.power_at(value)
        return self.tried[value]

    def _gap(self, power: float) -> float:
        """The distance above the target on the probit scale, where power curves are straighter."""
        return float(ndtri(min(max(power, 1e-4), 1 - 1e-4)) - ndtri(self.target))

    def _narrow(self, low: float, high: float) -> Crossing:
        # The slope comes from points far enough from the target that noise does not swamp it.
        far_low, far_high = low, high
        for _ in range(_REFINEMENTS):
            under, over = (self._gap(self.tried[end].power) for end in (low, high))
            value = low * (high / low) ** min(max(under / (under - over), 0.05), 0.95)
            if self.whole:
                if high - low <= 1:
                    return Crossing(high, low, high)
                value = min(max(round(value), low + 1), high - 1)
            estimate = self._try(value)
            if estimate.low <= self.target <= estimate.high:
                return self._project(value, far_low, far_high)
            gap = self._gap(estimate.power)
            low, high = (value, high) if gap < 0 else (low, value)
            far_low, far_high = (value if gap < -0.3 else far_low, value if gap > 0.3 else far_high)
        return Crossing(high, low, high)

    def _project(self, value: float, low: float, high: float) -> Crossing:
        """Carry the estimate at `value`, and its interval, along the slope to the target."""
        rise = self._gap(self.tried[high].power) - self._gap(self.tried[low].power)
        estimate = self.tried[value]
        centre, least, most = (
            value * math.exp(min(max(-self._gap(power) * math.log(high / low) / rise, -2), 2))
            for power in (estimate.power, estimate.high, estimate.low)
        )
        centre = min(max(centre, low), high)
        if self.whole:
            return Crossing(math.ceil(centre), math.floor(least), math.ceil(max(most, centre)))
        return Crossing(centre, min(least, centre), max(most, centre))
