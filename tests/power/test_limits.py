"""Each limit against simulation. Where the paper misprints one, the printed form must fail.

The simulations use scipy's k-d tree and plain counting, and nothing of the library but samplers.
"""

import math

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import cKDTree

from edgecount.power.models.pair import Pair
from edgecount.power.models.spec import ModelSpec
from edgecount.power.spec import Scenario
from edgecount.power.theory import local
from edgecount.power.theory.constants import knn_constants, tree_constants
from edgecount.power.theory.limit import limit_of
from edgecount.statistics.options import TestOptions

# A nearly flat density on the unit cube, which a shift tilts.
CUBE = {"shape": "box", "radius": 0.5}


def model(family, dimension, theta1, theta2, **more):
    return ModelSpec(family=family, dimension=dimension, theta1=[theta1], theta2=[theta2], **more)


def limit(spec, n1, n2, k, kind="knn", **options):
    options = {"graph": {"kind": kind, "k": k}, "statistic": "original", "scale": "none"} | options
    return limit_of(Scenario(spec, n1, n2), TestOptions.parse(options))


def neighbours(points, k, boxsize=None):
    return cKDTree(points, boxsize=boxsize).query(points, k + 1)[1][:, 1:]


def simulate_counts(spec, n1, n2, k, runs, *, poissonized):
    """Per run: T directed, T symmetrised, and their means given the points (Remark 3.2)."""
    pair, rng, rows = Pair.of(spec), np.random.default_rng(0), []
    for _ in range(runs):
        sizes = rng.poisson([n1, n2]) if poissonized else (n1, n2)
        points = pair.sample(*sizes, rng)
        near = neighbours(points, k)
        pi = 1 / (1 + n2 / n1 * np.exp(-pair.log_ratio(points)))
        row = []
        for x in (1.0 * (np.arange(len(points)) < sizes[0]), pi):
            out, back = x @ (1 - x[near]).sum(axis=1), (1 - x) @ x[near].sum(axis=1)
            row += [out, out + back]
        rows.append(row)
    return np.array(rows)


@pytest.mark.parametrize(("dimension", "k"), [(1, 1), (1, 4), (2, 1), (2, 12), (3, 3), (5, 2)])
def test_graph_constants_match_a_torus(dimension, k):
    rows = 30_000
    points = np.random.default_rng(0).random((rows, dimension))
    near = neighbours(points, k, boxsize=1)
    gaps = np.abs(points[near] - points[:, None])
    squares = (np.minimum(gaps, 1 - gaps) ** 2).sum() * rows ** (2 / dimension - 1)
    constants = knn_constants(dimension, k)
    mutual = (near[near] == np.arange(rows)[:, None, None]).sum() / rows
    assert constants.degree_variance == pytest.approx(np.bincount(near.ravel()).var(), rel=0.04)
    assert constants.mutual_neighbours == pytest.approx(mutual, rel=0.015)
    assert constants.c_k2 == pytest.approx(squares, rel=0.03)


def test_graph_constants_have_their_known_exact_values():
    assert knn_constants(1, 1).degree_variance == pytest.approx(1 / 2)
    assert knn_constants(2, 1).mutual_neighbours == pytest.approx(
        6 * math.pi / (8 * math.pi + 27**0.5)
    )
    assert knn_constants(1000, 7).degree_variance == pytest.approx(7)
    assert tree_constants(1, 1).degree_variance == pytest.approx(0, abs=1e-3)


def test_henze_penrose_matches_quadrature():
    f, g = stats.norm(0, 1).pdf, stats.norm(0, 1.8).pdf
    integral = integrate.quad(lambda x: f(x) * g(x) / (0.7 * f(x) + 0.3 * g(x)), -12, 12)[0]
    found = limit(model("normal_scale", 1, 1, 1.8), 700, 300, 1)
    assert found.henze_penrose == pytest.approx(1 - 0.42 * integral, abs=1e-3)


