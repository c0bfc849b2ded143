"""What subsamples of a pilot say about a test's power.

The test runs on subsamples drawn without replacement, each a true sample from the populations.
Their scores z = Phi^-1(1 - p) are standard normal if there is no difference, and about normal
around a shift if there is one, so that power = Phi(z_alpha + shift).

The mean score is a U-statistic. By Hoeffding's bound its variance is at most that of one score
times the share of the pilot in a subsample, whatever the test. The shift then grows with the
sample size as a power law, whose exponent is known only within a range.

The test on the whole pilot says whether there is a difference at all, so it sets the lower limit.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri

from edgecount.base.arrays import Floats
from edgecount.base.errors import InvalidInput
from edgecount.graphs.source import GraphSource
from edgecount.points.pooled import Pooled
from edgecount.power.simulate.dataset import stream
from edgecount.power.simulate.tally import Z_95, Estimate
from edgecount.power.simulate.threads import work_through
from edgecount.power.spec import fits, too_few_labellings
from edgecount.statistics.decide import decide
from edgecount.statistics.ground import Ground
from edgecount.statistics.options import TestOptions
from edgecount.work import Work

FEWEST_UNITS = 10
"""Independent rows, or clusters, that each pilot sample needs."""
_SECONDS_PER_SUBSAMPLE, _WHOLE_SECONDS = 0.1, 10.0
# Scores stop at 3.1 with 999 relabellings, so subsamples shrink until about half are below it.
_LARGEST_SCORE = 3.1
_LARGEST_MEAN_SCORE = 2.6
_SCORE_SPREAD = 1.1
_TRIAL_SUBSAMPLES = 16
# Measured on shifts, scale changes, correlations and clumps, from 30 to 2,000 rows. The limit is
# 1/2, but small shifts grow faster, and so do those of tests whose k grows with the sample.
_FIXED_K_EXPONENTS = (0.4, 0.6, 0.95)
_OTHER_EXPONENTS = (0.5, 0.85, 1.2)


@dataclass(frozen=True)
class WholePilot:
    sizes: list[int]
    least_shift: float
    """A one-sided 95% limit, which is positive if and only if p is below 0.05."""


@dataclass(frozen=True)
class Evidence:
    """The shift of a test's score at one size, and how it grows."""

    test: TestOptions
    n1: float
    n2: float
    shift: float
    error: float
    subsamples: int
    capped: bool
    """True if even the smallest subsamples reach the top of the scale: `shift` is then too low."""
    whole: "WholePilot | None"

    def power(self, n1: int, n2: int) -> Estimate:
        if too_few_labellings(self.test, n1, n2):
            return Estimate(0.0, 0.0, 0.0)
        slow, usual, fast = self._growth(_effective(n1, n2) / _effective(self.n1, self.n2))
        # Only a one-sided test can be biased; any other has power alpha at least.
        floor = -math.inf if self.test.statistic_kind.one_sided else 0.0
        shift = max(self.shift, floor)
        low, high = max(shift - Z_95 * self.error, floor), shift + Z_95 * self.error
        centre, least = shift * usual, min(low * slow, low * fast)
        if self.whole and self.whole.least_shift > 0:
            growth = self._growth(_effective(n1, n2) / _effective(*self.whole.sizes))
            least = max(least, self.whole.least_shift * growth[0])
        elif self.whole:
            least = min(least, 0)
        most = math.inf if self.capped else max(high * slow, high * fast, least)
        return Estimate(*(self._power(value) for value in (max(centre, least), least, most)))

    @property
    def shows_a_difference(self) -> bool:
        return self.whole.least_shift > 0 if self.whole else self.shift > Z_95 * self.error

    def _growth(self, ratio: float) -> list[float]:
        """The least, usual and greatest factor from the mean score to the shift at another size."""
        test = self.test
        fixed_k = test.statistic_kind.uses_graph and (
            not test.graph_kind.directed or test.graph.k is not None
        )
        exponents = _FIXED_K_EXPONENTS if fixed_k else _OTHER_EXPONENTS
        return sorted(ratio**exponent for exponent in exponents)

    def _power(self, shift: float) -> float:
        if shift == 0:
            return self.test.alpha
        return float(ndtr(ndtri(self.test.alpha) + shift))


def _effective(n1: float, n2: float) -> float:
    return n1 * n2 / (n1 + n2)


def _uncapped(mean: float) -> float:
    """The centre of normal scores that have this mean once they are capped."""
    shifts = np.linspace(0, _LARGEST_SCORE + 1, 200)
    room = (_LARGEST_SCORE - shifts) / _SCORE_SPREAD
    lost = _SCORE_SPREAD * (np.exp(-(room**2) / 2) / math.sqrt(2 * math.pi) - room * ndtr(-room))
    return math.copysign(float(np.interp(abs(mean), shifts - lost + lost[0], shifts)), mean)


