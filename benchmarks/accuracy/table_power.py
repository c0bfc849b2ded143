"""Power on faults and tables that played no part in the design of the test or in its weights.

Each fault is made as strong as it takes for the better of two peers to find it 35% of the time.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.accuracy.faults import Case, Kind, as_written, commonest, dropping, rewriting
from benchmarks.accuracy.table_peers import boosted, mmd_fuse, per_column
from benchmarks.harness import print_header, print_row
from edgecount import two_sample_test

Test = Callable[[pd.DataFrame, pd.DataFrame], float]

TABLES = [
    ("nycflights13", "weather"),
    ("dplyr", "storms"),
    ("stevedata", "gss_wages"),
    ("AER", "CPS1988"),
    ("nycflights13", "flights"),
]
_PEER_POWER, _STEPS = 0.35, 30
_MOST_KERNEL_ROWS = 1000


def swapped(rows: pd.DataFrame, names: list[str], marked: np.ndarray, _: Generator) -> pd.DataFrame:
    rows.loc[marked, names] = rows.loc[marked, names[::-1]].to_numpy()
    return rows


def resent(rows: pd.DataFrame, _: list[str], marked: np.ndarray, random: Generator) -> pd.DataFrame:
    places = np.where(marked, random.integers(5, size=len(rows)), np.arange(len(rows)))
    return rows.iloc[places].reset_index(drop=True)


def noisy(cells: pd.Series, whole: pd.Series, random: Generator) -> pd.Series:
    return as_written(cells + whole.std() * random.normal(size=len(cells)), whole)


def merged(cells: pd.Series, whole: pd.Series, _: Generator) -> pd.Series:
    return cells.replace(commonest(whole, 1), commonest(whole, 0))


FAULTS = {
    "two columns swapped": (swapped, ("number", "number")),
    "taken from the row before": (
        rewriting(lambda c, whole, _: whole.shift()[c.index]),
        ("linked",),
    ),
    "capped": (
        rewriting(lambda c, whole, _: c.clip(upper=whole.quantile(0.7, "lower"))),
        ("number",),
    ),
    "sign flipped": (rewriting(lambda cells, *_: -cells), ("number",)),
    "halved": (rewriting(lambda cells, whole, _: as_written(cells / 2, whole)), ("number",)),
    "noise added": (rewriting(noisy), ("number",)),
    "two labels merged": (rewriting(merged), ("label",)),
    "a label at random": (
        rewriting(lambda cells, whole, random: random.choice(whole.dropna().unique(), len(cells))),
        ("label",),
    ),
    "low values lost": (
        dropping(lambda rows, n: rows[n[0]] <= rows[n[0]].quantile(0.25)),
        ("number",),
    ),
    "five rows sent again and again": (resent, ()),
}


def ours(x: pd.DataFrame, y: pd.DataFrame) -> float:
    result = two_sample_test(x, y, explain=False, threads=1)
    return result.p_value if result.verdict == "different" else 1.0


def share_for(peer: Test, case: Case, rows: int, random: Generator) -> float:
    """By stochastic approximation, on the log of the share."""
    share = min(3 / np.sqrt(rows), 1)
    for step in range(_STEPS):
        found = peer(*case.draw(share, rows, random)) <= 0.05
        share = min(share * np.exp(-(found - _PEER_POWER) * 5 / (step + 4)), 1)
    return share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[100, 500, 5000])
    parser.add_argument("--runs", type=int, default=30)
    given = parser.parse_args()
    for rows in given.rows:
        kernels = {"MMD-FUSE": mmd_fuse} if rows <= _MOST_KERNEL_ROWS else {}
        tests = {"per column": per_column, "LightGBM": boosted, **kernels, "edgecount": ours}
        print_header(f"{rows:,} rows a side", "table, column", "share", *tests)
        powers = []
        for number, (name, (plant, needs)) in enumerate(FAULTS.items()):
            random, case = np.random.default_rng([rows, number]), None
            while case is None:
                table = TABLES[random.integers(len(TABLES))]
                case = Case.at_random(table, Kind(plant, needs, (0, 1)), random)
            share = min(share_for(peer, case, rows, random) for peer in (per_column, boosted))
            draws = (case.draw(share, rows, random) for _ in range(given.runs))
            powers.append(
                np.mean([[test(*xy) <= 0.05 for test in tests.values()] for xy in draws], 0)
            )
            where = ", ".join([case.table[1], *case.names])
            print_row(name, where, f"{share:.1%}", *(f"{power:.2f}" for power in powers[-1]))
        best = np.max(np.array(powers)[:, :-1], axis=1).mean()
        means = (f"{power:.2f}" for power in np.mean(powers, axis=0))
        print_row("mean", f"each case's best peer: {best:.2f}", "", *means)