@pytest.mark.parametrize("poissonized", [True, False])
def test_mean_and_variances_under_an_alternative(poissonized):
    spec = model("normal_location", 2, -2, 3, truncation=CUBE)
    found = limit(spec, 420, 180, 3)
    counts = simulate_counts(spec, 420, 180, 3, 1500, poissonized=poissonized)
    for column, theory in enumerate((found.directed, found.symmetrised)):
        count, given_points = counts[:, column], counts[:, column + 2]
        sampling = theory.poissonized if poissonized else theory.fixed
        assert count.mean() / 600 == pytest.approx(theory.t_over_n, rel=0.02)
        assert count.var() / 600 == pytest.approx(sampling.sigma2, rel=0.1)
        assert abs(sampling.null_sigma2 / sampling.sigma2 - 1) > 0.1
        if poissonized:
            assert np.var(count - given_points) / 600 == pytest.approx(theory.kappa2, rel=0.1)
            assert given_points.var() / 600 == pytest.approx(theory.tau2, rel=0.1)


def null_counts(n1, n2, k, *, poissonized):
    """Directed counts on a torus, with many labellings of each graph."""
    rng, counts = np.random.default_rng(1), []
    for _ in range(1500):
        rows = rng.poisson(n1 + n2) if poissonized else n1 + n2
        near, draws = neighbours(rng.random((rows, 2)), k, boxsize=1), rng.random((rows, 8))
        x = draws < n1 / (n1 + n2) if poissonized else draws.argsort(axis=0) < n1
        counts.append((x[:, None] & ~x[near]).sum(axis=(0, 1)))
    return np.ravel(counts)


def test_the_null_variance_needs_the_mutual_neighbours_that_4_2_omits():
    found = limit(model("normal_location", 2, 0, 0), 120, 80, 3)
    p, q, k = 0.6, 0.4, 3
    printed = (
        p * q * (k * (k + 1) * p * q + (p - q) ** 2 * k**2 + p**2 * found.graph.degree_variance)
    )
    simulated = null_counts(120, 80, 3, poissonized=True).var() / 200
    assert found.directed.poissonized.null_sigma2 == pytest.approx(simulated, rel=0.05)
    assert printed != pytest.approx(simulated, rel=0.05)

    # With fixed sizes, (4.3) uses a variance that is twice too large.
    z = (null_counts(120, 80, 3, poissonized=False) - k * 120 * 80 / 199) / 200**0.5
    assert found.directed.fixed.null_sigma2 == pytest.approx(z.var(), rel=0.05)
    assert np.mean(z < -1.645 * found.directed.fixed.null_sigma2**0.5) == pytest.approx(
        0.05, abs=0.01
    )
    assert np.mean(z < -1.645 * printed**0.5) < 0.015


def test_the_tree_limits_and_the_null_mean_that_remark_3_2_halves():
    rng, counts = np.random.default_rng(2), []
    for _ in range(6):
        gaps = np.abs((points := rng.random((500, 2)))[:, None] - points)
        ends = minimum_spanning_tree(np.hypot(*np.minimum(gaps, 1 - gaps).T)).nonzero()
        x = rng.random((500, 1000)).argsort(axis=0) < 400
        counts.append((x[ends[0]] != x[ends[1]]).sum(axis=0))
    theory = limit(model("normal_location", 2, 0, 0), 400, 100, 1, kind="mst").symmetrised
    assert theory.null_t_over_n == pytest.approx(np.mean(counts) / 500, rel=0.01)
    assert pytest.approx(np.mean(counts) / 500, rel=0.01) != 0.8 * 0.2
    assert theory.fixed.null_sigma2 == pytest.approx(np.var(counts) / 500, rel=0.06)


