"""Running sums over data sets, and the interval that they give."""

import math
from dataclasses import dataclass
from typing import Self

from scipy.special import stdtrit

Z_95 = 1.959964


@dataclass(frozen=True)
class Estimate:
    power: float
    low: float
    high: float

    @property
    def interval(self) -> list[float]:
        return [self.low, self.high]

    @property
    def reach(self) -> float:
        """How far the interval extends from the power."""
        return max(self.high - self.power, self.power - self.low)


@dataclass(frozen=True)
class Tally:
    """Each data set gives one unbiased estimate of the power, between 0 and 1."""

    draws: int = 0
    total: float = 0.0
    squares: float = 0.0
    trials: int = 0
    """The label vectors that were tested, or the nodes that were integrated over."""
    slack: float = 0.0
    """The sum of allowances for approximation error, which more data sets do not shrink."""

    @classmethod
    def of(cls, power: float, trials: int, slack: float = 0.0) -> Self:
        return cls(1, power, power * power, trials, slack)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def power(self) -> float:
        return self.total / self.draws

    @property
    def allowance(self) -> float:
        return self.slack / self.draws

    def estimate(self) -> Estimate:
        """Student's interval, and never less than Wilson's for the trials behind it.

        With one trial per data set, which is plain replication, it is Wilson's alone.
        """
        low, high = wilson(self.power, self.trials)
        if self.trials > self.draws:
            reach = self._student_reach() + self.allowance
            low, high = min(low, self.power - reach), max(high, self.power + reach)
        return Estimate(self.power, max(low, 0.0), min(high, 1.0))

    def _student_reach(self) -> float:
        if self.draws < 2:
            return 1.0
        variance = max(self.squares - self.total * self.power, 0.0) / (self.draws - 1)
        return float(stdtrit(self.draws - 1, 0.975)) * math.sqrt(variance / self.draws)


def wilson(share: float, trials: int) -> tuple[float, float]:
    pull = Z_95**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return min(centre - reach, share), max(centre + reach, share)
