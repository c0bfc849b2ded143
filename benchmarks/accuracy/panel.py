"""Power at level 0.05 of the default test beside other tests, each from its own library.

python -m benchmarks panel [--runs 250] [--others] [--ours] [--rows FIRST LAST]
"""

import argparse

import numpy as np
from scipy import stats

from benchmarks.harness import print_header, print_row
from edgecount import two_sample_test
from tests.cases.alternatives import OTHERS, PANEL

ALPHA = 0.05
PEER_PERMUTATIONS = 199


def ours(**options):
    def test(x, y):
        return two_sample_test(x, y, block_size=1, explain=False, threads=1, **options).p_value

    return test


def energy(x, y):
    import dcor

    return dcor.homogeneity.energy_test(
        x, y, num_resamples=PEER_PERMUTATIONS, random_state=0
    ).pvalue


def mmd(x, y):
    """Gaussian kernel of the median width, with hyppo's chi-squared calibration."""
    from hyppo.ksample import MMD

    return MMD().test(x, y, auto=True).pvalue


def bonferroni_ks(x, y):
    return stats.ks_2samp(x, y, axis=0, method="asymp").pvalue.min() * x.shape[1]


def classifier(x, y):
    """A random forest learns from half of the rows; a rank test judges its scores on the rest."""
    from sklearn.ensemble import RandomForestClassifier

    rows, is_y = np.vstack([x, y]), np.arange(len(x) + len(y)) >= len(x)
    forest = RandomForestClassifier(50, min_samples_leaf=3, random_state=0)
    scores = forest.fit(rows[::2], is_y[::2]).predict_proba(rows[1::2])[:, 1]
    return stats.mannwhitneyu(scores[is_y[1::2]], scores[~is_y[1::2]], alternative="greater").pvalue


OURS = {"`max`": ours(statistic="max"), "`adaptive`": ours()}
PEERS = {"energy": energy, "MMD": mmd, "KS, Bonferroni": bonferroni_ks, "classifier": classifier}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=250)
    parser.add_argument("--others", action="store_true", help="the wider set of alternatives")
    parser.add_argument("--ours", action="store_true", help="leave the peers out")
    parser.add_argument("--rows", type=int, nargs=2, default=(0, None))
    parser.add_argument("--seed", type=int, default=1000)
    chosen = parser.parse_args()
    cases = OTHERS if chosen.others else {name: (make, 200, 100) for name, make in PANEL.items()}
    tests = OURS if chosen.ours else PEERS | OURS
    print_header("y", "rows", *tests)
    table = []
    for number, (name, (make, n1, n2)) in list(enumerate(cases.items()))[slice(*chosen.rows)]:
        rng = np.random.default_rng([chosen.seed, number])
        draws = (make(rng, n1, n2) for _ in range(chosen.runs))
        table.append(np.mean([[test(*xy) <= ALPHA for test in tests.values()] for xy in draws], 0))
        print_row(name, f"{n1} + {n2}", *(f"{power:.2f}" for power in table[-1]))
    summary = zip(np.mean(table, axis=0), np.min(table, axis=0), strict=True)
    print_row("mean / worst", "", *(f"{mean:.2f} / {worst:.2f}" for mean, worst in summary))