def test_the_conditional_mean_needs_the_denominator_of_a_38():
    pair, rng = Pair.of(model("normal_location", 1, 0, 1.5)), np.random.default_rng(3)
    points = pair.sample(12_000, 8000, rng)
    f, g = 12_000 * stats.norm.pdf(points[:, 0]), 8000 * stats.norm.pdf(points[:, 0] - 1.5)
    # The two denominators differ only across long edges, so pair each row with a random one.
    j, x = rng.permutation(20_000), np.arange(20_000) < 12_000
    count = np.sum(x & ~x[j])
    assert np.sum(f * g[j] / ((f + g) * (f + g)[j])) == pytest.approx(count, rel=0.03)
    assert np.sum(f * g[j] / (f + g[j]) ** 2) != pytest.approx(count, rel=0.03)


def test_b_is_half_of_4_7_and_two_thirds_of_appendix_e():
    rows = 20_000
    spec = model("normal_location", 2, 0, 1.5 * rows**-0.25)
    found = limit(spec, 12_000, 8000, 3)
    pair, rng, shifts = Pair.of(spec), np.random.default_rng(4), []
    for _ in range(4):
        points = pair.sample(12_000, 8000, rng)
        near, pi = neighbours(points, 3), 1 / (1 + np.exp(-pair.log_ratio(points)) / 1.5)
        null = 3 * rows * pi.mean() * (1 - pi.mean())
        out, back = pi @ (1 - pi[near]).sum(axis=1), (1 - pi) @ pi[near].sum(axis=1)
        shifts.append([null - out, 2 * null - out - back])
    information = 2 * (1.5 * rows**-0.25) ** 2
    printed = (0.48**2 * 3 * information / 2, 3 * 0.48**2 * 3 * information / 4)
    for theory, shift, wrong in zip(
        (found.directed, found.symmetrised), np.mean(shifts, axis=0) / rows, printed, strict=True
    ):
        for sampling in (theory.fixed, theory.poissonized):
            assert sampling.b * sampling.null_sigma2**0.5 == pytest.approx(shift, rel=0.05)
        assert wrong != pytest.approx(shift, rel=0.3)


def measured_a(spec, found, p, rows, k, runs=1):
    """The first-order term of the directed test, from the score at neighbours minus at the row."""
    pair, rng, d = Pair.of(spec), np.random.default_rng(5), spec.dimension
    rises = []
    for _ in range(runs):
        points = pair.family.sample(pair.theta1, rows, rng)
        score = pair.family.score(pair.theta1, pair.difference, points)
        rises.append((score[neighbours(points, k)] - score[:, None]).sum())
    sigma = found.directed.fixed.null_sigma2**0.5
    return -p * p * (1 - p) * np.mean(rises) * rows ** (2 / d - 1) / sigma


def test_a_has_the_sign_of_4_6_and_not_of_appendix_b():
    spec = model("normal_scale", 3, 1, 1.01)
    found = limit(spec, 60_000, 40_000, 2)
    # The integral converges slowly in the tails, so a finite sample reaches only part of it.
    assert 0.6 < measured_a(spec, found, 0.6, 100_000, 2) / found.directed.fixed.a < 1.1
    ratio = found.symmetrised.fixed.a * found.symmetrised.fixed.null_sigma2**0.5
    ratio /= found.directed.fixed.a * found.directed.fixed.null_sigma2**0.5
    assert ratio == pytest.approx((0.6 - 0.4) / 0.6)


@pytest.mark.parametrize(
    ("dimension", "region"), [(2, CUBE), (3, CUBE), (3, {"shape": "ball", "radius": 0.7})]
)
def test_the_boundary_term_flips_the_sign_of_4_6(dimension, region):
    spec = model("normal_scale", dimension, 1, 1.01, truncation=region)
    found = limit(spec, 600, 400, 2)
    measured = measured_a(spec, found, 0.6, 20_000, 2, runs=12)
    printed = found.directed.fixed.a * found.curvature / (found.curvature + found.boundary)
    assert found.directed.fixed.a == pytest.approx(measured, rel=0.2)
    assert printed * measured < 0


