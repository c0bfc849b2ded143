"""Whether effect sizes, their intervals, margins and small p-values tell the truth."""

import argparse
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.optimize import brentq

from benchmarks.accuracy.faults import load
from benchmarks.harness import print_header, print_row
from edgecount import two_sample_test

_GRID = np.linspace(-30, 30, 60_001)


def truth(f: np.ndarray, g: np.ndarray) -> tuple[float, float]:
    """The separation and the total variation of two densities on the grid, for equal samples."""
    step = _GRID[1] - _GRID[0]
    return 1 - np.sum(2 * f * g / (f + g + 1e-300)) * step, np.sum(np.abs(f - g)) * step / 2


def of_shift(size: float) -> tuple[float, float]:
    return truth(stats.norm.pdf(_GRID), stats.norm.pdf(_GRID, size))


def by_ratio(log_ratio: np.ndarray) -> tuple[float, float]:
    """The same from log(g / f) at many draws of f."""
    ratio = np.exp(np.minimum(log_ratio, 500))
    return 1 - np.mean(2 * ratio / (1 + ratio)), 1 - np.mean(np.minimum(ratio, 1))


Change = Callable[[np.ndarray, Generator], np.ndarray]
SHIFT = brentq(lambda size: of_shift(size)[0] - 0.2, 0, 3)


def cases() -> dict[str, tuple[int, int, Change, tuple[float, float], float | None]]:
    """Rows a side, columns, what is done to y, (separation, variation), and the gap if known."""
    z = np.random.default_rng(0).normal(size=(400_000, 10))

    def shifted(rows: int, width: int, size: float, moved: int = 1) -> Any:
        shift = size / np.sqrt(moved) * (np.arange(width) < moved)
        return (
            rows,
            width,
            lambda y, _: y + shift,
            of_shift(size),
            of_shift(size)[1] if moved == 1 else None,
        )

    def mixed(y: np.ndarray, random: Generator) -> np.ndarray:
        return y + 4 * (np.arange(10) == 0) * (random.random((len(y), 1)) < 0.25)

    def correlated(y: np.ndarray, random: Generator) -> np.ndarray:
        y[:, 1] = 0.8 * y[:, 0] + 0.6 * y[:, 1]
        return y

    norm = stats.norm
    return {
        "no difference": shifted(100, 20, 0),
        "no difference, more rows": shifted(500, 5, 0),
        "one column shifted": shifted(100, 5, SHIFT),
        "the same, wider": shifted(500, 20, SHIFT),
        "the same, widest": shifted(100, 200, SHIFT),
        "the same, widest, more rows": shifted(500, 200, SHIFT),
        "a shift spread over all": shifted(500, 20, SHIFT, 20),
        "the same, fewer rows": shifted(100, 20, SHIFT, 20),
        "a small shift": shifted(500, 20, 0.15),
        "a large shift": shifted(100, 20, 4),
        "spread x1.3": (
            500,
            10,
            lambda y, _: 1.3 * y,
            by_ratio((norm.logpdf(z, 0, 1.3) - norm.logpdf(z)).sum(1)),
            None,
        ),
        "two columns correlated 0.8": (
            500,
            10,
            correlated,
            by_ratio(norm.logpdf(z[:, 1], 0.8 * z[:, 0], 0.6) - norm.logpdf(z[:, 1])),
            None,
        ),
        "a quarter of rows moved 4 sd": (
            500,
            10,
            mixed,
            both := truth(norm.pdf(_GRID), 0.75 * norm.pdf(_GRID) + 0.25 * norm.pdf(_GRID, 4)),
            both[1],
        ),
    }


def intervals(runs: int) -> None:
    print_header(
        "y",
        "rows x columns",
        "true D",
        "separation",
        "graph",
        "interval",
        "Bayes error",
        "gap interval",
    )
    for name, (rows, width, change, (separation, variation), gap) in cases().items():
        random, found = np.random.default_rng(1), []
        for _ in range(runs):
            x, y = random.normal(size=(2, rows, width))
            effect = two_sample_test(
                x, change(y, random), permutations=19, explain=False, threads=1
            ).effect
            low, high = effect.gap_interval
            held = (
                effect.interval[0] <= separation + 1e-9,
                effect.bayes_error[1] >= (1 - variation) / 2 - 1e-9,
            )
            found.append(
                (
                    effect.separation,
                    effect.graph_separation,
                    *held,
                    low - 1e-9 <= (gap or 0) <= high,
                )
            )
        ours, graph, *held = np.mean(found, axis=0)
        shares = [f"{share:.0%}" for share in held[: 2 if gap is None else 3]]
        print_row(
            name,
            f"2 x {rows} x {width}",
            *(f"{v:.2f}" for v in (abs(separation), ours, graph)),
            *[*shares, ""][:3],
        )


def margins(runs: int) -> None:
    verdicts = ("different", "equivalent", "inconclusive")
    print_header("one of 5 columns shifted, margin 0.05", "rows a side", "runs", *verdicts)
    at_margin = 2 * stats.norm.ppf(0.525)
    for name, size, rows, count in [
        ("a gap of exactly 0.05", at_margin, 5000, runs),
        ("0.05 sd", 0.05, 50_000, runs // 10),
        ("0.3 sd", 0.3, 5000, runs // 2),
    ]:
        random, counts = np.random.default_rng(2), Counter[str]()
        for _ in range(count):
            x, y = random.normal(size=(2, rows, 5))
            y[:, 0] += size
            counts[two_sample_test(x, y, margin=0.05, permutations=19, explain=False).verdict] += 1
        print_row(
            name, f"{rows:,}", count, *(f"{counts[verdict] / count:.0%}" for verdict in verdicts)
        )


def small_p(runs: int) -> None:
    """Few relabellings put the floor high, so that the bound is reached often enough to check."""
    levels = (1e-2, 1e-3, 1e-4)
    print_header("no difference, 19 relabellings", "runs", *(f"p <= {level:g}" for level in levels))
    table = load("MatchIt", "lalonde").select_dtypes("number").to_numpy()
    random, found = np.random.default_rng(3), []
    for _ in range(20 * runs):
        rows = random.permutation(table)
        found.append(
            two_sample_test(
                rows[:185], rows[185:], permutations=19, explain=False, threads=1
            ).p_value
        )
    print_row(
        "lalonde, shuffled",
        len(found),
        *(np.count_nonzero(np.array(found) <= level) for level in levels),
    )


def main() -> None:
    studies = {"intervals": intervals, "margins": margins, "small_p": small_p}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--runs", type=int, default=200)
    given = parser.parse_args()
    for name in given.studies:
        studies[name](given.runs)
