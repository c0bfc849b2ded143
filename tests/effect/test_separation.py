import numpy as np
import pytest
from scipy import stats

from edgecount import two_sample_test

GRID = np.linspace(-12, 12, 4001)


def truth(shift, p=0.5):
    """The separation and the Bayes error."""
    f, g = stats.norm.pdf(GRID), stats.norm.pdf(GRID, shift)
    overlap, error = f * g / (p * f + (1 - p) * g), np.minimum(p * f, (1 - p) * g)
    return 1 - np.trapezoid(overlap, GRID), np.trapezoid(error, GRID)


def test_a_small_shift_in_large_samples_is_significant_and_small():
    x, y = np.random.default_rng(0).normal(size=(2, 50_000, 1))
    result = two_sample_test(x, y + 0.15, explain=False)
    assert result.p_value < 1e-50 and result.effect.magnitude == "small"


@pytest.mark.parametrize("n1", [10_000, 17_000])
def test_both_estimates_find_the_integral_in_one_column(n1):
    p = n1 / 20_000
    separation, best_error = truth(1.5, p)
    points = np.random.default_rng(0).normal(size=20_000)
    effect = two_sample_test(points[:n1], points[n1:] + 1.5, k=5, explain=False).effect
    assert (effect.separation, effect.graph_separation) == pytest.approx(
        (separation,) * 2, abs=0.03
    )
    assert separation - 0.05 < effect.interval[0] < separation < effect.interval[1] == 1
    assert effect.henze_penrose == pytest.approx(1 - 2 * p * (1 - p) * (1 - effect.separation))
    assert effect.bayes_error[0] < best_error < effect.bayes_error[1]


@pytest.mark.parametrize(("shift", "width"), [(0, 10), (1, 5), (1, 60)])
def test_intervals_hold_the_truth_in_many_columns(shift, width):
    random, effects = np.random.default_rng(1), []
    for _ in range(40):
        x, y = random.normal(size=(2, 150, width))
        y[:, 0] += shift
        effects.append(two_sample_test(x, y, permutations=19, explain=False).effect)
    separation, gap = max(truth(shift)[0], 0), 2 * stats.norm.cdf(shift / 2) - 1
    assert np.mean([one.separation for one in effects]) == pytest.approx(separation, abs=0.04)
    assert sum(one.interval[0] <= separation for one in effects) >= 37
    assert sum(one.gap_interval[0] <= gap <= one.gap_interval[1] for one in effects) >= 37


def test_the_gap_is_at_least_each_column_s_kolmogorov_distance():
    x, y = np.random.default_rng(2).gamma(2, size=(2, 300, 4)).round(1)
    y[:, 2] *= 1.4
    distances = [stats.ks_2samp(x[:, j], y[:, j]).statistic for j in range(4)]
    assert two_sample_test(x, y).effect.gap >= max(distances) - 1e-12
    alone = two_sample_test(x[:, 2], y[:, 2].round(1)).effect.gap
    assert alone == pytest.approx(stats.ks_2samp(x[:, 2], y[:, 2].round(1)).statistic, abs=0.03)


@pytest.mark.parametrize(
    ("shift", "rows", "verdict", "words"),
    [
        (0.05, 20_000, "equivalent", "equivalent within 5%"),
        (0.3, 5000, "different", "differ by more than 5%"),
        (0.1, 200, "inconclusive", "More rows would settle it"),
    ],
)
def test_a_margin_says_whether_a_difference_matters(shift, rows, verdict, words):
    x, y = np.random.default_rng(3).normal(size=(2, rows, 3))
    y[:, 0] += shift
    result = two_sample_test(x, y, margin=0.05, permutations=19)
    assert result.verdict == verdict and words in result.explanation.summary


def test_many_rows_of_few_subjects_prove_no_equivalence():
    random, subject = np.random.default_rng(4), np.arange(20_000) // 1000
    level = 0.02 * random.normal(size=20)[subject] + random.normal(size=20_000)
    table = {"level": level, "subject": subject, "arm": subject % 2}
    options = {"group_column": "arm", "cluster_column": "subject", "margin": 0.05}
    assert two_sample_test(data=table, **options).verdict == "inconclusive"
