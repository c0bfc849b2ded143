"""The adaptive statistic in plain numpy, for up to 64 distinct rows of up to 10 columns.

Every null moment is taken over all labellings, so it shares no formula with the library.
Of the scan it takes only which rows are in which set.
"""

import itertools

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from edgecount.statistics.adaptive.parts import PARTS
from edgecount.statistics.scan.sets import Family

WEIGHTS = np.array([part.weights.continuous for part in PARTS])


def standard(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def in_steps(features):
    return np.rint(np.clip(features.reshape(len(features), -1) * 64, -2047, 2047))


def chi_squared(share, freedom):
    share = np.maximum(share, 1e-6)
    root = np.sign(share - 1) * np.sqrt(freedom * (share - 1 - np.log(share)))
    return -stats.norm.logsf(root + np.sqrt(2 / freedom) / 3)


def arrows(distances, k):
    return distances <= np.sort(distances, axis=1)[:, [k - 1]]


def weighted_edges(distances, k, is_x):
    weights = 1.0 * arrows(distances, k) + arrows(distances, k).T
    n1, n2 = is_x[0].sum(), (~is_x[0]).sum()
    r1, r2 = (np.sum((side @ weights) * side, axis=1) / 2 for side in (is_x, ~is_x))
    pairs = np.array(list(itertools.combinations(range(len(weights)), 2)))
    ends = np.eye(len(weights))[pairs].sum(axis=1)
    residual = np.linalg.lstsq(ends, weights[tuple(pairs.T)])[1].item()
    freedom = max(2 * residual / (2 * k) ** 2, 1)
    z = standard((n2 - 1) * r1 + (n1 - 1) * r2)
    return chi_squared(1 + z * np.sqrt(2 / freedom), freedom)


def largest(features, is_x):
    z = standard(is_x @ in_steps(features))
    bound = 2 * z.shape[1] * stats.norm.sf(np.abs(z).max(axis=1))
    return -np.log(bound if z.shape[1] == 1 else bound / (1 + bound))


def total(features, is_x):
    rows = standard(in_steps(features))
    kernel = rows @ rows.T / rows.shape[1]
    spread = np.mean(kernel[~np.eye(len(rows), dtype=bool)] ** 2)
    freedom = round(1 / np.clip(spread, 1 / rows.shape[1], 1), 2)
    return chi_squared(np.mean(standard(is_x @ rows) ** 2, axis=1), freedom)


def whitened(features, is_x):
    rows, width = standard(in_steps(features)), features.shape[1]
    z = standard(is_x @ rows)
    form = np.sum(z @ np.linalg.inv(np.corrcoef(rows.T) + 1e-4 * np.eye(width)) * z, axis=1)
    typical = np.sort(form)[len(form) // 2] / (1 - 2 / (9 * width)) ** 3
    return chi_squared(form / typical, width)


def polynomials(u):
    """Degree, row and column: orthonormal, with a positive leading coefficient."""
    factors = [np.linalg.qr(np.vander(column, 5, increasing=True)) for column in u.T]
    return np.array([q * np.sign(np.diag(r)) for q, r in factors]).T * np.sqrt(len(u))


def axis_products(u):
    variances, axes = np.linalg.eigh(u.T @ u / len(u))
    along = u @ axes / np.sqrt(variances + 1e-3)
    products = np.einsum("ri,rj->rij", along, along)
    products -= np.mean(along**2, axis=1)[:, None, None] * np.eye(u.shape[1])
    return products[:, *np.tril_indices(u.shape[1])]


def contrasts(u):
    r = np.corrcoef(u.T)
    pairs = sorted(itertools.combinations(range(len(r)), 2), key=lambda pair: -abs(r[pair]))
    return np.column_stack(
        [
            np.abs(u[:, i] - np.sign(r[i, j]) * u[:, j]) / np.sqrt(2 * (1.001 - abs(r[i, j])))
            for i, j in pairs[: len(r)]
        ]
    )


def part_surprises(points, is_x):
    rows, width = points.shape
    k = round(np.sqrt(rows))
    distances = cdist(points, points) + np.diag(np.full(rows, np.inf))
    ordered = np.sort(distances, axis=1)
    clumping = np.log(np.maximum(ordered[:, :2] / ordered[:, [k - 1]], 0.03)).mean(axis=1)
    first, third = np.sort(points, axis=0)[[rows // 4, -1 - rows // 4]]
    clipped = np.clip(points, first - 1.4 * (third - first), third + 1.4 * (third - first))
    u = standard(clipped)
    light = np.abs(points - clipped).max(axis=0) < 3 * clipped.std(axis=0)
    linear = np.where(light, (points - clipped.mean(axis=0)) / clipped.std(axis=0), u)
    powers = polynomials(u)
    radius = powers[2] @ np.mean(powers[2] * u**2, axis=0) / width**0.75 / 2
    return np.array(
        [
            weighted_edges(distances, k, is_x),
            weighted_edges(distances, round(k / 4), is_x),
            largest(standard(arrows(distances, round(k / 2)).sum(axis=0)), is_x),
            largest(standard(clumping + np.log(ordered[:, k - 1])), is_x),
            largest(standard(clumping), is_x),
            largest(radius, is_x),
            total(linear, is_x),
            largest(linear, is_x),
            largest(powers[2], is_x),
            total(np.hstack(powers[3:]), is_x),
            total(axis_products(u), is_x),
            largest(contrasts(u), is_x),
            whitened(linear, is_x),
        ]
    )


def set_surprises(scan, is_x):
    """By family: the log of the mean of 1 / mid-p over its partitions, and their sets."""
    inside = np.array([scan.members(number) for number in range(len(scan))])
    counts = is_x[:, scan.order] @ inside.T.astype(int)
    law = stats.hypergeom(is_x.shape[1], is_x[0].sum(), inside.sum(axis=1))
    inverse = 1 / (2 * np.minimum(law.cdf(counts), law.sf(counts - 1)) - law.pmf(counts))
    means = np.ones((len(Family), len(is_x)))
    for family in np.unique(scan.family):
        own = scan.family == family
        parts = [own & (scan.partition == one) for one in np.unique(scan.partition[own])]
        means[family] = np.mean([inverse[:, part].mean(axis=1) for part in parts], axis=0)
    return np.log(means)


def statistic(points, scan, is_x):
    """For each of all the labellings `is_x`, the statistic, and each part's surprise."""
    surprises = np.vstack([part_surprises(points, is_x), set_surprises(scan, is_x)])
    rank = len(is_x) // 100
    top, expected = np.sort(surprises)[:, [-rank]], np.log(len(is_x) / rank)
    surprises *= np.minimum(
        np.clip(top, expected - 0.5, expected + 0.5) / np.maximum(top, 1e-12), 2
    )
    return logsumexp(surprises, axis=0, b=WEIGHTS[:, None] / WEIGHTS.sum()), surprises