def test_a_where_both_terms_pull_the_same_way():
    spec = model("normal_scale", 2, 1, 1.01, truncation={"shape": "ball", "radius": 2.5})
    found = limit(spec, 600, 400, 2)
    assert found.curvature * found.boundary > 0
    measured = measured_a(spec, found, 0.6, 20_000, 2, runs=12)
    assert found.directed.fixed.a == pytest.approx(measured, rel=0.15)


def test_the_normal_scale_family_has_the_papers_closed_forms():
    found = limit(model("normal_scale", 10, 3, 3.5), 200, 100, 2)
    assert found.information == pytest.approx(2 * 10 / 9 * 0.25)
    assert found.curvature == pytest.approx(-4 * math.pi * 1.25**5 * 10 * 12 / 8 * 0.5 / 3)


@pytest.mark.parametrize(
    "fields",
    [
        {"family": "normal_scale", "theta1": [1, 2] * 4, "theta2": [1.2, 2.1] * 4},
        {"family": "lognormal", "parameter": "scale", "theta1": [0.3], "theta2": [0.4]},
        {
            "family": "normal",
            "theta1": [0],
            "theta2": [1],
            "covariance2": (np.eye(8) + 0.2).tolist(),
        },
    ],
)
def test_closed_forms_agree_with_the_general_integral(fields):
    pair, unit = Pair.of(ModelSpec(dimension=8, **fields)), np.linspace(1, 2, 8)
    sampled = local._integrate(pair, unit, 1 - 2 / 8)
    assert abs(local.curvature(pair, unit).interior - sampled.interior) < 4 * sampled.standard_error
    assert sampled.standard_error < 0.03 * abs(sampled.interior)
    points = pair.family.sample(pair.theta1, 50_000, np.random.default_rng(0))
    scores = pair.family.score(pair.theta1, pair.difference, points)
    assert local.information(pair, 8) == pytest.approx(scores.var(), rel=0.05)


@pytest.mark.parametrize(
    ("dimension", "theta2", "direction", "threshold", "powers"),
    [
        (4, 0.9, "bad", 0.25, [1, None, 0.05]),
        (8, 1.1, "good", 0.25, [1, None, 0.05]),
        (10, 1.01, "good", 0.3, [1, 1, 1, None, 0.05]),
        (10, 0.99, "bad", 0.2, [1, 0, 0, None, 0.05]),
        (10, 0.2, "bad", 0.2, [1, 1, 0, None, 0.05]),
    ],
)
def test_regimes_follow_theorem_4_2(dimension, theta2, direction, threshold, powers):
    found = limit(model("normal_scale", dimension, 1, theta2), 2000, 1000, 2, statistic="directed")
    assert (found.direction, found.directed.threshold_exponent) == (direction, threshold)
    assert (found.beta, found.gamma) == ((0.3, 0.2) if dimension == 10 else (0.25, 0.25))
    for regime, power in zip(found.directed.fixed.regimes, powers, strict=True):
        assert regime.formula.startswith("Phi") if power is None else regime.power == power


def test_directions_that_are_degenerate():
    assert limit(model("normal_location", 10, 2, 2.1), 200, 100, 2).direction == "degenerate"
    assert limit(model("normal_scale", 10, 1, 1.1), 100, 100, 2).direction == "degenerate"
    centred = model("normal_location", 10, 0, 0.1, truncation=CUBE)
    assert limit(centred, 200, 100, 2).direction == "degenerate"


@pytest.mark.parametrize(
    ("dimension", "options", "reason"),
    [
        (2, {}, "diverges"),
        (5, {"scale": "rank"}, "Ranks"),
        (5, {"kind": "mst"}, "need a K-NN graph"),
        (5, {"metric": "manhattan"}, "Euclidean"),
    ],
)
def test_what_does_not_apply_is_null_and_explained(dimension, options, reason):
    found = limit(model("normal_scale", dimension, 1, 1.1), 200, 100, 1, **options)
    assert found.symmetrised is None or found.symmetrised.fixed.a is None
    assert any(reason in note for note in found.notes)
