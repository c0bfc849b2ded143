"""Against R: gTests 0.2, DataSimilarity 0.2.0 and crossmatch 1.4-0."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_wine

from edgecount import two_sample_test
from edgecount.calibration.procedure import SMALLEST_P
from edgecount.graphs.kinds.matching import MATCHING
from edgecount.statistics.edge.exact_law import ExactEdgeTest
from edgecount.statistics.edge.formulas import MAX
from edgecount.work import Work
from tests.statistics.naive import graph_of

REFERENCE = Path(__file__).parents[3] / "shared" / "reference"
DATA_SETS = [
    "wine_0_vs_1",
    "diabetes_by_sex",
    "breast_cancer_malignant_vs_benign",
    "breast_cancer_benign_odd_vs_even",
]


def close(expected):
    return pytest.approx(expected, rel=1e-8, abs=0)


def load(name):
    path = REFERENCE / f"{name}.json"
    if not path.exists():
        pytest.skip("R's full outputs are not beside this checkout")
    return json.loads(path.read_text())


def run(case, kind, k=None, **options):
    options = {"calibration": "asymptotic", **options}
    return two_sample_test(case["x"], case["y"], graph=kind, k=k, scale="none", **options)


def check_statistics(found, expected, suffix):
    for name, key, member in [
        ("original", "original", "z"),
        ("weighted", f"weighted{suffix}", "z"),
        ("generalized", "generalized", "value"),
        ("max", f"maxtype{suffix}", "value"),
    ]:
        assert getattr(found[name], member) == close(expected[key]["statistic"])
        # R's p-values underflow to 0, and that of `max` comes from a subtraction from 1.
        rounding = 1e-15 if name == "max" else 1e-307
        assert found[name].p_value == pytest.approx(expected[key]["p_asymptotic"], 1e-8, rounding)
        assert found[name].p_value > 0


def test_wine_classes():
    points, classes = load_wine(return_X_y=True)
    case = {"x": points[classes == 0], "y": points[classes == 1]}
    # g.tests(ade4::mstree(dist(rbind(x, y)), 5), 1:59, 60:130)
    trees = run(case, "mst", 5)
    assert (trees.edges.within_x, trees.edges.within_y, trees.edges.between) == (267, 322, 56)
    assert trees.statistics["original"].z == close(-21.8328815183845)
    assert trees.statistics["generalized"].p_value == close(2.382526417466008e-105)
    # SH(x, y, K = 5)
    assert run(case, "knn", 5).statistics["original"].z == close(-15.992355202148355)
    # crossmatchtest(z, as.matrix(dist(rbind(x, y))))
    assert run(case, "matching", calibration="auto", block_size=1).p_value == close(
        4.26483936599369e-13
    )


@pytest.mark.parametrize("name", DATA_SETS)
@pytest.mark.parametrize("k", [1, 5])
def test_trees_and_neighbours(name, k):
    case = load(name)
    expected, result = case["expected"][f"mst_{k}"], run(case, "mst", k)
    assert (result.edges.within_x, result.edges.within_y) == (expected["R1"], expected["R2"])
    assert result.edges.total == expected["n_edges"]
    check_statistics(result.statistics, expected, "_minus1")

    expected, result = case["expected"][f"knn_{k}_directed"], run(case, "knn", k)
    assert result.edges.between == expected["n_edges"] - expected["within"]
    assert -result.statistics["original"].z == close(expected["schilling_henze"]["statistic"])
    assert result.statistics["original"].p_value == close(
        max(expected["schilling_henze"]["p_asymptotic"], SMALLEST_P)
    )


@pytest.mark.parametrize("k", [1, 2])
def test_averaging_over_tied_trees(k):
    case = load("discrete_mtcars")
    expected, result = case["expected"][f"nnl_{k}"]["averaging"], run(case, "mst", k)
    assert [result.edges.within_x, result.edges.within_y] == close([expected["R1"], expected["R2"]])
    variance = expected["var_R1"] + expected["var_R2"] + 2 * expected["cov"]
    assert result.statistics["original"].null_variance == close(variance)
    check_statistics(result.statistics, expected, "")


def check_cross_match(test, expected):
    found = test(calibration="asymptotic").statistics["original"]
    keys = ["A1", "mean", "variance", "statistic", "p_asymptotic"]
    members = [found.value, found.null_mean, found.null_variance, found.z, found.p_value]
    assert members == close([expected[key] for key in keys])
    if expected["p_exact"] is not None:
        assert test(calibration="auto", block_size=1).p_value == close(expected["p_exact"])


@pytest.mark.parametrize("name", DATA_SETS)
def test_cross_match(name):
    case = load(name)
    expected = case["expected"]["matching"]["crossmatch"]
    check_cross_match(lambda **options: run(case, "matching", **options), expected)


@pytest.mark.parametrize(("key", "power"), [("matching", 1), ("matching_unsquared", 0.5)])
def test_rosenbaums_example(key, power):
    case = load("crossmatch_rosenbaum_2005")
    given = {"distances": np.array(case["distances"]) ** power, "n1": 9, "graph": "matching"}
    expected = case["expected"][key]["crossmatch"]
    check_cross_match(lambda **options: two_sample_test(**given, **options), expected)


def test_cross_match_null_law():
    for law in load("crossmatch_null_distribution")["expected"]["matching"]["null_distributions"]:
        graph = graph_of(np.arange(law["N"])[:, None], "matching")
        sums, chances = ExactEdgeTest(graph, MATCHING, MAX, Work()).exact_law(law["n1"])
        assert list(law["n1"] - 2 * sums[1]) == law["A1"]
        assert list(chances) == close(law["pmf"])