class Pilot:
    """Pooled pilot rows in independent units: single rows, or clusters and blocks of them."""

    def __init__(self, pooled: Pooled) -> None:
        if len(pooled.group_names) != 2:
            raise InvalidInput("a pilot needs exactly two groups; choose them with `groups`")
        if pooled.units is not None and pooled.units.stratified:
            raise InvalidInput(
                "some subjects or strata are in both pilot samples, and power is predicted for "
                "independent samples only; keep each subject in one sample, or set block_size 1 "
                "if the rows are independent"
            )
        self.pooled = pooled
        self._wholes: dict[str, WholePilot | None] = {}
        rows = np.arange(len(pooled.points), dtype=np.int32)
        self._unit_of_row = rows if pooled.units is None else pooled.units.unit_of_row
        self._units = [np.unique(self._unit_of_row[pooled.group_of_row == g]) for g in (0, 1)]
        self._counts = np.array([len(units) for units in self._units], np.float64)
        self.sizes: list[int] = np.bincount(pooled.group_of_row).tolist()
        self._rows_per_unit = self.sizes / self._counts
        self.dimension = pooled.points.shape[1]
        if pooled.distance == "given" and pooled.source is not None:
            self.dimension = len(pooled.source.columns)
        if self._counts.min() < FEWEST_UNITS:
            raise InvalidInput(
                f"a pilot needs at least {FEWEST_UNITS} independent rows or clusters in each "
                f"sample, and one has {self._counts.min():.0f}; add data, or describe a model"
            )

    def evidence(self, test: TestOptions, n1: int, n2: int, seed: int, work: Work) -> Evidence:
        """From subsamples as near to the planned sizes as the pilot allows."""
        if test.relabels and test.relabellings < 999:
            test = test.model_copy(update={"permutations": 999})
        for taken in self._shrinking(test, n1, n2):
            trial = self._scores(test, taken, seed, range(_TRIAL_SUBSAMPLES), work.part(0, 0))
            if abs(trial.mean()) < _LARGEST_MEAN_SCORE:
                break
        share = float(np.max(taken / self._counts))
        count = min(max(round(40 / share), 100), 400)
        scores = self._scores(test, taken, seed, range(len(trial), len(trial) + count), work)
        error = max(float(scores.std()), _SCORE_SPREAD) * math.sqrt(share + 1 / count)
        rows1, rows2 = (taken * self._rows_per_unit).tolist()
        # Tiny subsamples have few relabellings, which caps their scores lower still.
        capped = bool(trial.mean() >= _LARGEST_MEAN_SCORE or np.median(scores) == scores.max() > 1)
        if (key := test.model_dump_json()) not in self._wholes:
            self._wholes[key] = self._whole(test, work.part(1, 1))
        shift = _uncapped(float(scores.mean()))
        return Evidence(test, rows1, rows2, shift, error, count, capped, self._wholes[key])

    def _whole(self, test: TestOptions, work: Work) -> WholePilot | None:
        n1, n2 = self.sizes
        if (
            not fits(test, n1, n2, self.dimension)
            or self._seconds(test, self._counts) > _WHOLE_SECONDS
        ):
            return None
        score = -ndtri(_p_value(self.pooled, test, work))
        return WholePilot(self.sizes, float(min(score, _LARGEST_SCORE) + ndtri(0.05)))

    def _shrinking(self, test: TestOptions, n1: int, n2: int) -> list[Floats]:
        """Units to take from each sample, from the most that are affordable to the fewest."""
        planned = np.array([n1, n2]) / self._rows_per_unit
        largest = planned * min(1, *(self._counts / 2 / planned))
        fewest, choices = np.minimum(planned.round().clip(2), FEWEST_UNITS // 2), []
        for step in range(60):
            taken = np.maximum(np.floor(largest / 2 ** (step / 2) + 1e-9), fewest)
            if fits(test, *self._rows(taken), self.dimension):
                choices.append(taken)
            if (taken == fewest).all():
                break
        if not choices:
            raise InvalidInput(
                "half of the pilot is too small for this test; add data, or lower graph.k"
            )
        return [c for c in choices if self._seconds(test, c) <= _SECONDS_PER_SUBSAMPLE] or choices[
            -1:
        ]

    def _rows(self, taken: Floats) -> tuple[int, int]:
        first, second = (taken * self._rows_per_unit).round().astype(int).tolist()
        return first, second

    def _seconds(self, test: TestOptions, taken: Floats) -> float:
        return test.seconds(*self._rows(taken), self.dimension)

    def _scores(
        self, test: TestOptions, taken: Floats, seed: int, numbers: range, work: Work
    ) -> Floats:
        p_values = work_through(
            lambda number, inner: self._subsample_p(test, taken, stream([seed, number], 0), inner),
            numbers,
            self._seconds(test, taken),
            work,
        )
        return np.asarray(np.clip(-ndtri(p_values), -_LARGEST_SCORE, _LARGEST_SCORE))

    def _subsample_p(self, test: TestOptions, taken: Floats, rng: Generator, work: Work) -> float:
        pairs = zip(self._units, taken, strict=True)
        rows = np.concatenate([rng.choice(own, int(count), replace=False) for own, count in pairs])
        if self.pooled.units is not None:
            rows = np.flatnonzero(np.isin(self._unit_of_row, rows))
        seeded = test.model_copy(update={"seed": int(rng.integers(2**53))})
        return _p_value(self.pooled.take(rows), seeded, work)


def _p_value(pooled: Pooled, test: TestOptions, work: Work) -> float:
    source = GraphSource(pooled.points, pooled.distance, work)
    ground = Ground.of(source, pooled.group_of_row, pooled.units, pooled.source)
    return decide(ground, pooled.group_of_row, test, work).p_value
